package persistent

import "iter"

// Multi is an immutable map from a key to a set of named values. Its zero value is empty.
type Multi[K comparable, V any] struct {
	sets Boxed[K, Map[string, V]]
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
