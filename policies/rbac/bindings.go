package rbac

import (
	"slices"

	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Binding is a RoleBinding or a ClusterRoleBinding.
type Binding struct {
	Namespace, Name string
	// RoleKind and RoleName say what it binds.
	RoleKind, RoleName string
	// Local is set by the annotation that keeps a home's binding in the home.
	Local bool
	// Copied is set for one that we keep in many namespaces.
	Copied bool

	broken   bool
	subjects []Subject
}

// Subject is a user or a group.
type Subject struct {
	Name    string
	IsGroup bool
}

// maxFew is how many subjects are quicker to compare than to look up.
const maxFew = 16

// bindings are those of one namespace. Most have few subjects, in a list; the rest have an index.
type bindings struct {
	few []naming

	byName    persistent.Map[string, *Binding]
	bySubject persistent.Sorted[ordered, []*Binding]
	// members counts those in bySubject.
	members int
	version *version
}

type naming struct {
	Subject
	binding *Binding
}

func (b bindings) isIndexed() bool { return b.byName.Len() > 0 }

func (b bindings) with(binding *Binding) bindings {
	if b = b.without(binding.Name); len(binding.subjects) == 0 {
		return b
	}
	if !b.isIndexed() && len(b.few)+len(binding.subjects) <= maxFew {
		b.few = slices.Grow(slices.Clip(b.few), len(binding.subjects))
		for _, subject := range binding.subjects {
			b.few = append(b.few, naming{subject, binding})
		}
		return b
	}
	for _, named := range b.few {
		b.index(named.binding)
	}
	b.index(binding)
	b.few = nil
	return b
}

func (b *bindings) index(binding *Binding) {
	if b.byName.Get(binding.Name) == binding {
		return
	}
	b.byName, b.version = b.byName.With(binding.Name, binding), new(version)
	for _, subject := range binding.subjects {
		// A binding may name one subject twice.
		if list := b.bySubject.Get(ordered(subject)); len(list) == 0 || list[len(list)-1] != binding {
			b.setNaming(subject, slices.Concat(list, []*Binding{binding}))
		}
	}
}

func (b *bindings) setNaming(subject Subject, list []*Binding) {
	if makeMembers(b.bySubject.Get(ordered(subject))) {
		b.members--
	}
	if makeMembers(list) {
		b.members++
	}
	if len(list) == 0 {
		b.bySubject = b.bySubject.Without(ordered(subject))
	} else {
		b.bySubject = b.bySubject.With(ordered(subject), list)
	}
}

func (b bindings) without(name string) bindings {
	b.few = slices.DeleteFunc(slices.Clone(b.few), func(named naming) bool { return named.binding.Name == name })
	if binding := b.byName.Get(name); binding != nil {
		for _, subject := range binding.subjects {
			b.setNaming(
				subject, slices.DeleteFunc(slices.Clone(b.bySubject.Get(ordered(subject))), func(other *Binding) bool {
					return other == binding
				}))
		}
		b.byName, b.version = b.byName.Without(name), new(version)
	}
	return b
}

func (b bindings) all(yield func(naming) bool) {
	for _, named := range b.few {
		if !yield(named) {
			return
		}
	}
	for binding := range b.byName.Values() {
		for _, subject := range binding.subjects {
			if !yield(naming{subject, binding}) {
				return
			}
		}
	}
}

// naming yields the bindings that name the user, and returns false as soon as yield does.
func (b bindings) naming(who user.Info, yield func(*Binding) bool) bool {
	name, groups := who.GetName(), who.GetGroups()
	for _, named := range b.few {
		if (named.IsGroup && slices.Contains(groups, named.Name) || !named.IsGroup && named.Name == name) &&
			!yield(named.binding) {
			return false
		}
	}
	for i := -1; b.isIndexed() && i < len(groups); i++ {
		subject := Subject{Name: name}
		if i >= 0 {
			subject = Subject{groups[i], true}
		}
		for _, binding := range b.bySubject.Get(ordered(subject)) {
			if !yield(binding) {
				return false
			}
		}
	}
	return true
}
