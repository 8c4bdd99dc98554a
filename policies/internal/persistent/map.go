// Package persistent provides immutable maps. An update returns a new map and copies only the nodes on the path to its
// key, so readers need no lock.
package persistent

import (
	"hash/maphash"
	"iter"
	"slices"
)

const (
	bitsPerLevel = 4
	fanOut       = 1 << bitsPerLevel
	hashBits     = 32
	maxLeaf      = 16
)

// Map is an immutable map. Its zero value is empty.
//
// It is a hash trie whose leaves are flat lists. A small map is one list, and a look-up in a large one follows one
// pointer for each level. The libraries' tries have a node for each entry, which doubles the memory, the cache misses
// and the garbage collector's work.
type Map[K comparable, V any] struct {
	// At most one of these is set.
	leaf   []entry[K, V]
	branch *branch[K, V]
}

type entry[K comparable, V any] struct {
	hash  uint32
	key   K
	value V
}

// A branch keeps its two kinds of children apart, because an update copies each branch on its path, and most of those
// have no leaves.
type branch[K comparable, V any] struct {
	size     int
	branches [fanOut]*branch[K, V]
	leaves   *[fanOut][]entry[K, V]
}

func (b *branch[K, V]) child(at uint32) Map[K, V] {
	if b.branches[at] != nil {
		return Map[K, V]{branch: b.branches[at]}
	}
	return Map[K, V]{leaf: b.leaves[at]}
}

// Tenants choose many of the keys, so the hash must be one that they cannot predict.
var seed = maphash.MakeSeed()

func hashOf[K comparable](key K) uint32 { return uint32(maphash.Comparable(seed, key) >> hashBits) }

// Get returns the value of key, or V's zero value.
func (m Map[K, V]) Get(key K) (value V) {
	if m.branch == nil && m.leaf == nil {
		return value
	}
	hash := hashOf(key)
	for shift := 0; m.branch != nil; shift += bitsPerLevel {
		m = m.branch.child(hash >> shift % fanOut)
	}
	if i := m.indexOf(hash, key); i >= 0 {
		value = m.leaf[i].value
	}
	return value
}

func (m Map[K, V]) indexOf(hash uint32, key K) int {
	for i := range m.leaf {
		if m.leaf[i].hash == hash && m.leaf[i].key == key {
			return i
		}
	}
	return -1
}

// Len returns the number of keys.
func (m Map[K, V]) Len() int {
	if m.branch != nil {
		return m.branch.size
	}
	return len(m.leaf)
}

// With returns a map in which key has value.
func (m Map[K, V]) With(key K, value V) Map[K, V] {
	return m.with(entry[K, V]{hashOf(key), key, value}, 0)
}

func (m Map[K, V]) with(e entry[K, V], shift int) Map[K, V] {
	if m.branch != nil {
		at := e.hash >> shift % fanOut
		return m.withChild(at, m.branch.child(at).with(e, shift+bitsPerLevel))
	}
	if i := m.indexOf(e.hash, e.key); i >= 0 {
		m.leaf = slices.Clone(m.leaf)
		m.leaf[i] = e
		return m
	}
	if m.leaf = slices.Concat(m.leaf, []entry[K, V]{e}); len(m.leaf) <= maxLeaf || shift == hashBits {
		return m
	}
	split := Map[K, V]{branch: &branch[K, V]{leaves: new([fanOut][]entry[K, V])}}
	for _, e := range m.leaf {
		split = split.with(e, shift)
	}
	return split
}

func (m Map[K, V]) withChild(at uint32, child Map[K, V]) Map[K, V] {
	next := *m.branch
	if next.size += child.Len() - next.child(at).Len(); next.size == 0 {
		return Map[K, V]{}
	}
	if next.branches[at] = child.branch; child.leaf != nil || next.leaves[at] != nil {
		next.leaves = new(*next.leaves)
		next.leaves[at] = child.leaf
	}
	return Map[K, V]{branch: &next}
}

// Without returns a map that lacks key.
func (m Map[K, V]) Without(key K) Map[K, V] { return m.without(hashOf(key), key, 0) }

func (m Map[K, V]) without(hash uint32, key K, shift int) Map[K, V] {
	if m.branch != nil {
		at := hash >> shift % fanOut
		before := m.branch.child(at)
		if child := before.without(hash, key, shift+bitsPerLevel); child.Len() < before.Len() {
			return m.withChild(at, child)
		}
	} else if i := m.indexOf(hash, key); i >= 0 {
		m.leaf = slices.Concat(m.leaf[:i], m.leaf[i+1:])
	}
	return m
}

// Values yields the values in no fixed order.
func (m Map[K, V]) Values() iter.Seq[V] {
	return func(yield func(V) bool) { m.Each(yield) }
}

// All yields the keys with their values, in no fixed order.
func (m Map[K, V]) All() iter.Seq2[K, V] {
	return func(yield func(K, V) bool) { m.walk(yield) }
}

// Each calls yield for each value, like Values. It returns false if yield stopped it.
func (m Map[K, V]) Each(yield func(V) bool) (finished bool) {
	return m.walk(func(_ K, value V) bool { return yield(value) })
}

func (m Map[K, V]) walk(yield func(K, V) bool) (finished bool) {
	for i := range m.leaf {
		if !yield(m.leaf[i].key, m.leaf[i].value) {
			return false
		}
	}
	for at := uint32(0); m.branch != nil && at < fanOut; at++ {
		if !m.branch.child(at).walk(yield) {
			return false
		}
	}
	return true
}
