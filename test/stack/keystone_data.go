//go:build e2e

package stack

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
)

// This file names Keystone's objects by keys such as "domain:acme", "project:acme/web", "user:acme/alice",
// "role:admin" and "system".

// ID returns the id of an object that was seeded or created.
func (k *Keystone) ID(key string) string { return k.ids[key] }

// Password returns the password of a user such as "acme/alice".
func Password(user string) string { return strings.ToLower(strings.ReplaceAll(user, "/", "-")) + "-pw" }

type keystoneObject struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	DomainID string `json:"domain_id,omitempty"`
	Password string `json:"password,omitempty"`
}

func (k *Keystone) seed(ctx context.Context) (err error) {
	if k.adminToken, err = k.Token(ctx, "Default/admin", "system"); err != nil {
		return err
	}
	var listed struct{ Roles []keystoneObject }
	if err := k.Call(ctx, http.MethodGet, "/roles", nil, &listed); err != nil {
		return err
	}
	for _, role := range listed.Roles { // admin implies member, which implies reader
		k.ids["role:"+role.Name] = role.ID
	}
	if err := k.Create(ctx, strings.Fields(`domain:acme domain:globex
		project:acme/web project:acme/data project:globex/web project:globex/data
		user:acme/alice user:acme/bob user:globex/alice user:globex/carol user:Default/operator
		user:Default/webhook group:acme/devs`)...); err != nil {
		return err
	}
	errs := []error{
		k.Call(ctx, http.MethodPut, k.Path("group:acme/devs", "user:acme/bob"), nil, nil),
		k.Call(ctx, http.MethodPut,
			"/OS-INHERIT"+k.Path("domain:acme", "user:acme/bob", "role:reader")+"/inherited_to_projects", nil, nil),
	}
	for _, assignment := range []string{
		"project:acme/web user:acme/alice role:member",
		"domain:acme user:acme/alice role:admin",
		"project:acme/data group:acme/devs role:member",
		"project:globex/web user:globex/alice role:admin",
		"domain:globex user:globex/alice role:reader",
		"project:globex/data user:globex/carol role:member",
		"project:acme/web user:globex/carol role:member",
		"system user:Default/operator role:admin",
		"system user:Default/webhook role:reader",
	} {
		errs = append(errs, k.Call(ctx, http.MethodPut, k.Path(strings.Fields(assignment)...), nil, nil))
	}
	return errors.Join(errs...)
}

// Create makes domains, projects, users and groups.
func (k *Keystone) Create(ctx context.Context, keys ...string) error {
	for _, key := range keys {
		kind, path, _ := strings.Cut(key, ":")
		object := keystoneObject{Name: path}
		if domain, name, inDomain := strings.Cut(path, "/"); inDomain {
			object = keystoneObject{Name: name, DomainID: k.ID("domain:" + domain)}
		}
		if kind == "user" {
			object.Password = Password(path)
		}
		var created map[string]keystoneObject
		body := map[string]keystoneObject{kind: object}
		if err := k.Call(ctx, http.MethodPost, "/"+kind+"s", body, &created); err != nil {
			return err
		}
		k.ids[key] = created[kind].ID
	}
	return nil
}

// Path joins objects' paths, as for a role assignment or a group membership.
func (k *Keystone) Path(keys ...string) string {
	var path strings.Builder
	for _, key := range keys {
		if kind, _, ok := strings.Cut(key, ":"); ok {
			key = kind + "s/" + k.ID(key)
		}
		path.WriteString("/" + key)
	}
	return path.String()
}

// Call sends a request as Keystone's administrator.
func (k *Keystone) Call(ctx context.Context, method, path string, body, reply any) error {
	return send(ctx, http.DefaultClient, call{
		method, k.URL + path, http.Header{"X-Auth-Token": {k.adminToken}}, body, reply,
	})
}

// Token logs a user such as "acme/alice" in. An empty scope gives an unscoped token.
func (k *Keystone) Token(ctx context.Context, user, scope string) (string, error) {
	domain, name, _ := strings.Cut(user, "/")
	options := &tokens.AuthOptions{Username: name, DomainName: domain, Password: Password(user)}
	switch kind, _, _ := strings.Cut(scope, ":"); kind {
	case "project":
		options.Scope.ProjectID = k.ID(scope)
	case "domain":
		options.Scope.DomainID = k.ID(scope)
	case "system":
		options.Scope.System = true
	}
	return tokens.Create(ctx, k.Client(""), options).ExtractTokenID()
}

// Revoke revokes a token.
func (k *Keystone) Revoke(ctx context.Context, token string) error {
	return tokens.Revoke(ctx, k.Client(token), token).Err
}

// Client returns a gophercloud client that acts with a token.
func (k *Keystone) Client(token string) *gophercloud.ServiceClient {
	return &gophercloud.ServiceClient{
		ProviderClient: &gophercloud.ProviderClient{TokenID: token}, Endpoint: k.URL + "/",
	}
}

// CloudsYAML returns a clouds.yaml for a user. scope is a line of its auth section.
func (k *Keystone) CloudsYAML(name, domain, scope string) string {
	return fmt.Sprintf("clouds:\n  demo:\n    auth:\n      auth_url: %s\n      username: %s\n"+
		"      user_domain_name: %s\n      password: %s\n      %s\n",
		k.URL, name, domain, Password(domain+"/"+name), scope)
}
