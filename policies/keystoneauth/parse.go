package keystoneauth

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/text"
)

type entry struct {
	// Users is raw JSON, so that null can be refused. Otherwise null would mean everybody, as an absent key does.
	Users jsontext.Value `json:"users"`

	Permissions     map[string][]string `json:"resource_permissions"`
	PathPermissions map[string][]string `json:"nonresource_permissions"`

	Resource *struct {
		Verbs     []string `json:"verbs"`
		Resources []string `json:"resources"`
		APIGroup  *string  `json:"version"`
		Namespace *string  `json:"namespace"`
	} `json:"resource"`
	NonResource *struct {
		Verbs []string `json:"verbs"`
		Path  *string  `json:"path"`
	} `json:"nonresource"`
	Match []struct {
		Type   string   `json:"type"`
		Values []string `json:"values"`
	} `json:"match"`

	// These keys are accepted and have no effect. JSON has no comments, so people write their notes here.
	Name        jsontext.Value `json:"name"`
	Description jsontext.Value `json:"description"`
	Comment     jsontext.Value `json:"comment"`
	Remark      jsontext.Value `json:"_comment"`
}

// Parse reads a policy file. It refuses an entry that would make k8s-keystone-auth panic, or allow more than its author
// meant. The error names the entry and its line.
func Parse(name string, content []byte) (*Policy, error) {
	content = text.Clean(content)
	// Policy.read refuses duplicate keys, so that the error can name the entry.
	decoder := jsontext.NewDecoder(bytes.NewReader(content), jsontext.AllowDuplicateNames(true))
	at := func(offset int64) string { return fmt.Sprint(name, ":", 1+bytes.Count(content[:offset], []byte("\n"))) }
	broken := func(err error) error {
		offset, cause := decoder.InputOffset(), ""
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset, cause = min(syntax.ByteOffset, int64(len(content))), fmt.Sprint(": ", syntax.Err)
		}
		return fmt.Errorf("%s: a policy is one JSON array of entries%s", at(offset), cause)
	}
	first, err := decoder.ReadToken()
	if err != nil || first.Kind() != '[' {
		return nil, broken(err)
	}
	policy := &Policy{byTrait: map[trait][]*Grant{}}
	var errs []error
	for number := 1; decoder.PeekKind() != ']'; number++ {
		raw, err := decoder.ReadValue()
		if err != nil {
			return nil, broken(err)
		}
		if err := policy.read(number, raw); err != nil && len(errs) < 20 {
			errs = append(errs, fmt.Errorf("%s: entry %d: %w", at(decoder.InputOffset()-int64(len(raw))), number, err))
		}
	}
	_, _ = decoder.ReadToken() // the closing bracket

	if _, err := decoder.ReadToken(); err != io.EOF { //nolint:errorlint // it is never wrapped
		return nil, broken(err)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return policy, nil
}

func (p *Policy) read(number int, raw jsontext.Value) error {
	var e *entry
	err := json.Unmarshal(raw, &e,
		json.RejectUnknownMembers(true), json.MatchCaseInsensitiveNames(true), jsonv1.MatchCaseSensitiveDelimiter(true))
	if err != nil {
		return errors.New(jsonfault.Of(err).String())
	}
	if e == nil {
		return errors.New("is null")
	}
	users, usersErr := e.userConditions()
	match, matchErr := e.matchConditions()
	onResources, onPaths := &Grant{Entry: number, conditions: users}, &Grant{Entry: number, conditions: users}
	// If an entry uses both formats, the second (resource_permissions) takes precedence over the first (resource).
	var rulesErr error
	if e.Permissions != nil {
		onResources.Rules, rulesErr = e.permissionRules()
	} else if e.Resource != nil {
		onResources.conditions = slices.Concat(users, match)
		onResources.Rules, rulesErr = e.resourceRules()
	}
	if e.PathPermissions == nil {
		onPaths.conditions = slices.Concat(users, match)
	}
	onPaths.Paths = e.pathRules()
	if err := cmp.Or(usersErr, matchErr, rulesErr); err != nil {
		return err
	}
	if len(e.Match) > 0 && e.Resource == nil && e.NonResource == nil && len(e.Permissions)+len(e.PathPermissions) > 0 {
		return errors.New(`"match" does not limit resource_permissions or nonresource_permissions: use "users"`)
	}
	p.add(onResources)
	p.add(onPaths)
	return nil
}

func (e *entry) userConditions() (conditions []condition, _ error) {
	if e.Users == nil {
		return nil, nil
	}
	var users *struct {
		Projects []string `json:"projects"`
		Roles    []string `json:"roles"`
	}
	if json.Unmarshal(e.Users, &users, json.RejectUnknownMembers(true)) != nil || users == nil {
		return nil, errors.New(`users: must be like {"projects": ["web"], "roles": ["member"]}, with no other key`)
	}
	for _, role := range users.Roles {
		conditions = append(conditions, condition{"role", []string{role}})
	}
	return append(conditions, condition{"project", users.Projects}), nil
}

func (e *entry) matchConditions() (conditions []condition, _ error) {
	for _, item := range e.Match {
		switch {
		case item.Type == "user" && slices.Contains(item.Values, ""):
			return nil, errors.New(`match: the user "" would be everybody: remove it, or write "*"`)
		case !slices.Contains(traitKinds, item.Type):
			conditions = append(conditions, condition{kind: "user"}) // an unknown type matches nobody
		case !slices.Contains(item.Values, "*"):
			conditions = append(conditions, condition{item.Type, item.Values})
		}
	}
	return conditions, nil
}

func (e *entry) permissionRules() (rules []Rule, _ error) {
	for _, key := range slices.Sorted(maps.Keys(e.Permissions)) {
		rule, err := permissionRule(key, e.Permissions[key])
		if err != nil {
			return nil, fmt.Errorf("resource_permissions: %w", err)
		}
		if rule != nil {
			rules = append(rules, *rule)
		}
	}
	return rules, nil
}

func (e *entry) resourceRules() ([]Rule, error) {
	r := e.Resource
	if r.APIGroup == nil || r.Namespace == nil {
		return nil, errors.New(`resource: needs "version", which is the API group, and "namespace"; either may be "*"`)
	}
	return []Rule{
		{
			Verbs: listOrAll(r.Verbs...), APIGroups: listOrAll(*r.APIGroup), Namespaces: listOrAll(*r.Namespace),
			Resources: listOrAll(r.Resources...),
		},
	}, nil
}

func (e *entry) pathRules() (rules []PathRule) {
	for path, verbs := range e.PathPermissions {
		rules = append(rules, PathRule{Verbs: listOrAll(verbs...), Path: path})
	}
	r := e.NonResource
	if e.PathPermissions == nil && r != nil && r.Path != nil && !slices.Contains(r.Verbs, "") {
		rules = append(rules, PathRule{
			listOrAll(r.Verbs...), strings.TrimRight(*r.Path, "*"), strings.HasSuffix(*r.Path, "*"),
		})
	}
	return rules
}
