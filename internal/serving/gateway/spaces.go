package gateway

import (
	"errors"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A request in a space is translated before any route sees it. So the routes, the decisions and the API server deal
// only in real names.

var errAuditMode = apierrors.NewBadRequest(
	"tenantgate is in audit mode, in which the gateway filters nothing: use its own address, without a space")

// enterSpace translates the request's URL, if its view has names of its own.
func (g *Gateway) enterSpace(r *request) (err error) {
	if err := g.cutFullPath(r); err != nil {
		return err
	}
	if r.out.names, err = g.translatorFor(r); r.out.names == nil {
		return err
	}
	if r.base.isSpace {
		r.space = r.out.names.Tenant
	}
	translated, err := r.out.names.URL(r.in.URL)
	if err != nil {
		return err
	}
	r.ownNamespace = r.attributes.Namespace
	if err := r.setURL(translated); err != nil {
		return err
	}
	if r.tenant != "" {
		r.payer = g.payerOf(r)
	}
	return g.checkInSpace(r)
}

// translatorFor returns nil for the root view of a tenant that can have no cluster-scoped objects. For any other
// tenant, the root view translates those objects, because a controller in a pod can use no other view. It does
// not in another tenant's namespace.
func (g *Gateway) translatorFor(r *request) (_ *space.Translator, err error) {
	options := space.Options{
		Tenant: r.tenant, CalledAs: r.base.tenant, OwnNamespaces: r.base.isSpace,
		MarksTenant: r.base.isFullPath || r.base.tenant == space.All,
	}
	switch own := r.view.Caller.Tenant; {
	case r.base.isSpace && g.AuditOnly:
		return nil, errAuditMode
	case r.base.isSpace:
		if options.Tenant, err = g.tenantOf(r); err != nil {
			return nil, err
		}
	case g.AuditOnly || r.tenant == "" || own.CheckMayOwn(crds) != nil && own.CheckMayOwn(volumes) != nil,
		r.attributes.Namespace != "" && r.view.Namespace(r.attributes.Namespace) != nil &&
			r.view.PlaceOf(r.attributes.Namespace).Space() != r.tenant:
		return nil, nil
	}
	latest := r.view.Snapshot
	options.Snapshot = func() *tenancy.Snapshot {
		if now, err := g.Source.Snapshot(); err == nil {
			latest = now
		}
		return latest
	}
	options.HasRole = func(name string) (bool, error) {
		lookup := tenancy.Lookup{Namespace: v1alpha1.Home(options.Tenant), Payer: r.payer}
		rules, err := g.Source.LookUpRole(r.in.Context(), lookup, name)
		if err != nil {
			return false, errors.Join(apierrors.NewServiceUnavailable(refusal.UndecidedMessage), err)
		}
		return rules != nil, nil
	}
	return space.New(options), nil
}

// translateImpersonation gives the service accounts in the Impersonate-* headers their real namespaces. Those depend on
// the space, and so on the user who impersonates.
func (g *Gateway) translateImpersonation(r *request) error {
	headers := r.credential.impersonation
	isAccount := func(name string) bool {
		return strings.HasPrefix(name, strings.TrimSuffix(serviceaccount.ServiceAccountUsernamePrefix, ":"))
	}
	names := [][]string{
		headers[authenticationv1.ImpersonateUserHeader],
		headers[authenticationv1.ImpersonateGroupHeader],
	}
	if !slices.ContainsFunc(slices.Concat(names...), isAccount) ||
		!r.base.isSpace && !strings.Contains(r.in.URL.Path, "/tenants/") {
		return nil
	}
	found, err := g.identify(r.in.Context(), credential{token: r.credential.token})
	if err != nil {
		return err
	}
	if err := errors.Join(g.place(r, found.who), g.cutFullPath(r)); err != nil {
		return err
	}
	if !r.base.isSpace || r.base.tenant == "" && r.view.Caller.IsSystem() {
		return nil // for an operator, the real name says whose space it is
	}
	translator, err := g.translatorFor(r)
	for _, values := range names {
		for i := 0; err == nil && i < len(values); i++ {
			values[i] = translator.RealAccount(values[i])
		}
	}
	return err
}

// checkInSpace refuses what the API server would allow, but would be a surprise in a space.
func (g *Gateway) checkInSpace(r *request) error {
	a, resource := &r.attributes, resourceOf(&r.attributes)
	isReview := a.APIGroup == authenticationv1.GroupName || a.APIGroup == "authorization.k8s.io"
	switch tenant := r.view.Tenant(r.space); {
	case r.space == "" || !a.ResourceRequest || isReview:
		return nil
	case r.space == space.All:
		if a.Verb != "list" && a.Verb != "watch" || a.Namespace != "" {
			return refusal.AllTenantsIsForLists.With()
		}
	case a.Namespace != "" && r.isGuest():
		// The API server's refusal would have the real name, which tells whether the namespace exists.
		if mayKnow, err := r.view.MayKnowOf(r.in.Context(), r.view.Caller, r.view.PlaceOf(a.Namespace)); !mayKnow {
			return errors.Join(err, refusal.NotShared.With(r.ownNamespace, r.base.tenant))
		}
	// The review of a POST has no name, so the authorizer could not tell which tenant's settings to speak of.
	case tenancy.IsOwnedByName(resource) && a.Verb == "create" && !r.isGuest():
		return tenant.CheckMayOwn(resource)
	// The authorizer refuses a tenant caller. An operator would change the whole cluster.
	case !r.view.Caller.IsSystem() || a.IsReadOnly() || a.Namespace != "" || resource == namespaces,
		a.APIGroup == v1alpha1.ViewsGroup, a.APIGroup == v1alpha1.Group && a.Name == r.space,
		tenancy.OwnerOf(resource, a.Name) == r.space:
	default:
		return refusal.NotInSpace.With(a.Resource)
	}
	return nil
}

func (r *request) isGuest() bool {
	return !r.view.Caller.IsSystem() && !r.view.IsMember(r.view.Caller, r.view.Tenant(r.space))
}

// hides reports whether the caller's view leaves out an API group.
func (r *request) hides(group string) bool {
	if _, owner := v1alpha1.Unqualify(group); owner != "" && r.space != "" && r.space != space.All {
		return owner != r.space
	}
	return isForeignGroup(r.view.View, group)
}
