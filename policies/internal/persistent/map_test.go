package persistent_test

import (
	"maps"
	"math/rand/v2"
	"testing"

	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// TestMapAgreesWithAPlainOne grows and empties a map, and checks at the end that no older version has changed.
func TestMapAgreesWithAPlainOne(t *testing.T) {
	const keys = 3000
	type version struct {
		got  persistent.Map[int, int]
		want map[int]int
	}
	random, now := rand.New(rand.NewPCG(1, 2)), version{want: map[int]int{}}
	var versions []version
	for step := 1; step < 20*keys; step++ {
		if key := random.IntN(keys); random.IntN(10*keys) > step {
			now.got, now.want[key] = now.got.With(key, step), step
		} else {
			now.got = now.got.Without(key)
			delete(now.want, key)
		}
		if step < 40 || step%1000 == 0 {
			versions = append(versions, version{now.got, maps.Clone(now.want)})
		}
	}
	for i, v := range versions {
		if v.got.Len() != len(v.want) || !maps.Equal(maps.Collect(v.got.All()), v.want) {
			t.Fatalf("version %d has %d keys, want %d, or other values", i, v.got.Len(), len(v.want))
		}
		for key := range keys {
			if v.got.Get(key) != v.want[key] {
				t.Fatalf("version %d has %d for %d, want %d", i, v.got.Get(key), key, v.want[key])
			}
		}
	}
}
