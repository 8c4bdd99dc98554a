package tenancy

import (
	"context"
	"fmt"
	"iter"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// View is the state by which one review is decided.
type View struct {
	*Snapshot
	Caller *Caller
	// Unsure is set if the request's namespace could not be looked up. The namespace may then exist although the
	// snapshot lacks it.
	Unsure error
}

// Resolver answers the questions of one review that may need I/O. Each of them depends on the caller's grants, and
// the roles of a Keystone user are looked up in Keystone.
//
// An error means that a look-up failed, so the caller may hold more than was found. What was found still holds.
// A Resolver is not safe for concurrent use.
type Resolver struct {
	View
	// source is nil for a Resolver that answers from the snapshot alone.
	source Source
}

// NewResolver gathers the state for a request that who makes in a namespace, which may be empty.
// It looks up a namespace that the snapshot lacks, so that a new one works at once. With fresh set, it does not trust
// a cached "not found".
func NewResolver(ctx context.Context, source Source, who user.Info, namespace string, fresh bool) (Resolver, error) {
	snapshot, err := source.Snapshot()
	if err != nil {
		return Resolver{}, err
	}
	r := Resolver{View{Snapshot: snapshot}, source}
	// A service account proves that its namespace has existed, so a cached "not found" is out of date.
	if err := r.addNamespace(ctx, serviceAccountNamespace(who), nil, true); err != nil {
		return Resolver{}, err
	}
	r.Caller = r.Snapshot.Caller(who)
	if r.Caller.Tenant != nil {
		r.Unsure = r.addNamespace(ctx, namespace, r.Caller.Tenant, fresh)
	}
	return r, nil
}

func (r *Resolver) addNamespace(ctx context.Context, name string, payer *Tenant, fresh bool) error {
	if name == "" || r.Namespace(name) != nil || len(validation.IsDNS1123Label(name)) > 0 {
		return nil
	}
	lookup := Lookup{Namespace: name, Fresh: fresh}
	if payer == nil {
		payer = r.PrefixHolder(name)
	}
	if payer != nil {
		lookup.Payer = payer.Name
	}
	namespace, err := r.source.LookUpNamespace(ctx, lookup)
	if err != nil {
		return fmt.Errorf("looking up namespace %q: %w", name, err)
	}
	if namespace != nil {
		r.Snapshot = r.Snapshot.With(namespace)
	}
	return nil
}

// With returns a Resolver whose snapshot has the object added or replaced. The caller stays in its tenant.
func (r *Resolver) With(object metav1.Object) *Resolver {
	next := *r
	next.Snapshot = r.Snapshot.With(object)
	return &next
}

// Grants yields what the caller holds in a place. In another tenant's space, these are only the grants that name the
// caller with its tenant. If a look-up fails, the last pair has the error.
func (r *Resolver) Grants(ctx context.Context, caller *Caller, place Place) iter.Seq2[Grant, error] {
	return func(yield func(Grant, error) bool) {
		if err := r.eachGrant(ctx, caller, place, func(grant Grant) bool { return yield(grant, nil) }); err != nil {
			yield(Grant{}, err)
		}
	}
}

// eachGrant calls yield with each grant, until it returns false.
func (r *Resolver) eachGrant(ctx context.Context, caller *Caller, place Place, yield func(Grant) bool) error {
	if caller.Tenant == nil {
		return nil
	}
	if caller.IsSystem() {
		yield = r.onlyInScope(caller, place, yield)
	}
	// A delegated credential holds only its own Keystone roles.
	if !caller.IsDelegated() {
		for _, source := range grantSources {
			if !source(r.Snapshot, caller, place, yield) {
				return nil
			}
		}
	}
	// Keystone comes last, so that it is asked only if nothing else answers the question.
	return r.keystoneGrants(ctx, caller, place, yield)
}

// firstGrant returns the first of the caller's grants in a place that matches.
func (r *Resolver) firstGrant(
	ctx context.Context, caller *Caller, place Place, matches func(Grant) bool,
) (Grant, bool, error) {
	var first *Grant
	err := r.eachGrant(ctx, caller, place, func(grant Grant) bool {
		if matches(grant) {
			first = new(grant)
		}
		return first == nil
	})
	if first == nil {
		return Grant{}, false, err
	}
	return *first, true, nil
}

// Granted returns a grant of the caller's that covers the request in that place.
func (r *Resolver) Granted(
	ctx context.Context, caller *Caller, place Place, request authorizer.Attributes,
) (Grant, bool, error) {
	var tried triedRoles
	reworded := underOwnNames(request, place.Tenant)
	return r.firstGrant(ctx, caller, place, func(grant Grant) bool {
		return !tried.repeats(grant) && (grant.Allows(request) || reworded != nil && grant.Allows(reworded))
	})
}

// MayKnowOf reports whether the caller may learn that a place exists. That is so if the place is in the caller's own
// tenant, or if the caller holds a grant there. To everybody else, the place must look like a missing one.
func (r *Resolver) MayKnowOf(ctx context.Context, caller *Caller, place Place) (bool, error) {
	if caller.InOwnSpace(place) {
		return true, nil
	}
	_, holdsAny, err := r.firstGrant(ctx, caller, place, func(Grant) bool { return true })
	return holdsAny, err
}

// Owns returns the owner entry or the Keystone role that makes the caller an owner of the tenant.
func (r *Resolver) Owns(ctx context.Context, caller *Caller, tenant *Tenant) (Grant, bool, error) {
	return r.OwnsPlace(ctx, caller, Place{Tenant: tenant})
}

// OwnsPlace is like Owns for a namespace. The owners of a tenant own all its namespaces.
func (r *Resolver) OwnsPlace(ctx context.Context, caller *Caller, place Place) (Grant, bool, error) {
	return r.firstGrant(ctx, caller, place, func(grant Grant) bool { return grant.owner })
}

var createNamespaces = &authorizer.AttributesRecord{Verb: "create", Resource: "namespaces", ResourceRequest: true}

// MayCreateNamespaces returns a grant of "create namespaces" that holds in the whole tenant.
// The tenant must be active, and its ceiling must allow that request.
func (r *Resolver) MayCreateNamespaces(ctx context.Context, caller *Caller, tenant *Tenant) (Grant, bool, error) {
	if tenant == nil || tenant.Inactive() != nil {
		return Grant{}, false, nil
	}
	if !caller.IsSystem() && r.CheckCeiling(tenant, createNamespaces) != nil {
		return Grant{}, false, nil
	}
	return r.Granted(ctx, caller, Place{Tenant: tenant}, createNamespaces)
}

// Holdings returns everything that a caller can grant to others in a place. Besides its grants, a system caller holds
// the RoleBindings there that tenantgate leaves to the cluster's RBAC.
func (r *Resolver) Holdings(ctx context.Context, caller *Caller, place Place) (held []Grant, err error) {
	var tried triedRoles
	hold := func(grant Grant) bool {
		if !tried.repeats(grant) {
			held = append(held, grant)
		}
		return true
	}
	err = r.eachGrant(ctx, caller, place, hold)
	if caller.IsSystem() && !caller.IsDelegated() && place.Name != "" {
		r.bindingGrants(place.Name, caller, r.onlyInScope(caller, place, hold))
	}
	return held, err
}

// ExemptFromRego reports whether the tenant's policies, and the system's, must skip the caller's write of a RegoPolicy
// in a place. Without this exemption, a faulty policy could refuse its own repair.
func (r *Resolver) ExemptFromRego(ctx context.Context, place Place) (fromTenant, fromSystem bool, err error) {
	_, owns, err := r.Owns(ctx, r.Caller, place.Tenant)
	return owns || r.Caller.IsSystem(), r.Caller.IsSystem() && place.Name == v1alpha1.SystemHome, err
}
