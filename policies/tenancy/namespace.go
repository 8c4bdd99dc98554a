package tenancy

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Namespace is a namespace as reviews see it.
type Namespace struct {
	Name string
	// Space is the name of the tenant that owns it, which need not exist. It
	// is empty if the namespace is broken, unless the cluster depends on it.
	Space string
	// Broken says why the Namespace object cannot be used.
	Broken error

	Labels, Annotations map[string]string
	// KeystoneProject is the id of the project whose roles hold here, if any.
	KeystoneProject string
	Created         metav1.Time
	Terminating     bool

	owners subjects
	// labelsUnknown is set if the Namespace is defined twice, with different labels.
	labelsUnknown bool
}

// IsHome reports whether the namespace is the home of a tenant other than the system.
func (n *Namespace) IsHome() bool { return n.Name == v1alpha1.HomePrefix+n.Space && !n.IsSystem() }

// IsSystem reports whether the namespace lies in the system space.
func (n *Namespace) IsSystem() bool { return n.Space == v1alpha1.SystemTenant }

// Namespace returns the namespace of that name, or nil.
func (s *Snapshot) Namespace(name string) *Namespace { return s.namespaces.Get(name) }

// Namespaces yields all namespaces in no fixed order.
func (s *Snapshot) Namespaces() iter.Seq[*Namespace] { return s.namespaces.Values() }

// NamespacesOf yields the namespaces of one space in no fixed order.
func (s *Snapshot) NamespacesOf(space string) iter.Seq[*Namespace] {
	return func(yield func(*Namespace) bool) {
		s.labelled.Get(space).Each(func(name string) bool { return yield(s.Namespace(name)) })
	}
}

// home returns the home of a tenant other than the system, if it has one.
func (s *Snapshot) home(tenant *Tenant) *Namespace {
	if tenant == nil {
		return nil
	}
	if home := s.Namespace(v1alpha1.Home(tenant.Name)); home != nil && home.IsHome() {
		return home
	}
	return nil
}

// reserved reports whether a namespace, existing or not, can never be a tenant's.
func (s *Snapshot) reserved(namespace string) bool {
	return namespace == metav1.NamespaceDefault || namespace == v1alpha1.SystemHome ||
		strings.HasPrefix(namespace, "kube-") || slices.Contains(s.options.ExemptNamespaces, namespace)
}

// CheckLabel says why a namespace of that name cannot belong to that tenant, or returns nil.
func (s *Snapshot) CheckLabel(namespace, tenant string) error {
	switch homeOf, isHome := strings.CutPrefix(namespace, v1alpha1.HomePrefix); {
	case s.reserved(namespace):
		return errors.New("default, kube-*, tenantgate-system and exempt namespaces are never a tenant's")
	case tenant == v1alpha1.SystemTenant:
		return errors.New("the system's namespaces have no label")
	case isHome && homeOf != tenant:
		return errors.New("tenant-<name> can only be the home of the tenant of that name")
	}
	return v1alpha1.ValidateTenantName(tenant)
}

// newNamespace validates the tenant label again, because administrators' writes are not sent to admission.
func (s *Snapshot) newNamespace(object *corev1.Namespace) *Namespace {
	namespace := &Namespace{
		Name:            object.Name,
		Space:           v1alpha1.SystemTenant,
		Labels:          object.Labels,
		Annotations:     object.Annotations,
		Created:         object.CreationTimestamp,
		Terminating:     object.DeletionTimestamp != nil,
		KeystoneProject: object.Annotations[v1alpha1.KeystoneProjectAnnotation],
	}
	label, labelled := object.Labels[v1alpha1.TenantKey]
	if !labelled {
		return s.unlabelled(namespace)
	}
	if err := s.CheckLabel(object.Name, label); err != nil {
		return s.brokenNamespace(fmt.Errorf("its label %s must be changed or removed: %w", v1alpha1.TenantKey, err),
			object)
	}
	namespace.Space = label
	if owners, err := v1alpha1.ParseOwners(object.Annotations[v1alpha1.OwnersAnnotation]); err == nil {
		namespace.owners = newSubjects(label, owners)
	}
	return namespace
}

var errHomeUnlabelled = errors.New("it has the name of a tenant's home, but not the label " + v1alpha1.TenantKey +
	`: put the label back with "kubectl label"; deleting the namespace would also delete the tenant's policies`)

// unlabelled gives a namespace to the system, unless it is named as a tenant's home.
// The service accounts of a home that has lost its label would otherwise become system callers.
func (s *Snapshot) unlabelled(namespace *Namespace) *Namespace {
	namespace.Space, namespace.Broken = v1alpha1.SystemTenant, nil
	if s.Tenant(Author(namespace.Name)) != nil && !s.reserved(namespace.Name) {
		namespace.Space, namespace.Broken = "", errHomeUnlabelled
	}
	return namespace
}

// recheckHome updates an unlabelled home after its Tenant is added or removed.
func (s *Snapshot) recheckHome(tenant string) {
	home := s.Namespace(v1alpha1.HomePrefix + tenant)
	if home != nil && (home.IsSystem() && home.Broken == nil || errors.Is(home.Broken, errHomeUnlabelled)) {
		s.setNamespace(s.unlabelled(new(*home)))
	}
}

// brokenNamespace belongs to no tenant. It stays in the snapshot, because the tenant that has its prefix would
// otherwise get access to it.
func (s *Snapshot) brokenNamespace(cause error, definitions ...*corev1.Namespace) *Namespace {
	first := definitions[0]
	namespace := &Namespace{
		Name: first.Name, Broken: cause, Labels: first.Labels, Annotations: first.Annotations,
		labelsUnknown: disagreeOnLabels(definitions),
	}
	labelled := slices.ContainsFunc(definitions, func(definition *corev1.Namespace) bool {
		return metav1.HasLabel(definition.ObjectMeta, v1alpha1.TenantKey)
	})
	// Every tenant depends on the service accounts of these two, so not even a stray label takes them from the system.
	vital := first.Name == metav1.NamespaceSystem || first.Name == v1alpha1.SystemHome
	if vital || s.reserved(first.Name) && !labelled {
		namespace.Space = v1alpha1.SystemTenant
	}
	return namespace
}

func (s *Snapshot) setNamespace(namespace *Namespace) {
	// Most changes leave the indexes as they are.
	if old := s.Namespace(namespace.Name); old == nil || old.Space != namespace.Space ||
		!slices.Equal(old.owners, namespace.owners) {
		s.removeNamespace(namespace.Name)
		s.indexNamespace(namespace)
	}
	s.rename(s.Namespace(namespace.Name), namespace)
	s.namespaces = s.namespaces.With(namespace.Name, namespace)
}

func (s *Snapshot) indexNamespace(namespace *Namespace) {
	s.labelled = s.labelled.With(namespace.Space, namespace.Name, namespace.Name)
	s.recheckSpace(namespace.Space)
	for _, owner := range namespace.owners {
		if owner.tenant != namespace.Space {
			s.namespacesByForeignOwner = s.namespacesByForeignOwner.With(owner.tenant, namespace.Name, namespace.Name)
		}
	}
}

func (s *Snapshot) removeNamespace(name string) {
	if old := s.Namespace(name); old != nil {
		s.rename(old, nil)
		s.namespaces = s.namespaces.Without(name)
		s.labelled = s.labelled.Without(old.Space, name)
		s.recheckSpace(old.Space)
		for _, owner := range old.owners {
			s.namespacesByForeignOwner = s.namespacesByForeignOwner.Without(owner.tenant, name)
		}
	}
}
