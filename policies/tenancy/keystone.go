package tenancy

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// keystoneRoles are a caller's roles in one Keystone.
type keystoneRoles struct {
	provider *v1alpha1.IdentityProvider
	// scope and id say what the token is scoped to, and roles what it holds there.
	scope v1alpha1.KeystoneScope
	id    string
	roles []string

	// lookupErr is the first failed look-up. One review does not wait for a failing Keystone twice.
	lookupErr error
}

var defaultKeystoneRoles = []v1alpha1.KeystoneRole{
	{Role: "admin", Scopes: []v1alpha1.KeystoneScope{v1alpha1.DomainScope}, Owner: true},
	{Role: "admin", ClusterRole: "admin"},
	{Role: "member", ClusterRole: "edit"},
	{Role: "reader", ClusterRole: "view"},
}

// keystoneRolesOf reads back what the TokenReview wrote into the user's extras.
func (s *Snapshot) keystoneRolesOf(who user.Info) keystoneRoles {
	provider := s.Provider(soleExtra(who, v1alpha1.ProviderExtra))
	if provider == nil || provider.Spec.Keystone == nil || isServiceAccount(who) {
		return keystoneRoles{}
	}
	scope, id, _ := strings.Cut(soleExtra(who, v1alpha1.KeystoneScopeExtra), ":")
	return keystoneRoles{
		provider: provider, scope: v1alpha1.KeystoneScope(scope), id: id,
		roles: who.GetExtra()[v1alpha1.KeystoneRolesExtra],
	}
}

func soleExtra(who user.Info, key string) string {
	if values := who.GetExtra()[key]; len(values) == 1 {
		return values[0]
	}
	return ""
}

// keystoneGrants yields the grants of the token's own roles first, and asks Keystone only if yield wants more.
func (r *Resolver) keystoneGrants(ctx context.Context, caller *Caller, place Place, yield func(Grant) bool) error {
	held := &caller.keystone
	if held.provider == nil {
		return nil
	}
	scopes := r.keystoneScopes(caller, place)
	tokenCountsHere := slices.Contains(scopes, keystoneScope{held.scope, held.id})
	if tokenCountsHere && !r.mapRoles(held.provider, held.scope, held.roles, yield) {
		return nil
	}
	lookup := RoleLookup{
		Provider: held.provider.Name, Payer: caller.Tenant.Name,
		User:        soleExtra(caller.User, v1alpha1.KeystoneUserExtra),
		TokenDomain: soleExtra(caller.User, v1alpha1.KeystoneDomainExtra),
	}
	if r.source == nil || lookup.User == "" {
		return nil
	}
	// Keystone does not count a federated user as a member of the groups in its token, so each group is asked for.
	for _, group := range append([]string{""}, caller.User.GetExtra()[v1alpha1.KeystoneGroupsExtra]...) {
		for _, scope := range scopes {
			if scope.kind == v1alpha1.SystemScope {
				continue
			}
			var roles []string
			lookup.Group, lookup.Scope, lookup.ID = group, scope.kind, scope.id
			if held.lookupErr == nil {
				roles, held.lookupErr = r.source.LookUpKeystoneRoles(ctx, lookup)
			}
			if held.lookupErr != nil || !r.mapRoles(held.provider, scope.kind, roles, yield) {
				return held.lookupErr
			}
		}
	}
	return nil
}

type keystoneScope struct {
	kind v1alpha1.KeystoneScope
	id   string
}

// keystoneScopes returns the project, domains and system whose roles hold in a place.
func (s *Snapshot) keystoneScopes(caller *Caller, place Place) (scopes []keystoneScope) {
	held, own := &caller.keystone, caller.InOwnSpace(place)
	if own && place.Namespace != nil && place.Namespace.KeystoneProject != "" {
		scopes = append(scopes, keystoneScope{v1alpha1.ProjectScope, place.Namespace.KeystoneProject})
	}
	switch {
	case caller.IsSystem():
		// Domain roles never count for a system caller, or the domain's admin would own kube-system.
		scopes = append(scopes, keystoneScope{kind: v1alpha1.SystemScope})
	case !own:
	case held.provider.Spec.Tenant == caller.Tenant.Name:
		// The provider puts all its domains in this tenant, so the token's own domain counts.
		domain := soleExtra(caller.User, v1alpha1.KeystoneDomainExtra)
		if held.scope == v1alpha1.DomainScope {
			domain = held.id
		}
		scopes = append(scopes, keystoneScope{v1alpha1.DomainScope, domain})
	default:
		for _, identity := range caller.Tenant.Spec.Identities {
			if identity.Provider == held.provider.Name && caller.belongsTo(s.TenantOf(identity)) {
				scopes = append(scopes, keystoneScope{v1alpha1.DomainScope, identity.Value})
			}
		}
	}
	return scopes
}

// mapRoles yields the grants that the provider's role table gives for roles on one scope.
func (s *Snapshot) mapRoles(
	provider *v1alpha1.IdentityProvider, scope v1alpha1.KeystoneScope, roles []string, yield func(Grant) bool,
) bool {
	for _, row := range roleTable(provider) {
		if !countsOn(row, scope) || !slices.Contains(roles, row.Role) {
			continue
		}
		grant := Grant{
			Rules: everything, Origin: Object{Kind: providerKind, Name: provider.Name},
			keystoneRole: fmt.Sprintf("%s role %q", scope, row.Role), owner: row.Owner,
		}
		if !row.Owner {
			grant.Rules, grant.Role = s.Role("", row.ClusterRole), Object{Kind: clusterRoleKind, Name: row.ClusterRole}
		}
		if !yield(grant) {
			return false
		}
	}
	return true
}

func roleTable(provider *v1alpha1.IdentityProvider) []v1alpha1.KeystoneRole {
	if table := provider.Spec.Keystone.Roles; table != nil {
		return table
	}
	return defaultKeystoneRoles
}

// countsOn reports whether a row applies to roles on a scope. A row must name the system scope to apply to it.
func countsOn(row v1alpha1.KeystoneRole, scope v1alpha1.KeystoneScope) bool {
	if len(row.Scopes) == 0 {
		return scope != v1alpha1.SystemScope
	}
	return slices.Contains(row.Scopes, scope)
}
