package tenancy

import (
	"errors"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Caller is the user behind one review, placed in a tenant. It is not safe for concurrent use.
type Caller struct {
	User user.Info
	// Tenant is nil if the caller has none; NoTenant then says why.
	Tenant   *Tenant
	NoTenant error

	keystone keystoneRoles
}

// IsSystem reports whether the caller belongs to the system tenant.
func (c *Caller) IsSystem() bool { return c.Tenant.IsSystem() }

// IsDelegated reports whether the caller's credential carries only its own
// roles, and nothing that is granted to the user or its groups by name.
func (c *Caller) IsDelegated() bool { return len(c.User.GetExtra()[v1alpha1.DelegatedExtra]) > 0 }

const kubeletClient = "kube-apiserver-kubelet-client"

var systemGroups = []string{
	user.SystemPrivilegedGroup, user.NodesGroup, "system:bootstrappers", user.MonitoringGroup, "kubeadm:cluster-admins",
}

var (
	errAccountHasNoTenant = errors.New("this service account's namespace belongs to no tenant: ask the cluster's operator to label it")
	errSeveralTenants     = errors.New("your credential names more than one tenant: get one that names exactly one")
	errUnknownTenant      = errors.New("your credential names a tenant that does not exist: ask the cluster's operator for another")
	errNoTenant           = errors.New(`you belong to no tenant: sign in through an identity provider, or use a certificate with "O=tenant:<name>"`)
)

// Caller places a user in a tenant.
func (s *Snapshot) Caller(who user.Info) *Caller {
	tenant, err := s.tenantOfUser(who)
	if err != nil {
		return &Caller{User: who, NoTenant: err}
	}
	return &Caller{User: who, Tenant: tenant, keystone: s.keystoneRolesOf(who)}
}

// tenantOfUser applies the first rule that fits. A rule that fits but finds no
// tenant ends the search: falling through could end at the system.
func (s *Snapshot) tenantOfUser(who user.Info) (*Tenant, error) {
	if isServiceAccount(who) {
		if namespace := s.Namespace(serviceAccountNamespace(who)); namespace != nil {
			return s.existing(namespace.Space, errAccountHasNoTenant)
		}
		return nil, errAccountHasNoTenant
	}
	switch named := namedTenants(who); {
	case len(named) == 1:
		return s.existing(named[0], errUnknownTenant)
	case len(named) > 1:
		return nil, errSeveralTenants
	}
	if s.isSystemUser(who.GetName()) || slices.ContainsFunc(who.GetGroups(), s.isSystemGroup) {
		return s.Tenant(v1alpha1.SystemTenant), nil
	}
	if name, _, qualified := strings.Cut(who.GetName(), ":"); qualified && hasCertificate(who) {
		// "system:" names were taken above; "System:" must not fold into them.
		if name = v1alpha1.FoldTenantName(name); name == v1alpha1.SystemTenant {
			return nil, errUnknownTenant
		}
		return s.existing(name, errUnknownTenant)
	}
	if who.GetName() != user.Anonymous && slices.Contains(who.GetGroups(), user.AllAuthenticated) {
		return s.existing(s.options.DefaultTenant, errNoTenant)
	}
	return nil, errNoTenant
}

func (s *Snapshot) existing(name string, missing error) (*Tenant, error) {
	if tenant := s.Tenant(name); tenant != nil {
		return tenant, nil
	}
	return nil, missing
}

// ReservedName reports whether a user or group name carries rights by itself:
// it makes a system caller, skips our webhooks, or picks a tenant.
func (s *Snapshot) ReservedName(name string) bool {
	return strings.HasPrefix(name, "system:") || strings.HasPrefix(name, v1alpha1.TenantGroupPrefix) ||
		s.isSystemUser(name) || s.isSystemGroup(name)
}

func (s *Snapshot) isSystemUser(name string) bool {
	return strings.HasPrefix(name, "system:") && name != user.Anonymous ||
		name == kubeletClient || slices.Contains(s.options.SystemUsers, name)
}

func (s *Snapshot) isSystemGroup(name string) bool {
	return slices.Contains(systemGroups, name) || slices.Contains(s.options.SystemGroups, name)
}

// namedTenants returns the distinct tenants in the user's extra and groups.
func namedTenants(who user.Info) []string {
	named := slices.Clone(who.GetExtra()[v1alpha1.TenantKey])
	for _, group := range who.GetGroups() {
		if name, ok := strings.CutPrefix(group, v1alpha1.TenantGroupPrefix); ok {
			named = append(named, v1alpha1.FoldTenantName(name))
		}
	}
	slices.Sort(named)
	return slices.Compact(named)
}

// isServiceAccount goes by the prefix alone, so that a malformed name has no
// tenant instead of passing for a system user.
func isServiceAccount(who user.Info) bool {
	return strings.HasPrefix(who.GetName(), serviceaccount.ServiceAccountUsernamePrefix)
}

// serviceAccountNamespace is empty for anybody else.
func serviceAccountNamespace(who user.Info) string {
	if !isServiceAccount(who) {
		return ""
	}
	namespace, _, _ := serviceaccount.SplitUsername(who.GetName())
	return namespace
}

func hasCertificate(who user.Info) bool {
	return slices.ContainsFunc(who.GetExtra()[user.CredentialIDKey], func(id string) bool {
		return strings.HasPrefix(id, "X509SHA256=")
	})
}
