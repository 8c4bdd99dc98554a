// Package tenancy decides which tenant a caller belongs to, which tenant owns a namespace, and which grants a caller
// holds there.
//
// A Snapshot is immutable, and answers without I/O. A Resolver answers the questions that may need the API server or
// Keystone, which it reaches through a Source.
package tenancy

import (
	"reflect"
	"time"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/internal/persistent"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// Options are the operator's settings that shape tenancy.
type Options struct {
	// DefaultTenant takes authenticated callers that have no other tenant. It
	// exists even without a Tenant object, and cannot be the system.
	DefaultTenant string
	// SystemUsers and SystemGroups are system callers besides Kubernetes' own.
	SystemUsers, SystemGroups []string
	// ExemptNamespaces are never a tenant's.
	ExemptNamespaces []string
	// DefaultQuota and DefaultRequests are for a Tenant that has none.
	DefaultQuota, DefaultRequests corev1.ResourceList
	// Tenants may write the resources of PublishedGroups, or with PublishAll of
	// any group, whether or not a CRD is annotated.
	PublishedGroups []string
	PublishAll      bool

	// Managed is set if the API server does not ask tenantgate to authorize. Service accounts then get all that the
	// cluster's RBAC gives them.
	Managed bool

	// SelfService is how many Tenants each user may create. Zero turns self-service off.
	SelfService int
	// SelfServicePrefix starts the name of each self-service Tenant, so that users cannot take the operator's names.
	SelfServicePrefix string
	// SelfServiceClass is the class of each self-service Tenant. If it is empty, they get the default class.
	SelfServiceClass string

	// PolicyFailed, if set, is called for each failure of the system's Rego, whether or not the policy is enforced.
	PolicyFailed func(error)
	// Now, if set, is the clock that Rego sees.
	Now func() time.Time
}

// Snapshot is all policy at one moment. It never changes, so requests read it
// without locks; With and Without return a new one that shares the rest.
// Objects given to it must not be changed afterwards.
type Snapshot struct {
	options          *Options
	admissionActive  bool
	evictionsUnseen  bool
	ownObjectsUnseen bool

	tenants                  persistent.Map[string, *Tenant]
	claimants                persistent.Multi[v1alpha1.Identity, *Tenant]
	owned                    persistent.Multi[subject, *Tenant]
	created                  persistent.Multi[v1alpha1.Creator, *Tenant]
	teams                    persistent.Multi[string, *Tenant]
	naming                   persistent.Multi[string, *Tenant]
	chosen                   persistent.Multi[string, *Tenant]
	classes                  persistent.Map[string, *Class]
	classed                  persistent.Multi[string, *Tenant]
	ceilings                 persistent.Multi[string, *Tenant]
	namespacesByForeignOwner persistent.Multi[string, string]
	templates                persistent.Multi[string, *Template]
	published                persistent.Map[string, *Publication]
	homeSources              persistent.Multi[string, *HomeSource]
	namespaces               persistent.Map[string, *Namespace]
	labelled                 persistent.Multi[string, string]
	renamed                  persistent.Multi[ownName, string]
	stored                   persistent.Multi[reflect.Type, metav1.Object]
	rbac                     rbac.Index
	scopes                   persistent.Map[string, *scope]
	runtimes                 persistent.Map[string, *nodev1.Scheduling]
	defaultPriorities        persistent.Map[string, bool]
	defaultStorage           clusterDefaults
	defaultIngress           clusterDefaults
	deviceClasses            persistent.Map[string, []corev1.ResourceName]
	access                   accessIndex
	rego                     rego.Index
	inventory                rego.Inventory
	crds                     persistent.Map[string, *customResource]
	ownCRDs                  persistent.Multi[string, schema.GroupResource]

	faults persistent.Map[Object, error]
	// missingTenants has the names that are on a namespace's label and on no Tenant.
	missingTenants persistent.Map[string, bool]
	// unknownSelectors has the kinds that select namespaces by label and cannot be read now.
	unknownSelectors persistent.Map[string, bool]
}

// New returns a snapshot that has only the system and the default tenant.
func New(options Options) *Snapshot {
	if options.DefaultTenant == v1alpha1.SystemTenant {
		options.DefaultTenant = "" // having no tenant never means system
	}
	s := &Snapshot{options: &options}
	s.removeTenant(v1alpha1.SystemTenant)
	s.removeTenant(options.DefaultTenant)
	return s
}

// With adds or replaces an object of our kinds or RBAC's, a Namespace, a CRD, a RuntimeClass, a PriorityClass,
// a DeviceClass, a StorageClass, an IngressClass, an *abac.File, an *InventoryObject, a *Published or a *HomeSource.
// It ignores other kinds, and an object whose scope is not its kind's.
func (s *Snapshot) With(object metav1.Object) *Snapshot {
	if misplaced(object) {
		return s
	}
	next := *s
	next.forgetFault(object)
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		next.setTenant(s.newTenant(o))
	case *v1alpha1.TenantClass:
		next.setClass(o.Name, newClass(o))
	case *HomeSource:
		next.homeSources = s.homeSources.With(o.GetNamespace(), o.ID(), o)
	case *storagev1.StorageClass:
		next.defaultStorage = s.defaultStorage.with(o,
			"storageclass.kubernetes.io/is-default-class", "storageclass.beta.kubernetes.io/is-default-class")
	case *networkingv1.IngressClass:
		next.defaultIngress = s.defaultIngress.with(o, networkingv1.AnnotationIsDefaultIngressClass)
	case *corev1.Namespace:
		next.setNamespace(s.newNamespace(o))
	case *rbacv1.Role:
		next.rbac = s.rbac.WithRole(o.Namespace, o.Name, o.Rules)
	case *rbacv1.ClusterRole:
		next.rbac = s.rbac.WithRole("", o.Name, o.Rules)
		next.setScope(o)
	case *v1alpha1.AccessPolicy:
		next.access = s.access.withPolicy(o)
	case *v1alpha1.RegoPolicy:
		next.rego = s.rego.With(o, nil)
	case *v1alpha1.RoleTemplate:
		next.setTemplate(o)
	case *Published:
		next.setPublished(o)
	case *InventoryObject:
		next.inventory = s.inventory.With(rego.NewItem(o.Unstructured))
	case *abac.File:
		next.access = s.access.with(v1alpha1.SystemTenant, Object{Kind: ABACFileKind, Name: o.Name}, nil, o.Lines)
	case *apiextensionsv1.CustomResourceDefinition:
		next.setCRD(o.Name, newCustomResource(o))
	case *nodev1.RuntimeClass:
		next.runtimes = s.runtimes.With(o.Name, o.Scheduling)
	case *resourcev1.DeviceClass:
		next.setDeviceClass(o)
	case *schedulingv1.PriorityClass:
		next.defaultPriorities = s.defaultPriorities.With(o.Name, o.GlobalDefault)
	case *rbacv1.RoleBinding:
		next.rbac = s.rbac.WithBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	case *rbacv1.ClusterRoleBinding:
		next.rbac = s.rbac.WithBinding(&o.ObjectMeta, o.RoleRef, o.Subjects)
	case v1alpha1.Object:
		next.stored = s.stored.With(reflect.TypeOf(o), storedKey(o.GetNamespace(), o.GetName()), o)
	}
	return &next
}

