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
	// Local is set if the scope annotation limits a binding in a home namespace to that namespace.
	Local bool
	// Copied is set for a copy that tenantgate made of a binding elsewhere.
	Copied bool

	broken   bool
	subjects []Subject
}

// Subject is a user or a group.
type Subject struct {
	Name    string
	IsGroup bool
}

// maxFew is the largest number of subjects for which scanning a list is faster than using an index.
const maxFew = 16

// bindings holds the bindings of one namespace. Most namespaces have few subjects, which are kept in a list. A
// namespace with more than maxFew subjects gets an index instead.
type bindings struct {
	few []boundSubject

	byName    persistent.Boxed[string, *Binding]
	bySubject persistent.Sorted[ordered, []*Binding]
	// members is the number of subjects in bySubject that count as members.
	members int
	version *version
}

type boundSubject struct {
	Subject
	binding *Binding
}

func (b bindings) isIndexed() bool { return b.byName.Len() > 0 }

func (b bindings) with(binding *Binding) bindings {
	b = b.without(binding.Name)
	if len(binding.subjects) == 0 {
		return b
	}
	if !b.isIndexed() && len(b.few)+len(binding.subjects) <= maxFew {
		b.few = slices.Grow(slices.Clip(b.few), len(binding.subjects))
		for _, subject := range binding.subjects {
			b.few = append(b.few, boundSubject{subject, binding})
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
		list := b.bySubject.Get(ordered(subject))
		if len(list) == 0 || list[len(list)-1] != binding {
			b.setBindingsOf(subject, slices.Concat(list, []*Binding{binding}))
		}
	}
}

func (b *bindings) setBindingsOf(subject Subject, list []*Binding) {
	if anyMakesMembers(b.bySubject.Get(ordered(subject))) {
		b.members--
	}
	if anyMakesMembers(list) {
		b.members++
	}
	if len(list) == 0 {
		b.bySubject = b.bySubject.Without(ordered(subject))
	} else {
		b.bySubject = b.bySubject.With(ordered(subject), list)
	}
}

func (b bindings) without(name string) bindings {
	b.few = slices.DeleteFunc(slices.Clone(b.few), func(named boundSubject) bool { return named.binding.Name == name })
	if binding := b.byName.Get(name); binding != nil {
		isRemoved := func(other *Binding) bool { return other == binding }
		for _, subject := range binding.subjects {
			b.setBindingsOf(subject, slices.DeleteFunc(slices.Clone(b.bySubject.Get(ordered(subject))), isRemoved))
		}
		b.byName, b.version = b.byName.Without(name), new(version)
	}
	return b
}

func (b bindings) all(yield func(boundSubject) bool) {
	for _, named := range b.few {
		if !yield(named) {
			return
		}
	}
	for binding := range b.byName.Values() {
		for _, subject := range binding.subjects {
			if !yield(boundSubject{subject, binding}) {
				return
			}
		}
	}
}

// forUser yields the bindings that name the user or one of its groups. It stops when yield returns false.
func (b bindings) forUser(who user.Info, yield func(*Binding) bool) {
	name, groups := who.GetName(), who.GetGroups()
	for _, named := range b.few {
		namesUser := named.IsGroup && slices.Contains(groups, named.Name) || !named.IsGroup && named.Name == name
		if namesUser && !yield(named.binding) {
			return
		}
	}
	// Index -1 stands for the user's own name.
	for i := -1; b.isIndexed() && i < len(groups); i++ {
		subject := Subject{Name: name}
		if i >= 0 {
			subject = Subject{groups[i], true}
		}
		for _, binding := range b.bySubject.Get(ordered(subject)) {
			if !yield(binding) {
				return
			}
		}
	}
}
