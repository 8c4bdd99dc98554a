package console

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

// keystone is what the Keystone provider offers the console.
type keystone interface {
	IssueToken(context.Context, *tokens.AuthOptions) (string, error)
	RevokeToken(ctx context.Context, token string) error
}

// clientOf returns the working client of an IdentityProvider, and its spec.
func clientOf[T any](c *console, name string) (T, *v1alpha1.IdentityProviderSpec, error) {
	client, ok := c.Providers.Provider(name).Provider.(T)
	if object := c.Providers.Latest().Provider(name); ok && object != nil {
		return client, &object.Spec, nil
	}
	return client, nil, fmt.Errorf("identity provider %q is missing or broken", name)
}

func isRefusal(err error) bool { return errors.As(err, new(*providers.Refusal)) }

func (v *visit) keystoneWay(provider *v1alpha1.IdentityProvider) way {
	name, password := userField(), passwordField()
	domain := &field{Name: "domain", Label: "Domain", IsRequired: true}
	scope := &field{Name: "scope", Label: "Scope", Type: "select", Options: []option{
		{string(v1alpha1.ProjectScope), "A project"},
		{string(v1alpha1.DomainScope), "My domain, as its administrator"},
		{string(v1alpha1.SystemScope), "The system, as an operator"},
	}}
	project := &field{
		Name:  "project",
		Label: "Project",
		Hint:  "For the project scope. Write `domain/project` if it is in another domain.",
	}
	text := "Keystone"
	if !strings.EqualFold(provider.Name, text) {
		text += ": " + provider.Name
	}
	fields := []*field{domain, name, password, scope, project}
	return way{"keystone-" + provider.Name, text, fields, func() (signIn, error) {
		who := account{name.Value, domain.Value, v1alpha1.KeystoneScope(scope.Value), project.Value}
		if who.Scope == v1alpha1.ProjectScope && who.Project == "" {
			return signIn{}, project.refuse("name a project in which you have a role, or choose another scope")
		} else if !v.console.Login.Admits(v.in, strings.ToLower(who.Name), strings.ToLower(who.Realm)) {
			return signIn{}, errTooManyAttempts
		}
		client, spec, err := clientOf[keystone](v.console, provider.Name)
		if err != nil {
			return signIn{}, err
		}
		token, err := client.IssueToken(v.in.Context(), &tokens.AuthOptions{
			Username: who.Name, DomainName: who.Realm, Password: password.Value, Scope: who.keystoneScope(),
		})
		return signIn{Token: spec.TokenPrefix + token, Method: byKeystone, Provider: provider.Name, Account: who}, err
	}}
}

func (a account) keystoneScope() tokens.Scope {
	switch a.Scope {
	case v1alpha1.SystemScope:
		return tokens.Scope{System: true}
	case v1alpha1.DomainScope:
		return tokens.Scope{DomainName: a.Realm}
	default:
		if domain, project, isElsewhere := strings.Cut(a.Project, "/"); isElsewhere {
			return tokens.Scope{DomainName: domain, ProjectName: project}
		}
		return tokens.Scope{DomainName: a.Realm, ProjectName: a.Project}
	}
}

func (v *visit) revokeAtKeystone(ended signIn) {
	client, spec, err := clientOf[keystone](v.console, ended.Provider)
	if err == nil {
		err = client.RevokeToken(v.in.Context(), strings.TrimPrefix(ended.Token, spec.TokenPrefix))
	}
	if err != nil {
		v.console.Log.Warn(
			"could not revoke the token of a user who signed out",
			"provider",
			ended.Provider,
			"cause",
			err,
		)
	}
}
