package tenancy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Tenant is a tenant as reviews see it.
type Tenant struct {
	Name     string
	Spec     v1alpha1.TenantSpec
	Deleting bool
	Created  metav1.Time
	// Pending is a self-service tenant that has not been found within its creator's limit.
	Pending bool
	// Broken says why the Tenant object cannot be used. Its Spec then has only identities and the creator.
	Broken error

	// stranded is a self-service tenant whose creator's is inactive or gone.
	stranded bool
	labels   labels.Set
	// labelsUnknown is set if two definitions disagree on them.
	labelsUnknown bool
	owners        subjects
}

func newTenant(object *v1alpha1.Tenant) *Tenant {
	if errs := object.Validate(); len(errs) > 0 {
		return brokenTenant(errs.ToAggregate(), object)
	}
	tenant := &Tenant{
		Name:     object.Name,
		Spec:     object.Spec,
		Deleting: object.DeletionTimestamp != nil,
		labels:   object.Labels,
		owners:   newSubjects(object.Name, object.Spec.Owners),
		Created:  object.CreationTimestamp,
		// The controller adds the finalizer. A file's Tenant has no uid.
		Pending: object.Spec.Creator != nil && object.UID != "" &&
			!slices.Contains(object.Finalizers, v1alpha1.NamespacesFinalizer),
	}
	if creator := tenant.CreatorTenant(); creator != "" {
		tenant.owners = append(tenant.owners, newSubjects(creator, object.Spec.Owners)...)
	}
	return tenant
}

// brokenTenant keeps its name, or the name would fall to whoever has the prefix. It keeps its identities,
// or a contested one would fall to its rival. It keeps its creator, against whose limit it counts.
func brokenTenant(cause error, definitions ...*v1alpha1.Tenant) *Tenant {
	first := definitions[0]
	tenant := &Tenant{
		Name: first.Name, Broken: cause, labels: first.Labels, labelsUnknown: disagreeOnLabels(definitions),
	}
	for _, definition := range definitions {
		tenant.Spec.Creator = cmp.Or(tenant.Spec.Creator, definition.Spec.Creator)
		for _, identity := range definition.Spec.Identities {
			if !slices.Contains(tenant.Spec.Identities, identity) {
				tenant.Spec.Identities = append(tenant.Spec.Identities, identity)
			}
		}
	}
	return tenant
}

// IsSystem reports whether t is the system tenant. A nil Tenant is not.
func (t *Tenant) IsSystem() bool { return t != nil && t.Name == v1alpha1.SystemTenant }

// Inactive says why the tenant's requests are refused, or returns nil. Nothing stops the system.
func (t *Tenant) Inactive() error {
	switch {
	case t.IsSystem():
		return nil
	case t.Broken != nil:
		return fmt.Errorf("tenant %q is misconfigured: ask the cluster's operator to mend its Tenant object", t.Name)
	case t.Deleting:
		return fmt.Errorf("tenant %q is being deleted: ask the cluster's operator for what you still need from it",
			t.Name)
	case t.stranded:
		return fmt.Errorf("tenant %q is suspended with that of its creator: ask the cluster's operator", t.Name)
	case t.Pending:
		return fmt.Errorf("tenant %q is not ready: try again shortly, or see kubectl get organizations", t.Name)
	case t.Spec.Suspended:
		return fmt.Errorf("tenant %q is suspended: ask the cluster's operator to resume it", t.Name)
	}
	return nil
}

// PodSecurity returns the loosest level that the tenant's namespaces may enforce.
func (t *Tenant) PodSecurity() v1alpha1.PodSecurityLevel {
	return cmp.Or(t.Spec.PodSecurity, v1alpha1.Baseline)
}

// NamespaceLabels returns the labels of a new namespace of the tenant's.
func (t *Tenant) NamespaceLabels() map[string]string {
	level := string(t.PodSecurity())
	return map[string]string{
		v1alpha1.TenantKey: t.Name, v1alpha1.PodSecurityEnforceLabel: level, v1alpha1.PodSecurityWarnLabel: level,
	}
}

// NamespaceAdvice tells a member how its namespaces are named and found.
func (t *Tenant) NamespaceAdvice() string {
	return fmt.Sprintf(`its namespaces are named "%s-..."; list them with kubectl get ns -l %s=%[1]s`, t.Name,
		v1alpha1.TenantKey)
}

// Tenant returns the tenant of that name, or nil.
func (s *Snapshot) Tenant(name string) *Tenant { return s.tenants.Get(name) }

// DefaultTenant returns the tenant of callers that have no other, or nil.
func (s *Snapshot) DefaultTenant() *Tenant { return s.Tenant(s.options.DefaultTenant) }

// Tenants yields all tenants in no fixed order.
func (s *Snapshot) Tenants() iter.Seq[*Tenant] { return s.tenants.Values() }

