// Package persistent provides immutable maps. An update returns a new map and copies only the nodes on the path to its
// key, so readers need no lock.
package persistent

import (
	"hash/maphash"
	"iter"

	"github.com/benbjohnson/immutable"
)

// Map is an immutable map. Its zero value is empty.
type Map[K comparable, V any] struct {
	trie *immutable.Map[K, V]
}

// Get returns the value of key, or V's zero value.
func (m Map[K, V]) Get(key K) (value V) {
	if m.trie != nil {
		value, _ = m.trie.Get(key)
	}
	return value
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int {
	if m.trie == nil {
		return 0
	}
	return m.trie.Len()
}

// With returns a map in which key has value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	if m.trie == nil {
		m.trie = immutable.NewMap[K, V](hasher[K]{})
	}
	return Map[K, V]{m.trie.Set(key, value)}
}

// Without returns a map that lacks key.
func (m Map[K, V]) Without(key K) Map[K, V] {
	if m.trie == nil {
		return m
	}
	return Map[K, V]{m.trie.Delete(key)}
}

// Values yields the values in no fixed order.
func (m Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) { m.Each(yield) }
}

// All yields the keys with their values, in no fixed order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		if m.trie == nil {
			return
		}
		for it := m.trie.Iterator(); !it.Done(); {
			key, value, _ := it.Next()
			if !yield(key, value) {
				return
			}
		}
	}
}

// Each calls yield for each value, like Values. It returns false if yield stopped it.
func (m Map[K, V]) Each(yield func(V) bool) (finished bool) {
	if m.trie == nil {
		return true
	}
	for it := m.trie.Iterator(); !it.Done(); {
		_, value, _ := it.Next()
		if !yield(value) {
			return false
		}
	}
	return true
}

// Multi is an immutable map from a key to a set of named values. Its zero value is empty.
type Multi[K comparable, V any] struct {
	sets Map[K, Map[string, V]]
}

// Get returns the values of key, by name.
func (m Multi[K, V]) Get(key K) Map[string, V] { return m.sets.Get(key) }

// Sets yields each key with its values, in no fixed order.
func (m Multi[K, V]) Sets() iter.Seq2[K, Map[string, V]] { return m.sets.All() }

// IsEmpty reports whether no key has a value.
func (m Multi[K, V]) IsEmpty() bool { return m.sets.Len() == 0 }

// All yields the values of every key in no fixed order.
func (m Multi[K, V]) All() iter.Seq[V] {
	return func(yield func(V) bool) {
		for set := range m.sets.Values() {
			if !set.Each(yield) {
				return
			}
		}
	}
}

// With returns a Multi in which key has value under name.
func (m Multi[K, V]) With(key K, name string, value V) Multi[K, V] {
	return Multi[K, V]{m.sets.With(key, m.Get(key).With(name, value))}
}

// Without returns a Multi in which key has no value under name.
func (m Multi[K, V]) Without(key K, name string) Multi[K, V] {
	set := m.Get(key).Without(name)
	if set.Len() == 0 {
		return Multi[K, V]{m.sets.Without(key)}
	}
	return Multi[K, V]{m.sets.With(key, set)}
}

// Tenants choose many of the keys, so the hash must be one that they cannot predict.
var seed = maphash.MakeSeed()

type hasher[K comparable] struct{}

func (hasher[K]) Hash(key K) uint32 { return uint32(maphash.Comparable(seed, key) >> 32) }
func (hasher[K]) Equal(a, b K) bool { return a == b }
