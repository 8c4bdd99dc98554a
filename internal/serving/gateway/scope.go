package gateway

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// scope is the part of one resource that a caller sees.
type scope struct {
	// listable and watchable are the caller's namespaces for a namespaced resource, in etcd's order.
	listable, watchable []visibleNamespace
	// filter is set for a cluster-scoped resource.
	filter *filter
	// fingerprint changes if the scope does.
	fingerprint digest
}

type visibleNamespace struct {
	name string
	// tenant tells the namespace from a later one of the same name.
	tenant string
}

type digest [16]byte

// digestOf hashes strings, and lists and structs of them.
func digestOf(values ...any) digest {
	hash := sha256.New()
	_, _ = fmt.Fprintf(hash, "%q", values)
	return digest(hash.Sum(nil))
}

// inquiry is the work of finding one scope.
type inquiry struct {
	*Gateway
	view    tenancy.Resolver
	request authorizer.AttributesRecord
	// within is the one tenant to show, in a space.
	within string
}

// scopeOf returns errNotMine if the API server should answer the request, and a refusal if the caller sees nothing.
func (g *Gateway) scopeOf(ctx context.Context, request authorizer.AttributesRecord, within string) (*scope, error) {
	view, err := tenancy.NewResolver(ctx, g.Source, request.User, "", false)
	if err != nil {
		return nil, err
	}
	if view.Caller.Tenant == nil || view.Caller.IsSystem() && within == "" || !isFilterable(view.Snapshot, request) {
		return nil, errNotMine
	}
	refused, err := g.decide(ctx, request)
	if err != nil {
		return nil, err
	}
	q, newFilter := &inquiry{g, view, request, within}, filters[resourceOf(request)]
	switch isSystem := view.Caller.IsSystem(); {
	case refused == nil && !q.narrowsAllowedRead(),
		refused != nil && !isSystem && !isTooWide(request, refused.Code),
		refused != nil && isSystem && newFilter != nil:
		return nil, errNotMine
	case newFilter == nil:
		return q.acrossNamespaces(ctx)
	}
	f, err := newFilter(ctx, q)
	if err != nil {
		return nil, err
	}
	return &scope{filter: f, fingerprint: f.basis}, nil
}

// narrowsAllowedRead reports whether the API server's answer would have more than belongs in the caller's view. It
// shows every class to everybody, and every tenant's objects to an operator.
func (q *inquiry) narrowsAllowedRead() bool {
	return tenancy.IsPublicClass(resourceOf(q.request)) || q.view.Caller.IsSystem() && q.request.Verb != "get"
}

// workplaces is like the function of that name. In a space, a member or an operator gets only that tenant.
func (q *inquiry) workplaces() []*tenancy.Tenant {
	if tenant := q.view.Tenant(q.within); tenant != nil &&
		(q.view.Caller.IsSystem() || q.view.IsMember(q.view.Caller, tenant)) {
		return []*tenancy.Tenant{tenant}
	}
	return workplaces(q.view.Snapshot, q.view.Caller)
}

// acrossNamespaces finds both sets, whatever the verb, so that a list and its watch have one fingerprint.
func (q *inquiry) acrossNamespaces(ctx context.Context) (*scope, error) {
	known, err := q.knownNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	s, list, watch := &scope{}, q.request, q.request
	list.Verb, watch.Verb = "list", "watch"
	if s.listable, err = q.allowing(ctx, known, list); err != nil {
		return nil, err
	}
	if s.watchable, err = q.allowing(ctx, known, watch); err != nil {
		return nil, err
	}
	if q.request.Verb == "list" && len(s.listable) == 0 || q.request.Verb == "watch" && len(s.watchable) == 0 {
		return nil, refusal.NoVisibleNamespace.With(q.request.Verb, resourceOf(q.request).String())
	}
	s.fingerprint = digestOf(s.listable, s.watchable)
	return s, nil
}

// showsSharesOf says whose shares appear in the caller's lists. A share needs no consent. Without this setting, any
// tenant could put objects into another's lists.
func showsSharesOf(view *tenancy.Resolver) func(space string) bool {
	tenants := workplaces(view.Snapshot, view.Caller)
	return func(space string) bool {
		return space == v1alpha1.SystemTenant || view.IsMember(view.Caller, view.Tenant(space)) ||
			slices.ContainsFunc(tenants, func(t *tenancy.Tenant) bool {
				return t.Spec.Allow.ShowSharesFrom == nil || slices.Contains(t.Spec.Allow.ShowSharesFrom, space)
			})
	}
}

// knownNamespaces returns the only namespaces in which a request of the caller's can be allowed.
func (q *inquiry) knownNamespaces(ctx context.Context) (known []visibleNamespace, _ error) {
	isShown := func(space string) bool { return space == q.within }
	if q.within == "" {
		isShown = showsSharesOf(&q.view)
	}
	candidates := q.view.KnownNamespaces(ctx, q.view.Caller, isShown)
	if q.view.Caller.IsSystem() {
		candidates = func(yield func(*tenancy.Namespace, error) bool) {
			q.view.NamespacesOf(q.within)(func(namespace *tenancy.Namespace) bool { return yield(namespace, nil) })
		}
	}
	for namespace, err := range candidates {
		if err != nil {
			return nil, err
		}
		if known = append(known, visibleNamespace{namespace.Name, namespace.Space}); len(known) > maxNamespaces {
			return nil, refusal.TooManyNamespaces.With(strconv.Itoa(maxNamespaces))
		}
	}
	// A key in etcd is "namespace/name", so "acme-web" comes before "acme".
	slices.SortFunc(known, func(a, b visibleNamespace) int { return strings.Compare(a.name+"/", b.name+"/") })
	return known, nil
}

// allowing returns the namespaces in which the caller may make the request.
func (q *inquiry) allowing(
	ctx context.Context, candidates []visibleNamespace, request authorizer.AttributesRecord,
) (allowed []visibleNamespace, _ error) {
	for _, namespace := range candidates {
		request.Namespace = namespace.name
		if refused, err := q.decide(ctx, request); err != nil {
			return nil, err
		} else if refused == nil {
			allowed = append(allowed, namespace)
		}
	}
	return allowed, nil
}

func namesOf(list []visibleNamespace) []string {
	names := make([]string, len(list))
	for i, namespace := range list {
		names[i] = namespace.name
	}
	return names
}
