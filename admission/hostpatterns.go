package admission

import (
	"path"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/refusal"
)

// hostPatterns limits the hosts of a tenant's Ingresses, routes and Gateways to those of spec.allow.hosts.
func hostPatterns(r *request) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() || r.place.Tenant.Spec.Allow.Hosts == nil {
		return nil
	}
	found, err := r.hostFaults(r.Object)
	if err == nil && r.updates() {
		var before faults
		before, err = r.hostFaults(r.OldObject)
		found = added(before, found)
	}
	if err != nil {
		return refusal.ObjectUnreadable.With(jsonfault.Of(err).String())
	}
	return found.first()
}

func (r *request) hostFaults(object runtime.RawExtension) (found faults, _ error) {
	tenant, allowed := r.place.Tenant.Name, r.place.Tenant.Spec.Allow.Hosts
	names, catchAll, err := hosts.Of(r.resource, object.Raw)
	described := r.describe(allowed)
	if catchAll {
		found.add(refusal.HostRequired.With(tenant, described))
	}
	for _, name := range names {
		if !r.anyMatches(allowed, name, matchesHost) {
			found.add(refusal.HostForbidden.With(tenant, name, described))
		}
	}
	return found, err
}

// matchesHost reports whether a host matches a pattern, in which "*" stays within one label. A wildcard host matches
// only a pattern whose whole first label is "*".
func matchesHost(pattern, host string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, ".", "/"), strings.ReplaceAll(host, ".", "/"))
	return matched
}
