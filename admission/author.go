package admission

import (
	"slices"
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var everything = rbac.Right{Verb: "*", APIGroup: "*", Resource: "*"}

// A tenant writes both sides of the comparison, so it is bounded. ClusterRole admin has about a thousand rights.
const (
	maxRights      = 20_000
	maxCompareTime = time.Second
)

// author has the grants that the caller holds in one place, to compare them with those that it writes.
type author struct {
	place    tenancy.Place
	grants   []tenancy.Grant
	deadline time.Time
}

// reach returns the request's namespace, or all namespaces of its tenant.
func (r *request) reach(tenantWide bool) tenancy.Place {
	if tenantWide {
		return tenancy.Place{Tenant: r.place.Tenant}
	}
	return r.place
}

// widestReach returns every place that a policy in the request's namespace can apply to. A tenant's policy applies in
// the whole tenant. The system's can apply in any tenant.
func (r *request) widestReach() tenancy.Place {
	if !r.place.IsTenantNamespace() {
		return tenancy.Place{}
	}
	return r.reach(true)
}

func (r *request) authorIn(place tenancy.Place) *author {
	grants := r.holdings(place)
	if r.compareUntil.IsZero() {
		r.compareUntil = time.Now().Add(maxCompareTime)
	}
	return &author{place, grants, r.compareUntil}
}

// lastingAuthorIn is like authorIn, for objects that can name callers from other tenants. It leaves out lent grants.
// Otherwise a guest could turn a share that expires, or that the tenant can withdraw, into a permanent one.
func (r *request) lastingAuthorIn(place tenancy.Place) *author {
	a := r.authorIn(place)
	a.grants = slices.DeleteFunc(a.grants, func(grant tenancy.Grant) bool { return grant.Lent })
	return a
}

func (a *author) holds(right rbac.Right) bool {
	return slices.ContainsFunc(a.grants, func(grant tenancy.Grant) bool { return grant.Includes(right) })
}

func (a *author) mayGrant(rules rbac.Rules) error {
	count := 0
	for right := range rules.Rights() {
		if count++; count > maxRights || time.Now().After(a.deadline) {
			return refusal.TooManyRights.With()
		}
		if !a.holds(right) {
			return refusal.Escalation.With(right.String(), a.where())
		}
	}
	return nil
}

func (a *author) where() string {
	switch {
	case a.place.Name != "":
		return "in namespace " + a.place.Name
	case a.place.Tenant != nil:
		return "in all namespaces of tenant " + a.place.Tenant.Name
	}
	return "across the cluster"
}
