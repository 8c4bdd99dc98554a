package tenancy

import (
	"iter"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// CheckCeiling returns a refusal if a tenant's ceiling forbids a request. With a nil request, it checks only that the
// ceiling exists.
func (s *Snapshot) CheckCeiling(tenant *Tenant, request authorizer.Attributes) error {
	name := tenant.Spec.Ceiling
	if name == "" {
		return nil
	}
	switch ceiling := s.Role("", name); {
	case ceiling == nil && s.FaultOf(Object{Kind: clusterRoleKind, Name: name}) != nil:
		return refusal.CeilingBroken.With(tenant.Name, name)
	case ceiling == nil:
		return refusal.CeilingMissing.With(tenant.Name, name)
	case request == nil || ceiling.Allow(request):
		return nil
	case underOwnNames(request, tenant) != nil && ceiling.Allow(underOwnNames(request, tenant)):
		return nil
	}
	return refusal.AboveCeiling.With(tenant.Name, name)
}

// CappedBy yields the tenants that have this ClusterRole as their ceiling.
func (s *Snapshot) CappedBy(role string) iter.Seq[*Tenant] { return s.ceilings.Get(role).Values() }
