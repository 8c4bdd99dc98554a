package admission

import (
	"slices"
	"strings"

	"golang.org/x/net/publicsuffix"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// pointsOutsideTenant reports whether a DNS name leads into a namespace that is neither the tenant's nor the system's.
// An ingress controller would follow it there, past that namespace's NetworkPolicies. A missing namespace counts too,
// so that the answer does not depend on which other tenants exist.
func (r *request) pointsOutsideTenant(name string) bool {
	namespace := namespaceInName(name)
	if namespace == "" {
		return false
	}
	owner := r.view.PrefixOf(namespace)
	if existing := r.view.Namespace(namespace); existing != nil {
		owner = existing.Space
	}
	return owner != r.place.Tenant.Name && owner != v1alpha1.SystemTenant
}

// privateDomains are top-level domains that companies use for their own hosts.
var privateDomains = []string{
	"consul", "corp", "example", "home", "internal", "intranet", "invalid", "lan", "local", "localdomain", "localhost",
	"private", "test",
}

// namespaceInName returns the namespace that the cluster's DNS would read in a name, or "".
func namespaceInName(name string) string {
	labels := strings.Split(strings.TrimSuffix(strings.ToLower(name), "."), ".")
	last := labels[len(labels)-1]
	_, isPublic := publicsuffix.PublicSuffix("name." + last)
	for i := 2; i < len(labels); i++ {
		if labels[i] == "svc" || labels[i] == "pod" && !isPublic {
			return labels[i-1]
		}
	}
	// A resolver with the cluster's search path also finds "service.namespace" and "pod.service.namespace".
	isShortForm := len(labels) == 2 || len(labels) > 2 && strings.Contains(last, "-")
	if isShortForm && !isPublic && !slices.Contains(privateDomains, last) {
		return last
	}
	return ""
}
