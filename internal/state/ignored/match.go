package ignored

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const useAuthorization = "admission is never asked about it; use the target authorization"

// subresourceKinds are those of requests on subresources, each with why admission is not sent it, if so.
var subresourceKinds = map[string]string{
	"PodExecOptions": useAuthorization, "PodAttachOptions": useAuthorization, "PodPortForwardOptions": useAuthorization,
	"PodProxyOptions": useAuthorization, "ServiceProxyOptions": useAuthorization, "NodeProxyOptions": useAuthorization,
	"PodLogOptions": useAuthorization, "TokenRequest": useAuthorization, "Binding": useAuthorization,
	"Eviction": "an eviction is judged as the deletion of its Pod; match Pod, with the operation DELETE",
	"Scale":    "",
}

// match finds what a policy's match names that never reaches admission.
type match struct {
	snapshot          *tenancy.Snapshot
	policy            *v1alpha1.RegoPolicy
	isAskedEverywhere bool
}

func (m match) parts() (parts []string) {
	for i, entry := range m.policy.Spec.Match.Kinds {
		for _, kind := range entry.Kinds {
			if cause := m.unseenInAll(entry.APIGroups, kind); cause != "" {
				parts = append(parts, fmt.Sprintf("spec.match.kinds[%d]: %.100q matches nothing: %s", i, kind, cause))
			}
		}
	}
	if m.policy.Spec.Target == v1alpha1.AuthorizationTarget || !m.isSystems() || m.isAskedEverywhere {
		return parts
	}
	for _, name := range m.policy.Spec.Match.Namespaces {
		if place := m.snapshot.PlaceOf(name); place.Namespace != nil && !place.IsTenantNamespace() {
			parts = append(parts, fmt.Sprintf("spec.match.namespaces: %q matches nothing: %s", name, onlyTenants))
		}
	}
	return parts
}

const onlyTenants = `admission is asked only about tenants' namespaces; ` +
	`see --admit-everywhere of "tenantgate manifests"`

func (m match) isSystems() bool { return m.policy.Namespace == v1alpha1.SystemHome }

// unseenInAll is content with any one group, since entries often pair many groups with many kinds.
func (m match) unseenInAll(groups []string, kind string) (cause string) {
	if len(groups) == 0 || slices.Contains(groups, "*") {
		if groups = kinds.GroupsOf(kind); groups == nil {
			return subresourceKinds[kind] // any other may be a custom kind
		}
	}
	for _, group := range groups {
		switch why, exists := m.unseen(schema.GroupVersionKind{Group: group, Kind: kind}); {
		case why == "":
			return ""
		case exists || cause == "":
			cause = why
		}
	}
	return cause
}

func (m match) unseen(kind schema.GroupVersionKind) (cause string, exists bool) {
	resource := kinds.ResourceOf(kind).GroupResource()
	why, isSubresource := subresourceKinds[kind.Kind]
	switch {
	case kind.Kind == "*":
		return "", true
	case isSubresource && tenancy.IsBuiltIn(kind.Group) && !kinds.IsStored(resource):
		return why, true
	case !kinds.IsCustom(kind.Group) && !(tenancy.IsBuiltIn(kind.Group) && kinds.MayExist(kind.GroupKind())):
		return "none of the entry's apiGroups has such a kind", false
	case !v1alpha1.ReachesAdmission(resource):
		return useAuthorization, true
	case !m.snapshot.IsClusterScoped(resource) || resource == (schema.GroupResource{Resource: "namespaces"}):
		return "", true
	case !m.isSystems():
		return "it is cluster-scoped, and a tenant's policy judges only the tenant's namespaces", true
	case !m.isAskedEverywhere && kind.Group != v1alpha1.Group:
		return "it is cluster-scoped, and " + onlyTenants, true
	}
	return "", true
}
