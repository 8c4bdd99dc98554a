package persistent

import (
	"iter"

	"github.com/benbjohnson/immutable"
)

// Ordered is a key that can compare itself with another, as cmp.Compare does.
type Ordered[K any] interface{ Compare(K) int }

// Sorted is an immutable map that keeps its keys in order. Its zero value is empty.
type Sorted[K Ordered[K], V any] struct {
	tree *immutable.SortedMap[K, V]
}

// Get returns the value of key, or V's zero value.
func (m Sorted[K, V]) Get(key K) (value V) {
	if m.tree != nil {
		value, _ = m.tree.Get(key)
	}
	return value
}

// With returns a map in which key has value.
func (m Sorted[K, V]) With(key K, value V) Sorted[K, V] {
	if m.tree == nil {
		m.tree = immutable.NewSortedMap[K, V](comparer[K]{})
	}
	return Sorted[K, V]{m.tree.Set(key, value)}
}

// Without returns a map that lacks key.
func (m Sorted[K, V]) Without(key K) Sorted[K, V] {
	if m.tree == nil {
		return m
	}
	return Sorted[K, V]{m.tree.Delete(key)}
}

// All yields the keys in order, with their values.
func (m Sorted[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.tree == nil {
			return
		}
		for it := m.tree.Iterator(); !it.Done(); {
			key, value, _ := it.Next()
			if !yield(key, value) {
				return
			}
		}
	}
}

type comparer[K Ordered[K]] struct{}

func (comparer[K]) Compare(a, b K) int { return a.Compare(b) }
