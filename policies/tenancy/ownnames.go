package tenancy

import (
	"cmp"
	"iter"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// ownName is what a tenant calls one of its namespaces.
type ownName struct{ tenant, name string }

// OwnName returns the name that the namespace asks for in its tenant's space. NamespaceCalled says whether it has it.
func (n *Namespace) OwnName() string {
	if n.hasChosenName() {
		return n.Labels[v1alpha1.NameLabel]
	}
	return n.nameWithoutLabel()
}

// hasChosenName is false without the tenant's prefix. Such a namespace was moved, and another tenant named it.
func (n *Namespace) hasChosenName() bool {
	name := n.Labels[v1alpha1.NameLabel]
	return name != "" && strings.HasPrefix(n.Name, n.Space+"-") && !n.IsHome() &&
		len(validation.IsDNS1123Label(name)) == 0
}

// outranks decides between two namespaces that ask for one name. Neither a new namespace nor an adopted one takes the
// name from one that the tenant has created under it.
func (n *Namespace) outranks(other *Namespace) bool {
	if n.hasChosenName() != other.hasChosenName() {
		return n.hasChosenName()
	}
	return cmp.Or(n.Created.Compare(other.Created.Time), cmp.Compare(n.Name, other.Name)) < 0
}

// nameWithoutLabel returns the real name without the tenant's prefix, or whole if it has none.
func (n *Namespace) nameWithoutLabel() string {
	if rest, ok := strings.CutPrefix(n.Name, n.Space); ok && len(rest) > 1 && rest[0] == '-' && rest[1] != '-' {
		return rest[1:]
	}
	return n.Name
}

// NamespaceCalled returns the namespace that has a name in a tenant's space, or nil.
func (s *Snapshot) NamespaceCalled(tenant, name string) (found *Namespace) {
	consider := func(realName string) bool {
		n := s.Namespace(realName)
		if n != nil && n.Space == tenant && n.OwnName() == name && (found == nil || n.outranks(found)) {
			found = n
		}
		return true
	}
	consider(tenant + "-" + name)
	consider(name)
	s.renamed.Get(ownName{tenant, name}).Each(consider)
	return found
}

// rename keeps the index of the namespaces whose own name cannot be told from the real one. Either side may be nil.
func (s *Snapshot) rename(before, after *Namespace) {
	if before != nil && before.OwnName() != before.nameWithoutLabel() {
		s.renamed = s.renamed.Without(ownName{before.Space, before.OwnName()}, before.Name)
	}
	if after != nil && after.OwnName() != after.nameWithoutLabel() {
		s.renamed = s.renamed.With(ownName{after.Space, after.OwnName()}, after.Name, after.Name)
	}
}

// ChosenName returns the name that an organization's creator gave it, or "". Such a name is not unique.
func (t *Tenant) ChosenName() string { return t.labels[v1alpha1.NameLabel] }

// TenantsCalled yields the tenants that have a ChosenName, in no fixed order.
func (s *Snapshot) TenantsCalled(name string) iter.Seq[*Tenant] { return s.chosen.Get(name).Values() }