// Claimants yields the tenants that list an identity. More than one is a mistake.
func (s *Snapshot) Claimants(identity v1alpha1.Identity) iter.Seq[*Tenant] {
	return s.claimants.Get(identity).Values()
}

// TenantOf returns the one tenant that lists an identity, or nil. An identity
// that two tenants list, or a broken one, is nobody's.
func (s *Snapshot) TenantOf(identity v1alpha1.Identity) *Tenant {
	if claimants := s.claimants.Get(identity); claimants.Len() == 1 {
		for tenant := range claimants.Values() {
			if tenant.Broken == nil {
				return tenant
			}
		}
	}
	return nil
}

// Contested returns the index of the first of a tenant's identities that
// another tenant lists too, and that other tenant; or nil.
func (s *Snapshot) Contested(tenant string, identities []v1alpha1.Identity) (int, *Tenant) {
	for i, identity := range identities {
		for claimant := range s.Claimants(identity) {
			if claimant.Name != tenant {
				return i, claimant
			}
		}
	}
	return 0, nil
}

// PrefixHolder returns the tenant that may create a namespace of this name, or nil.
func (s *Snapshot) PrefixHolder(namespace string) *Tenant { return s.Tenant(s.PrefixOf(namespace)) }

// PrefixOf returns the longest tenant name that a namespace's name equals, or starts with before a '-'; or "".
// A missing Tenant keeps its prefix for as long as a namespace has its label.
func (s *Snapshot) PrefixOf(namespace string) string {
	if s.reserved(namespace) || strings.HasPrefix(namespace, v1alpha1.HomePrefix) {
		return ""
	}
	for end := len(namespace); end > 0; end = strings.LastIndexByte(namespace[:end], '-') {
		name := namespace[:end]
		known := s.Tenant(name) != nil || s.missingTenants.Get(name)
		if known && name != v1alpha1.SystemTenant && v1alpha1.ValidateTenantName(name) == nil {
			return name
		}
	}
	return ""
}

// IsStopped reports whether the tenant may have no new pods. One that is being deleted still may.
func (t *Tenant) IsStopped() bool { return t.Spec.Suspended || t.Broken != nil || t.stranded }

func (s *Snapshot) setTenant(tenant *Tenant) {
	defer s.restrand(tenant.Name)
	tenant.stranded = s.isStranded(tenant)
	s.unindexTenant(tenant.Name)
	s.tenants = s.tenants.With(tenant.Name, tenant)
	for _, identity := range tenant.Spec.Identities {
		s.claimants = s.claimants.With(identity, tenant.Name, tenant)
	}
	if creator := tenant.Spec.Creator; creator != nil {
		s.created, s.spawned = s.created.With(*creator, tenant.Name, tenant),
			s.spawned.With(creator.Tenant, tenant.Name, tenant)
	}
	for _, owner := range tenant.owners {
		s.owned = s.owned.With(owner, tenant.Name, tenant)
	}
	if tenant.Spec.Ceiling != "" {
		s.ceilings = s.ceilings.With(tenant.Spec.Ceiling, tenant.Name, tenant)
	}
	s.recheckSpace(tenant.Name)
	s.recheckHome(tenant.Name)
}

// removeTenant leaves an empty tenant in place of the two that always exist.
func (s *Snapshot) removeTenant(name string) {
	if name != "" && (name == v1alpha1.SystemTenant || name == s.options.DefaultTenant) {
		s.setTenant(&Tenant{Name: name})
		return
	}
	s.unindexTenant(name)
	s.tenants = s.tenants.Without(name)
	s.restrand(name)
	s.recheckSpace(name)
	s.recheckHome(name)
}

// recheckSpace follows a change to a Tenant, or to the set of namespaces that have its label.
func (s *Snapshot) recheckSpace(name string) {
	if name != "" && s.Tenant(name) == nil && s.labelled.Get(name).Len() > 0 {
		s.missingTenants = s.missingTenants.With(name, true)
	} else {
		s.missingTenants = s.missingTenants.Without(name)
	}
}

// CappedBy yields the tenants whose ceiling is a ClusterRole.
func (s *Snapshot) CappedBy(role string) iter.Seq[*Tenant] { return s.ceilings.Get(role).Values() }

func (s *Snapshot) unindexTenant(name string) {
	old := s.Tenant(name)
	if old == nil {
		return
	}
	for _, identity := range old.Spec.Identities {
		s.claimants = s.claimants.Without(identity, name)
	}
	if creator := old.Spec.Creator; creator != nil {
		s.created, s.spawned = s.created.Without(*creator, name), s.spawned.Without(creator.Tenant, name)
	}
	for _, owner := range old.owners {
		s.owned = s.owned.Without(owner, name)
	}
	s.ceilings = s.ceilings.Without(old.Spec.Ceiling, name)
}
