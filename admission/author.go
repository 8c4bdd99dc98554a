package admission

import (
	"slices"
	"time"

	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var everything = rbac.Right{Verb: "*", APIGroup: "*", Resource: "*"}

// A tenant writes both sides of the comparison, so it is bounded. ClusterRole admin has about a thousand rights.
const (
	maxRights      = 20_000
	maxCompareTime = time.Second
)

// author is what a caller holds in one place.
type author struct {
	place    tenancy.Place
	grants   []tenancy.Grant
	deadline time.Time
}

func (r *request) reach(tenantWide bool) tenancy.Place {
	if tenantWide {
		return tenancy.Place{Tenant: r.place.Tenant}
	}
	return r.place
}

// widestReach is the whole tenant. What the system writes can reach any space, so its author must hold it everywhere.
func (r *request) widestReach() tenancy.Place {
	if !r.place.IsTenantNamespace() {
		return tenancy.Place{}
	}
	return r.reach(true)
}

func (r *request) authorIn(place tenancy.Place) *author {
	grants := r.view.Holdings(r.view.Caller, place)
	if r.compareUntil.IsZero() {
		r.compareUntil = time.Now().Add(maxCompareTime)
	}
	return &author{place, grants, r.compareUntil}
}

// lastingAuthorIn is for what can name outsiders. It leaves out what the tenant
// has only lent, or its guest could make the loan permanent.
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
			return refuse(
				"this grants too much to be compared with what you hold: split it, or ask an owner to write it")
		}
		if !a.holds(right) {
			return refuse("this would grant %.200q %s, which you do not hold there: leave it out, or ask an owner",
				right, a.where())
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
