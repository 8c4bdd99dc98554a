package keystone

import (
	"errors"
	"slices"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

type named struct {
	ID   string `json:"id"`
	Name string `json:"name"`
}

type inDomain struct {
	named
	Domain named `json:"domain"`
}

// federation is what an external identity provider reported when the user signed in. Its groups have ids but no names.
type federation struct {
	Groups []named `json:"groups"`
}

// tokenBody is Keystone's description of a token. At most one of Project, Domain and System is set.
type tokenBody struct {
	ExpiresAt time.Time `json:"expires_at"`
	User      struct {
		inDomain
		Federation *federation `json:"OS-FEDERATION"`
	} `json:"user"`
	Roles []named `json:"roles"`

	Methods               []string `json:"methods"`
	ApplicationCredential *struct {
		AccessRules []struct{} `json:"access_rules"`
	} `json:"application_credential"`
	BoundToCertificate *struct{} `json:"oauth2_credential"`
	Trust              *struct{} `json:"OS-TRUST:trust"`
	OAuth              *struct{} `json:"OS-OAUTH1"`

	Project *inDomain `json:"project"`
	Domain  *named    `json:"domain"`
	System  *struct {
		All bool `json:"all"`
	} `json:"system"`
}

// delegated reports whether the token carries only some of its user's rights.
func (t *tokenBody) delegated() bool {
	// A token for an EC2 credential has an empty list of methods, unless Keystone is configured with "ec2credential".
	hasNoMethod := t.Methods != nil && len(t.Methods) == 0
	return t.ApplicationCredential != nil || t.Trust != nil || t.OAuth != nil || hasNoMethod ||
		slices.ContainsFunc(t.Methods, func(method string) bool {
			return method == "application_credential" || method == "oauth1" || method == "ec2credential"
		})
}

func (t *tokenBody) identity() (providers.Identity, error) {
	var scope string
	domain := t.User.Domain.ID
	switch {
	case t.Project != nil:
		scope, domain = string(v1alpha1.ProjectScope)+":"+t.Project.ID, t.Project.Domain.ID
	case t.Domain != nil:
		scope, domain = string(v1alpha1.DomainScope)+":"+t.Domain.ID, t.Domain.ID
	}
	if t.User.ID == "" || t.User.Name == "" || t.User.Domain.Name == "" || domain == "" || domain == systemClaim ||
		t.ExpiresAt.IsZero() {
		return providers.Identity{},
			errors.New("validating a token at Keystone: the reply lacks the user, the domain or the expiry")
	}
	identity := providers.Identity{
		Name: t.User.Name, UID: t.User.ID, Realm: t.User.Domain.Name, Claim: domain, Expires: t.ExpiresAt,
	}
	identity.Extra = map[string][]string{}
	if scope == "" && t.System != nil && t.System.All {
		scope, identity.Claim = string(v1alpha1.SystemScope), systemClaim
	}
	if scope != "" {
		roles := make([]string, len(t.Roles))
		for i, role := range t.Roles {
			roles[i] = role.Name
		}
		// Sort the roles. Keystone's order varies, and the API server's authorization cache is keyed by the whole user.
		slices.Sort(roles)
		identity.Extra[v1alpha1.KeystoneScopeExtra] = []string{scope}
		identity.Extra[v1alpha1.KeystoneRolesExtra] = roles
	}
	return identity, nil
}

// checkLimits refuses a token that has a restriction which tenantgate cannot enforce.
func (t *tokenBody) checkLimits() error {
	switch {
	case t.BoundToCertificate != nil:
		return providers.Refuse("the token is bound to a client certificate, which a TokenReview does not show: " +
			"sign in with a password or an application credential")
	case t.ApplicationCredential != nil && len(t.ApplicationCredential.AccessRules) > 0:
		return providers.Refuse(
			"the token's application credential has access rules, which cannot be applied to Kubernetes: " +
				"use one without access rules")
	}
	return nil
}
