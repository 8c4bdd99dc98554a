package v1alpha1

import (
	"encoding/json"
	"slices"
	"testing"
)

func FuzzParseOwners(f *testing.F) {
	f.Add(`[{"kind":"ServiceAccount","name":"ci","namespace":"web","tenant":"acme"}]`)
	f.Fuzz(func(t *testing.T, annotation string) {
		owners, err := ParseOwners(annotation)
		encoded, _ := json.Marshal(owners)
		again, againErr := ParseOwners(string(encoded))
		if err == nil && (againErr != nil || !slices.Equal(owners, again)) {
			t.Errorf("%v comes back as %v, %v", owners, again, againErr)
		}
	})
}
