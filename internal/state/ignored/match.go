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

// subresourceKinds lists the kinds of subresource requests. Each value says why admission does not receive that kind,
// or is empty if it does.
var subresourceKinds = map[string]string{
	"PodExecOptions": useAuthorization, "PodAttachOptions": useAuthorization, "PodPortForwardOptions": useAuthorization,
	"PodProxyOptions": useAuthorization, "ServiceProxyOptions": useAuthorization, "NodeProxyOptions": useAuthorization,
	"PodLogOptions": useAuthorization, "TokenRequest": useAuthorization, "Binding": useAuthorization,
	"Eviction": "an eviction is checked as the deletion of its Pod; match Pod, with the operation DELETE",
	"Scale":    "",
}

// match finds the kinds and namespaces in a policy's spec.match that never reach admission.
type match struct {
	snapshot          *tenancy.Snapshot
	policy            *v1alpha1.RegoPolicy
	isAskedEverywhere bool
}

func (m match) parts() (parts []string) {
	for i, entry := range m.policy.Spec.Match.Kinds {
		for _, kind := range entry.Kinds {
			if cause := m.whyUnmatchedInAll(entry.APIGroups, kind); cause != "" {
				parts = append(parts, fmt.Sprintf("spec.match.kinds[%d]: %.100q matches nothing: %s", i, kind, cause))
			}
		}
	}
	if m.policy.Spec.Target == v1alpha1.AuthorizationTarget || !m.isSystemPolicy() || m.isAskedEverywhere {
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

func (m match) isSystemPolicy() bool { return m.policy.Namespace == v1alpha1.SystemHome }

// whyUnmatchedInAll returns "" if the kind can match in any of the groups. One group is enough, because an entry often
// lists many groups and many kinds.
func (m match) whyUnmatchedInAll(groups []string, kind string) (cause string) {
	if len(groups) == 0 || slices.Contains(groups, "*") {
		if groups = kinds.GroupsOf(kind); groups == nil {
			return subresourceKinds[kind] // an unknown kind may be a custom one
		}
	}
	for _, group := range groups {
		switch why, exists := m.whyUnmatched(schema.GroupVersionKind{Group: group, Kind: kind}); {
		case why == "":
			return ""
		case exists || cause == "":
			cause = why
		}
	}
	return cause
}

func (m match) whyUnmatched(kind schema.GroupVersionKind) (cause string, exists bool) {
	resource := kinds.ResourceOf(kind).GroupResource()
	why, isSubresource := subresourceKinds[kind.Kind]
	switch {
	case kind.Kind == "*":
		return "", true
	case isSubresource && tenancy.IsBuiltIn(kind.Group) && !kinds.IsStored(resource):
		return why, true
	case !kinds.IsCustom(kind.Group) && (!tenancy.IsBuiltIn(kind.Group) || !kinds.MayExist(kind.GroupKind())):
		return "none of the entry's apiGroups has such a kind", false
	case !v1alpha1.ReachesAdmission(resource):
		return useAuthorization, true
	case !m.snapshot.IsClusterScoped(resource) || resource == (schema.GroupResource{Resource: "namespaces"}):
		return "", true
	case !m.isSystemPolicy():
		return "it is cluster-scoped, and a tenant's policy judges only the tenant's namespaces", true
	case !m.isAskedEverywhere && kind.Group != v1alpha1.Group:
		return "it is cluster-scoped, and " + onlyTenants, true
	}
	return "", true
}