// Without removes the object of that kind and name.
func (s *Snapshot) Without(object metav1.Object) *Snapshot {
	if misplaced(object) {
		return s
	}
	next := *s
	next.forgetFault(object)
	switch namespace, name := object.GetNamespace(), object.GetName(); o := object.(type) {
	case *v1alpha1.Tenant:
		next.removeTenant(name)
	case *v1alpha1.TenantClass:
		next.setClass(name, nil)
	case *HomeSource:
		next.homeSources = s.homeSources.Without(namespace, o.ID())
	case *storagev1.StorageClass:
		next.defaultStorage = s.defaultStorage.without(name)
	case *networkingv1.IngressClass:
		next.defaultIngress = s.defaultIngress.without(name)
	case *corev1.Namespace:
		next.removeNamespace(name)
	case *rbacv1.Role:
		next.rbac = s.rbac.WithoutRole(namespace, name)
	case *rbacv1.ClusterRole:
		next.rbac, next.scopes = s.rbac.WithoutRole("", name), s.scopes.Without(name)
	case *v1alpha1.AccessPolicy:
		next.access = s.access.without(Author(namespace), Object{AccessPolicyKind, namespace, name})
	case *v1alpha1.RegoPolicy:
		next.rego = s.rego.Without(namespace, name)
	case *v1alpha1.RoleTemplate:
		next.templates = s.templates.Without(namespace, name)
	case *Published:
		next.published = s.published.Without(o.ID())
	case *InventoryObject:
		next.inventory = s.inventory.Without(rego.NewItem(o.Unstructured))
	case *abac.File:
		next.access = s.access.without(v1alpha1.SystemTenant, Object{Kind: ABACFileKind, Name: name})
	case *apiextensionsv1.CustomResourceDefinition:
		next.removeCRD(name)
	case *nodev1.RuntimeClass:
		next.runtimes = s.runtimes.Without(name)
	case *resourcev1.DeviceClass:
		next.deviceClasses = s.deviceClasses.Without(name)
	case *schedulingv1.PriorityClass:
		next.defaultPriorities = s.defaultPriorities.Without(name)
	case *rbacv1.RoleBinding, *rbacv1.ClusterRoleBinding:
		next.rbac = s.rbac.WithoutBinding(namespace, name)
	case v1alpha1.Object:
		next.stored = s.stored.Without(reflect.TypeOf(o), storedKey(namespace, name))
	}
	return &next
}

// misplaced reports whether an object has a namespace although its kind is cluster-scoped, or the other way round.
// A Role without a namespace would otherwise count as a ClusterRole.
func misplaced(object metav1.Object) bool {
	switch o := object.(type) {
	case *rbacv1.Role, *rbacv1.RoleBinding, *Published, *HomeSource:
		return object.GetNamespace() == ""
	case v1alpha1.Object:
		return ourNamespacedKinds[reflect.TypeOf(o)] == (o.GetNamespace() == "")
	case *InventoryObject:
		return false
	}
	return object.GetNamespace() != ""
}

// WithAdmission records whether the API server sends us the admission reviews
// on which tenants' writes to namespaces and Tenants depend.
func (s *Snapshot) WithAdmission(active bool) *Snapshot {
	next := *s
	next.admissionActive = active
	return &next
}

// AdmissionActive reports what WithAdmission recorded; at first, false.
func (s *Snapshot) AdmissionActive() bool { return s.admissionActive }

// WithEvictionsUnseen records that the API server does not send evictions to admission. Older manifests do not ask it
// to.
func (s *Snapshot) WithEvictionsUnseen(unseen bool) *Snapshot {
	next := *s
	next.evictionsUnseen = unseen
	return &next
}

// EvictionsUnseen reports what WithEvictionsUnseen recorded; at first, false.
func (s *Snapshot) EvictionsUnseen() bool { return s.evictionsUnseen }

// Role returns the rules of a Role, or with no namespace a ClusterRole. They are nil only if it is missing or broken.
func (s *Snapshot) Role(namespace, name string) rbac.Rules { return s.rbac.Role(namespace, name) }
