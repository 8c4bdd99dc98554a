package tenancy

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Tenant is a tenant as reviews see it.
type Tenant struct {
	Name string
	// Spec is the spec in force. The settings of the tenant's class are merged into it, so no reader can miss them.
	Spec     v1alpha1.TenantSpec
	Deleting bool
	Created  metav1.Time
	// Pending is set for a self-service tenant until the controller finds that it is within its creator's limit.
	Pending bool
	// Broken says why the Tenant object cannot be used. Its Spec then has only what brokenTenant keeps.
	Broken error

	// object is nil for a broken tenant, and for one that exists without an object.
	object     *tenantObject
	classFault error
	// peopleInactive is set for a team if the tenant that its people sign in to is inactive or missing.
	peopleInactive bool
	labels         labels.Set
	// labelsUnknown is set if the Tenant is defined twice, with different labels.
	labelsUnknown bool
	owners        subjects
}

// tenantObject is what is needed of a Tenant object besides the spec in force. The rest is mostly its status.
type tenantObject struct {
	generation int64
	// isInCluster is not set for a file's Tenant, which has no uid and no status.
	isInCluster   bool
	linkedTenants []string
	lastCeiling   string
	// settings are the Tenant's own, before its class is merged in. They are nil if it has no class.
	settings *v1alpha1.Settings
}

func newTenantObject(object *v1alpha1.Tenant) *tenantObject {
	kept := &tenantObject{
		generation: object.Generation, isInCluster: object.UID != "", linkedTenants: object.Status.LinkedTenants,
	}
	if last := object.Status.Settings; last != nil {
		kept.lastCeiling = last.Ceiling
	}
	if object.Spec.Class != "" {
		kept.settings = new(object.Spec.Settings())
	}
	return kept
}

func (s *Snapshot) newTenant(object *v1alpha1.Tenant) *Tenant {
	if errs := append(object.Validate(), (&Snapshot{}).CheckObjects(object.Spec.Objects)...); len(errs) > 0 {
		return brokenTenant(errs.ToAggregate(), object)
	}
	tenant := Tenant{
		object:   newTenantObject(object),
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
	if from := tenant.MembersFrom(); from != "" {
		tenant.owners = append(tenant.owners, newSubjects(from, object.Spec.Owners)...)
	}
	return s.withClass(tenant)
}

// brokenTenant keeps four things. Without its name, a tenant with a shorter name would get its namespace prefix.
// Without its identities, another tenant that lists one of them would get it. Without its creator, it would not count
// against the creator's limit. Without its class, the class could be deleted.
func brokenTenant(cause error, definitions ...*v1alpha1.Tenant) *Tenant {
	first := definitions[0]
	tenant := &Tenant{
		Name: first.Name, Broken: cause, labels: first.Labels, labelsUnknown: disagreeOnLabels(definitions),
	}
	for _, definition := range definitions {
		tenant.Spec.Creator = cmp.Or(tenant.Spec.Creator, definition.Spec.Creator)
		tenant.Spec.Class = cmp.Or(tenant.Spec.Class, definition.Spec.Class)
		for _, identity := range definition.Spec.Identities {
			if !slices.Contains(tenant.Spec.Identities, identity) {
				tenant.Spec.Identities = append(tenant.Spec.Identities, identity)
			}
		}
	}
	return tenant
}

// Generation returns the generation of the Tenant object. A broken tenant, or one without an object, has none.
func (t *Tenant) Generation() (_ int64, known bool) {
	if t.object == nil {
		return 0, false
	}
	return t.object.generation, true
}

// IsSystem reports whether t is the system tenant. A nil Tenant is not.
func (t *Tenant) IsSystem() bool { return t != nil && t.Name == v1alpha1.SystemTenant }

// Inactive returns a refusal if none of the tenant's requests are served. The system tenant is always active.
func (t *Tenant) Inactive() error {
	switch {
	case t.IsSystem():
		return nil
	case t.Broken != nil:
		return refusal.TenantBroken.With(t.Name)
	case t.Deleting:
		return refusal.TenantDeleting.With(t.Name)
	case t.peopleInactive && t.Spec.Creator == nil:
		return refusal.MembersSuspended.With(t.Name)
	case t.peopleInactive:
		return refusal.CreatorSuspended.With(t.Name)
	case t.Pending:
		return refusal.TenantNotReady.With(t.Name)
	case t.Spec.Suspended:
		return refusal.TenantSuspended.With(t.Name)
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

// TenantOf returns the tenant that lists an identity. It returns nil if there is none, if there are several, or if that
// tenant is broken.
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

// Contested finds the first of a tenant's identities that another tenant lists too. It returns the identity's index
// and the other tenant, which is nil if there is no such identity.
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

// IsStopped reports whether new pods are refused in the tenant. A tenant that is being deleted can still get pods.
func (t *Tenant) IsStopped() bool { return t.Spec.Suspended || t.Broken != nil || t.peopleInactive }
