package doctor

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// probe is a caller that the exemptions check asks the API server about.
type probe struct {
	user        user.Info
	description string
	// tenant is the caller's tenant on the server. It is empty for a namespace that belongs to no tenant.
	tenant string

	// These are set if the probe stands for all service accounts of a namespace.
	namespace string
	// reserved means that the server would never give the namespace to a tenant.
	exists, reserved bool
}

// chooseProbes returns at most limit callers, and reports whether those are all. The likeliest mistakes come first:
// the namespaces that some configuration names, the tenants' namespaces, their owners and subjects, other namespaces.
func chooseProbes(server *tenancy.Snapshot, named []string, limit uint) (probes []probe, complete bool) {
	var ofTenants, others []string
	for namespace := range server.Namespaces() {
		if tenantOfNamespace(server, namespace.Name) != "" {
			ofTenants = append(ofTenants, namespace.Name)
		} else {
			others = append(others, namespace.Name)
		}
	}
	slices.Sort(ofTenants)
	slices.Sort(others)

	seen := map[string]bool{}
	add := func(p probe) {
		if !seen[p.description] {
			seen[p.description] = true
			probes = append(probes, p)
		}
	}
	addNamespaces := func(names []string) {
		for _, name := range names {
			if !isAlwaysExempt(name) {
				add(namespaceProbe(server, name))
			}
		}
	}
	addNamespaces(named)
	addNamespaces(ofTenants)
	if uint(len(probes)) <= limit { // listing the subjects of a very large cluster would be wasted work
		for _, p := range subjectProbes(server, ofTenants) {
			add(p)
		}
		addNamespaces(others)
	}
	return probes[:min(uint(len(probes)), limit)], uint(len(probes)) <= limit
}

// isAlwaysExempt reports whether the generated files treat a namespace specially, whatever the settings are.
func isAlwaysExempt(namespace string) bool {
	return namespace == metav1.NamespaceSystem || namespace == corev1.NamespaceNodeLease ||
		namespace == v1alpha1.SystemHome
}

// tenantOfNamespace goes by the namespace's label. The Tenant itself may be in a policy file that doctor cannot see.
func tenantOfNamespace(server *tenancy.Snapshot, name string) string {
	if namespace := server.Namespace(name); namespace != nil && !namespace.IsSystem() {
		return namespace.Space
	}
	return ""
}

func namespaceProbe(server *tenancy.Snapshot, name string) probe {
	account := &user.DefaultInfo{Name: serviceaccount.MakeUsername(name, probeName)}
	return probe{
		user: inspect.AsAPIServerWould(account, ""), tenant: tenantOfNamespace(server, name),
		description: fmt.Sprintf("the service accounts of namespace %q", name),
		namespace:   name, exists: server.Namespace(name) != nil, reserved: server.CheckLabel(name, "any") != nil,
	}
}

// subjectProbes returns the tenants' owners, and the subjects of the bindings and policies that apply to them.
func subjectProbes(server *tenancy.Snapshot, namespaces []string) (probes []probe) {
	var places []tenancy.Place
	for _, name := range namespaces {
		places = append(places, server.PlaceOf(name))
	}
	for tenant := range server.Tenants() {
		if !tenant.IsSystem() {
			places = append(places, tenancy.Place{Tenant: tenant})
		}
	}
	for _, candidate := range server.Candidates(places...) {
		caller := server.Caller(candidate.User)
		if caller.Tenant == nil || caller.IsSystem() || !canBelongToTenant(server, candidate) {
			continue
		}
		who := &user.DefaultInfo{
			Name: candidate.User.GetName(), Groups: candidate.User.GetGroups(), Extra: candidate.User.GetExtra(),
		}
		if who.Name == "" {
			who.Name = probeName // any member of the group
		}
		probes = append(probes, probe{
			user: inspect.AsAPIServerWould(who, ""), tenant: caller.Tenant.Name,
			description: fmt.Sprintf("%s %q", candidate.Kind, candidate.Name),
		})
	}
	slices.SortFunc(probes, func(a, b probe) int {
		return slices.Compare([]string{a.description, a.tenant}, []string{b.description, b.tenant})
	})
	return probes
}

// canBelongToTenant leaves out reserved names, which no identity provider issues. Otherwise a tenant could make
// doctor fail by naming a group such as system:nodes as an owner.
func canBelongToTenant(server *tenancy.Snapshot, candidate tenancy.Candidate) bool {
	name, groups := candidate.User.GetName(), candidate.User.GetGroups()
	if name == "" && len(groups) == 0 {
		return false // a Keystone role, which the API server knows nothing about
	}
	isReserved := func(name string) bool {
		return server.ReservedName(name) && !strings.HasPrefix(name, v1alpha1.TenantGroupPrefix)
	}
	_, _, err := serviceaccount.SplitUsername(name)
	return (err == nil || !isReserved(name)) && !slices.ContainsFunc(groups, isReserved)
}
