package rbac

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"weak"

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

func compareSubjects(a, b Subject) int { return ordered(a).Compare(ordered(b)) }

func sortDistinct(subjects []Subject) []Subject {
	slices.SortFunc(subjects, compareSubjects)
	return slices.Compact(subjects)
}

func (b *Binding) makesMembers() bool { return !b.Copied && !b.broken }

func anyMakesMembers(list []*Binding) bool { return slices.ContainsFunc(list, (*Binding).makesMembers) }

// Members yields the subjects of one namespace's bindings, sorted and without duplicates. It leaves out broken
// bindings, and the copies that tenantgate made.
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
			if anyMakesMembers(list) && !yield(Subject(subject)) {
				return
			}
		}
	}
}

// FirstMembers returns up to limit Members of the namespaces taken together, in order. Its cost does not depend on the
// number of members.
func (x Index) FirstMembers(namespaces []string, limit int) (first []Subject) {
	for _, namespace := range namespaces {
		kept := len(first)
		for subject := range x.Members(namespace) {
			if len(first)-kept == limit || kept == limit && compareSubjects(subject, first[kept-1]) >= 0 {
				break
			}
			first = append(first, subject)
		}
		if len(first) > kept {
			first = sortDistinct(first)
			first = first[:min(len(first), limit)]
		}
	}
	return first
}

// tally caches the last count of the members of several namespaces. All watches of a tenant ask for the same count.
type tally struct {
	of    []weak.Pointer[version]
	count int
}

// version identifies one state of a namespace's indexed bindings. Each change allocates a new version.
type version struct{ tally atomic.Pointer[tally] }

// CountMembers returns the number of distinct Members of some namespaces.
func (x Index) CountMembers(namespaces []string) int {
	var indexed []bindings
	few := map[Subject]bool{}
	for _, namespace := range slices.Sorted(slices.Values(namespaces)) {
		if b := x.bindings.Get(namespace); b.isIndexed() {
			indexed = append(indexed, b)
			continue
		}
		for subject := range x.Members(namespace) {
			few[subject] = true
		}
	}
	maps.DeleteFunc(few, func(subject Subject, _ bool) bool {
		return slices.ContainsFunc(indexed, func(b bindings) bool { return b.hasMember(subject) })
	})
	return len(few) + countIndexed(indexed)
}

func (b bindings) hasMember(subject Subject) bool {
	return anyMakesMembers(b.bySubject.Get(ordered(subject)))
}

// countIndexed counts the distinct members of indexed namespaces, and caches the result until one of them changes.
// It does not scan the members of the largest namespace.
func countIndexed(all []bindings) int {
	if len(all) == 0 {
		return 0
	}
	largest := slices.MaxFunc(all, func(a, b bindings) int { return cmp.Compare(a.members, b.members) })
	if len(all) == 1 {
		return largest.members
	}
	next := &tally{}
	for _, b := range all {
		next.of = append(next.of, weak.Make(b.version))
	}
	if last := largest.version.tally.Load(); last != nil && slices.Equal(last.of, next.of) {
		return last.count
	}
	others := map[ordered]struct{}{}
	for _, b := range all {
		if b.version == largest.version {
			continue
		}
		for subject, list := range b.bySubject.All() {
			if anyMakesMembers(list) && !largest.hasMember(Subject(subject)) {
				others[subject] = struct{}{}
			}
		}
	}
	next.count = largest.members + len(others)
	largest.version.tally.Store(next)
	return next.count
}
