package state

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/state/ignored"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// SetAskedEverywhere records whether the API server also calls admission for objects outside tenant namespaces.
func (s *Store) SetAskedEverywhere(isAsked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wasAsked := !s.admitsOnlyTenants.Swap(!isAsked); wasAsked != isAsked {
		s.notify(Change{Key: Key{Kind: WebhooksKind}, Before: s.Latest(), After: s.Latest()})
	}
}

// IgnoredParts describes the parts of an object that have no effect in this cluster. It does not inspect Rego code.
func (s *Store) IgnoredParts(object metav1.Object) []string {
	return ignored.Parts(s.Latest(), object, !s.admitsOnlyTenants.Load())
}

// IgnoredInFiles describes the parts of the policy files that have no effect, including their Rego, with file and line.
// It also covers --default-quota.
func (s *Store) IgnoredInFiles() []string {
	s.mu.Lock()
	files := s.files
	s.mu.Unlock()
	lines := append(ignored.Quota(s.Latest(), "--default-quota", s.Latest().Quota(&tenancy.Tenant{})),
		files.Warnings...)
	for key, object := range files.Objects {
		for _, part := range s.IgnoredParts(object) {
			lines = append(lines, files.Positions[key]+": "+part)
		}
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}
