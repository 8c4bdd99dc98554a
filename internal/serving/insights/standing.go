package insights

import (
	"context"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Standing is what a caller is to an organization.
type Standing string

// The standings. A guest has a grant in some of the organization's namespaces, and is no member.
const (
	Operator Standing = "operator"
	Owner    Standing = "owner"
	Member   Standing = "member"
	Guest    Standing = "guest"
)

// visit is a caller in an organization that it may know of.
type visit struct {
	*Question
	tenant   *tenancy.Tenant
	standing Standing
}

// enter finds the organization that the query names. One that the caller may not know of looks like a missing one.
func (q *Question) enter(ctx context.Context) (*visit, error) {
	name := q.Query.Get("organization")
	tenant := q.View.Tenant(name)
	standing, err := q.standingIn(ctx, tenant)
	if err != nil {
		return nil, err
	} else if standing == "" {
		return nil, refusal.SpaceUnknown.With(name)
	} else if inactive := tenant.Inactive(); inactive != nil && standing != Operator {
		return nil, inactive
	}
	return &visit{q, tenant, standing}, nil
}

// standingIn returns "" for a stranger.
func (q *Question) standingIn(ctx context.Context, tenant *tenancy.Tenant) (Standing, error) {
	caller := q.View.Caller
	switch isKnown, err := q.View.MayKnowOfTenant(ctx, caller, tenant); {
	case !isKnown:
		return "", err
	case caller.IsSystem():
		return Operator, nil
	case !q.View.IsMember(caller, tenant):
		return Guest, nil
	}
	if _, owns, err := q.View.Owns(ctx, caller, tenant); owns || err != nil {
		return Owner, err
	}
	return Member, nil
}

// knows reports whether the namespace is the organization's, and the caller may know of it.
func (v *visit) knows(ctx context.Context, place tenancy.Place) (bool, error) {
	if place.Namespace == nil || place.Space() != v.tenant.Name {
		return false, nil
	} else if v.standing != Guest {
		return true, nil
	}
	return v.View.MayKnowOf(ctx, v.View.Caller, place)
}

// manages reports whether the caller may learn about other people in a namespace of the organization.
func (v *visit) manages(ctx context.Context, place tenancy.Place) (bool, error) {
	if v.standing == Operator || v.standing == Owner {
		return true, nil
	} else if place.Namespace == nil || place.Space() != v.tenant.Name {
		return false, nil
	}
	_, owns, err := v.View.OwnsPlace(ctx, v.View.Caller, place)
	return owns, err
}
