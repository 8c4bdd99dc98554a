package state

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/state/ignored"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// SetAskedEverywhere records whether admission is asked about what lies outside tenants' namespaces.
func (s *Store) SetAskedEverywhere(isAsked bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wasAsked := !s.onlyTenants.Swap(!isAsked); wasAsked != isAsked {
		s.notify(Change{Key: Key{Kind: WebhooksKind}, Before: s.Latest(), After: s.Latest()})
	}
}

// IgnoredParts describes the parts of an object that have no effect in this cluster, apart from its Rego.
func (s *Store) IgnoredParts(object metav1.Object) []string {
	return ignored.Parts(s.Latest(), object, !s.onlyTenants.Load())
}

// IgnoredInFiles does that for all objects of the files and for their Rego, with file and line, and for the default
// quota.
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
