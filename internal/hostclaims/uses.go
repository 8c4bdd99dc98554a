package hostclaims

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/benbjohnson/immutable"
)

// uses is an immutable set of hosts, each with its users. It finds the hosts that overlap a given one.
type uses[V any] struct {
	tree *immutable.SortedMap[useKey, use[V]]
}

// useKey has a host's labels in reverse order, so that all hosts below a domain are next to each other.
type useKey struct{ reversed, user string }

type use[V any] struct {
	host  string
	value V
}

type byUseKey struct{}

func (byUseKey) Compare(a, b useKey) int {
	return cmp.Or(strings.Compare(a.reversed, b.reversed), strings.Compare(a.user, b.user))
}

func newUses[V any]() uses[V] { return uses[V]{immutable.NewSortedMap[useKey, use[V]](byUseKey{})} }

func (u uses[V]) with(host, user string, value V) uses[V] {
	return uses[V]{u.tree.Set(useKey{reverse(host), user}, use[V]{host, value})}
}

func (u uses[V]) without(host, user string) uses[V] {
	return uses[V]{u.tree.Delete(useKey{reverse(host), user})}
}

// covering yields the uses of the host itself, and of each wildcard above it.
func (u uses[V]) covering(host string) iter.Seq2[string, V] {
	return func(yield func(string, V) bool) {
		_ = u.scan(reverse(host), equal, yield) && u.scanAbove(host, yield)
	}
}

// overlapping yields what covering does. For a wildcard, it also yields the uses of each host below it.
func (u uses[V]) overlapping(host string) iter.Seq2[string, V] {
	if !isWildcard(host) {
		return u.covering(host)
	}
	return func(yield func(string, V) bool) {
		_ = u.scan(strings.TrimSuffix(reverse(host), "*"), strings.HasPrefix, yield) && u.scanAbove(host, yield)
	}
}

func (u uses[V]) scanAbove(host string, yield func(string, V) bool) bool {
	for rest := strings.TrimPrefix(host, "*."); strings.Contains(rest, "."); {
		_, rest, _ = strings.Cut(rest, ".")
		if !u.scan(reverse("*."+rest), equal, yield) {
			return false
		}
	}
	return true
}

// scan yields the uses that start at from, for as long as they match it. It returns false if yield did.
func (u uses[V]) scan(from string, matches func(reversed, from string) bool, yield func(string, V) bool) bool {
	it := u.tree.Iterator()
	for it.Seek(useKey{reversed: from}); !it.Done(); {
		key, found, _ := it.Next()
		if !matches(key.reversed, from) {
			break
		}
		if !yield(found.host, found.value) {
			return false
		}
	}
	return true
}

func equal(a, b string) bool { return a == b }

func isWildcard(host string) bool { return strings.HasPrefix(host, "*.") }

func reverse(host string) string {
	labels := strings.Split(host, ".")
	slices.Reverse(labels)
	return strings.Join(labels, ".")
}
