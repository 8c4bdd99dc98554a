package tokenreview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

// escapeRealm escapes colons. Otherwise realm "a:b" with name "c" would equal realm "a" with name "b:c".
var escapeRealm = strings.NewReplacer("%", "%25", ":", "%3A")

// Name returns the Kubernetes name of a user or group from an upstream provider. realm is the Keystone domain if there
// is one, and otherwise the tenant. An empty realm marks name as an id, so that no chosen name can be mistaken for an
// id.
func Name(provider, realm, name string) string {
	return provider + ":" + escapeRealm.Replace(realm) + ":" + name
}

// user converts a provider's identity to the user that the API server receives. It must not modify the identity, which
// is shared with the cache.
func (l *Link) user(snapshot *tenancy.Snapshot, identity providers.Identity) (user.Info, error) {
	tenant, err := l.tenantOf(snapshot, identity)
	if err != nil {
		return nil, err
	}
	if identity.Name == "" || identity.NamedByUID && identity.UID == "" {
		return nil, providers.Refuse("the user has no name")
	}
	prefix := ""
	if !l.isLocal() {
		prefix = Name(l.name, cmp.Or(identity.Realm, tenant.Name), "")
	}
	// names holds the user's name, followed by the names of its groups.
	names := append(make([]string, 0, len(identity.Groups)+2), prefix+identity.Name)
	if identity.NamedByUID {
		names[0] = Name(l.name, "", identity.UID)
	}
	for _, group := range identity.Groups {
		if group != "" {
			names = append(names, prefix+group)
		}
	}
	for _, group := range identity.RealmGroups {
		name := Name(l.name, group.Realm, group.Name)
		if group.Name != "" && !slices.Contains(names[1:], name) {
			names = append(names, name)
		}
	}
	// A reserved name is allowed only if it comes from an operator's file and the user is in the system tenant.
	if !l.traits.OperatorsFile || !tenant.IsSystem() {
		for _, name := range names {
			if snapshot.ReservedName(name) {
				return nil, providers.Refuse("the name %q is reserved for the system", name)
			}
		}
	}

	extra := make(map[string][]string, len(identity.Extra)+2)
	maps.Copy(extra, identity.Extra)
	extra[v1alpha1.TenantKey] = []string{tenant.Name}
	extra[v1alpha1.ProviderExtra] = []string{l.name}
	return &user.DefaultInfo{
		Name:   names[0],
		UID:    identity.UID,
		Groups: append(names[1:], v1alpha1.TenantGroupPrefix+tenant.Name),
		Extra:  extra,
	}, nil
}

func (l *Link) isLocal() bool { return l.traits.Shape == nil }

func (l *Link) tenantOf(snapshot *tenancy.Snapshot, identity providers.Identity) (*tenancy.Tenant, error) {
	name := l.tenant
	if l.isLocal() && identity.Tenant != "" {
		if name != "" && name != identity.Tenant {
			return nil, providers.Refuse("its users belong to tenant %q, not to %q", name, identity.Tenant)
		}
		name = identity.Tenant
	}
	switch {
	case name != "":
		if tenant := snapshot.Tenant(name); tenant != nil {
			return tenant, nil
		}
		return nil, providers.Refuse("tenant %q does not exist", name)
	case identity.Claim != "":
		if tenant := snapshot.TenantOf(v1alpha1.Identity{Provider: l.name, Value: identity.Claim}); tenant != nil {
			return tenant, nil
		}
		return nil, providers.Refuse("exactly one Tenant must list {provider: %s, value: %q} in spec.identities",
			l.name, identity.Claim)
	case snapshot.DefaultTenant() != nil:
		return snapshot.DefaultTenant(), nil
	}
	return nil, providers.Refuse(
		"the provider's users have no tenant: set a tenant claim, spec.tenant or --default-tenant")
}
