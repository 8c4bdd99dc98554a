package persistent

import "iter"

// Boxed is a Map behind a pointer, for the exported types that must stay comparable. Its zero value is empty.
type Boxed[K comparable, V any] struct {
	box *Map[K, V]
}

func (b Boxed[K, V]) open() Map[K, V] {
	if b.box == nil {
		return Map[K, V]{}
	}
	return *b.box
}

// Get returns the value of key, or V's zero value.
func (b Boxed[K, V]) Get(key K) V { return b.open().Get(key) }

// Len returns the number of keys.
func (b Boxed[K, V]) Len() int { return b.open().Len() }

// With returns a map in which key has value.
func (b Boxed[K, V]) With(key K, value V) Boxed[K, V] {
	next := b.open().With(key, value)
	return Boxed[K, V]{&next}
}

// Without returns a map that lacks key.
func (b Boxed[K, V]) Without(key K) Boxed[K, V] {
	next := b.open().Without(key)
	if next.Len() == b.Len() {
		return b
	}
	return Boxed[K, V]{&next}
}

// Values yields the values in no fixed order.
func (b Boxed[K, V]) Values() iter.Seq[V] { return b.open().Values() }

// All yields the keys with their values, in no fixed order.
func (b Boxed[K, V]) All() iter.Seq2[K, V] { return b.open().All() }
