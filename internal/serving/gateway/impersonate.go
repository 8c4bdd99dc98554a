package gateway

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/transport"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// asCaller sends a request with no more rights than the cluster's RBAC gives the caller.
func (g *Gateway) asCaller(r *request) (http.RoundTripper, error) {
	if !r.needsImpersonation {
		return g.upstream.as(r.credential), nil
	}
	return g.impersonate(r.attributes.User)
}

// impersonate returns the only transport that uses the impersonating account for a caller.
func (g *Gateway) impersonate(who user.Info, moreGroups ...string) (http.RoundTripper, error) {
	snapshot, err := g.Source.Snapshot()
	if err != nil {
		return nil, err
	}
	for _, name := range append([]string{who.GetName()}, who.GetGroups()...) {
		// HTTP trims a header's value, which would make " system:masters" another name, and " " none.
		if name == "" || name != strings.TrimSpace(name) ||
			snapshot.ReservedName(name) && !isOwnName(snapshot, who, name) {
			return nil, refusal.NotImpersonable.With(name)
		}
	}
	return transport.NewImpersonatingRoundTripper(transport.ImpersonationConfig{
		UserName: who.GetName(), UID: who.GetUID(), Extra: who.GetExtra(),
		Groups: slices.Concat(who.GetGroups(), moreGroups),
	}, g.upstream.impersonator), nil
}

// isOwnName reports whether a reserved name only says who the caller is, and gives it none of the system's rights.
func isOwnName(snapshot *tenancy.Snapshot, who user.Info, name string) bool {
	if name == user.AllAuthenticated || strings.HasPrefix(name, v1alpha1.TenantGroupPrefix) {
		return true
	}
	namespace, _, err := serviceaccount.SplitUsername(who.GetName())
	return err == nil && snapshot.PlaceOf(namespace).IsTenantNamespace() &&
		(name == who.GetName() || slices.Contains(serviceaccount.MakeGroupNames(namespace), name))
}
