package rbac

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
)

// ordered sorts subjects for people to read: users, then service accounts, then groups.
type ordered Subject

func (s ordered) Compare(other ordered) int {
	if order := cmp.Compare(s.rank(), other.rank()); order != 0 {
		return order
	}
	return strings.Compare(s.Name, other.Name)
}

func (s ordered) rank() int {
	switch {
	case s.IsGroup:
		return 2
	case strings.HasPrefix(s.Name, serviceaccount.ServiceAccountUsernamePrefix):
		return 1
	}
	return 0
}

func sortDistinct(subjects []Subject) []Subject {
	slices.SortFunc(subjects, func(a, b Subject) int { return ordered(a).Compare(ordered(b)) })
	return slices.Compact(subjects)
}

func (b *Binding) makesMembers() bool { return !b.Copied && !b.broken }

func makeMembers(list []*Binding) bool { return slices.ContainsFunc(list, (*Binding).makesMembers) }

// Members yields whom the bindings of one namespace name, each once and in order.
// It leaves out the bindings that we copied there.
func (x Index) Members(namespace string) iter.Seq[Subject] {
	return func(yield func(Subject) bool) {
		b := x.bindings.Get(namespace)
		var few []Subject
		for _, named := range b.few {
			if named.binding.makesMembers() {
				few = append(few, named.Subject)
			}
		}
		for _, subject := range sortDistinct(few) {
			if !yield(subject) {
				return
			}
		}
		for subject, list := range b.bySubject.All() {
			if makeMembers(list) && !yield(Subject(subject)) {
				return
			}
		}
	}
}

// FirstMembers returns the first Members of some namespaces together. Its cost does not depend on how many there are.
func (x Index) FirstMembers(namespaces []string, limit int) (first []Subject) {
	for _, namespace := range namespaces {
		end := len(first) + limit
		for subject := range x.Members(namespace) {
			if len(first) == end {
				break
			}
			first = append(first, subject)
		}
	}
	first = sortDistinct(first)
	return first[:min(len(first), limit)]
}

// CountMembers returns the number of distinct Members of some namespaces. It does not visit those of the largest.
func (x Index) CountMembers(namespaces []string) int {
	var largest bindings
	var largestName string
	for _, namespace := range namespaces {
		if b := x.bindings.Get(namespace); b.members > largest.members {
			largest, largestName = b, namespace
		}
	}
	others := map[Subject]struct{}{}
	for _, namespace := range namespaces {
		if namespace == largestName && largest.members > 0 {
			continue
		}
		for subject := range x.Members(namespace) {
			if !makeMembers(largest.bySubject.Get(ordered(subject))) {
				others[subject] = struct{}{}
			}
		}
	}
	return largest.members + len(others)
}
