package keystoneauth_test

import (
	_ "embed"
	"encoding/json"
	"strconv"
	"strings"
	"testing"

	"k8s.io/api/authorization/v1beta1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
)

// recorded has k8s-keystone-auth's own decisions. "DROP" is a panic.
//
//go:embed testdata/recorded.json
var recorded []byte

// The cases whose policy we refuse instead.
var differences = map[string]string{
	"v2 no users, match ignored": `"match" does not limit`,
	"v2 !a,b":                    "would exclude nothing",
	"v2 ! [..]":                  "would exclude nothing",
	"v1 missing version":         `needs "version"`,
	`v1 user ""`:                 "would be everybody",
	"null entry":                 "is null",
	"key case":                   "user: unknown field",
}

func TestRecordedDecisions(t *testing.T) {
	var cases []struct {
		Name            string
		Policy, Allowed json.RawMessage
		Spec            v1beta1.SubjectAccessReviewSpec
	}
	if err := json.Unmarshal(recorded, &cases); err != nil || len(cases) != 50 {
		t.Fatal(len(cases), err)
	}
	for _, c := range cases {
		policy, err := keystoneauth.Parse("p", c.Policy)
		if want, differs := differences[c.Name]; differs || err != nil {
			if !differs || err == nil || !strings.Contains(err.Error(), "p:1: entry 1: ") ||
				!strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", c.Name, err, want)
			}
			continue
		}
		who := &user.DefaultInfo{Name: c.Spec.User, UID: c.Spec.UID, Groups: c.Spec.Groups}
		for key, values := range c.Spec.Extra {
			if who.Extra == nil {
				who.Extra = map[string][]string{}
			}
			who.Extra[key] = values
		}
		request := authorizer.AttributesRecord{User: who}
		if r := c.Spec.ResourceAttributes; r != nil {
			request = authorizer.AttributesRecord{
				User: who, ResourceRequest: true, Verb: r.Verb, Namespace: r.Namespace, APIGroup: r.Group,
				Resource: r.Resource, Subresource: r.Subresource,
			}
		} else {
			request.Verb, request.Path = c.Spec.NonResourceAttributes.Verb, c.Spec.NonResourceAttributes.Path
		}
		if got := strconv.FormatBool(policy.Allows(request)); got != string(c.Allowed) {
			t.Errorf("%s: %+v: got %s", c.Name, request, got)
		}
	}
}

func TestTypingErrorsAreRefusedByLine(t *testing.T) {
	const fine = `{"comment": "x", "USERS": {"projects": ["web"]}, "resource_permissions": {"*/*": ["*"]}}`
	for entry, want := range map[string]string{
		fine:               "",
		`{"users": "web"}`: "users: must be like",
		`{"users": null}`:  "users: must be like",
		`{"users": {"projects": ["web"], "Roles": ["admin"]}}`:      "no other key",
		`{"users": {}, "Users": {"projects": ["web"]}}`:             "appears twice",
		`{"resourcepermissions": {}}`:                               "unknown field",
		`{"resource_permissions": {"!kube-*/*": ["*"]}}`:            "would exclude nothing",
		`{"resource_permissions": {"*/!['secrets, pods']": ["*"]}}`: "would exclude nothing",
		`{"resource_permissions": {"*/*": "get"}}`:                  "must be a list",
		`{"users": }`: "one JSON array",
		fine + "][":   "one JSON array",
	} {
		_, err := keystoneauth.Parse("p.json", []byte("\uFEFF[\r\n"+fine+",\r\n\r\n"+entry+"]\r\n"))
		if (err == nil) != (want == "") ||
			err != nil && (!strings.HasPrefix(err.Error(), "p.json:4: ") || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s: got %v, want %q", entry, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`[{"users": {"projects": ["web"]}, "resource_permissions": {"!['a']/pods": ["get"]}, ` +
		`"nonresource": {"verbs": ["*"], "path": "/a*"}}]`)
	f.Fuzz(func(t *testing.T, content string) {
		if policy, _ := keystoneauth.Parse("p", []byte(content)); policy.Allows(testworld.Request("u", "get pods")) &&
			!strings.Contains(strings.ToLower(content), "resource") && !strings.ContainsAny(content, "\\\x00ſ") {
			t.Error("a policy with no rule allows")
		}
	})
}
