package install

import (
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// ownObjects returns the webhooks for tenants' cluster-scoped objects. Older manifests lack them, which must not make
// admission count as inactive. Writes of the cluster's own CRDs and volumes are not sent, so they work while tenantgate
// is down.
func (o Options) ownObjects() []hook {
	const name = "(object != null ? object : oldObject).metadata.name"
	// The review that authorizes a POST has no name, so tenantgate has allowed it on trust. The API server finds those
	// requests by asking again with the name.
	isOnTrust := "request.operation == 'CREATE' && !authorizer.group(request.resource.group)" +
		".resource(request.resource.resource).name(" + name + ").check('create').allowed()"
	if o.Managed {
		isOnTrust = "has(request.userInfo.groups) && " +
			"request.userInfo.groups.exists(g, g.startsWith('" + v1alpha1.AllowedGroupPrefix + "'))"
	}
	return []hook{
		{
			name: "own-names", system: skipped,
			rules: slices.Concat(
				on(writes, registration.ClusterScope, "apiextensions.k8s.io", "customresourcedefinitions"),
				on(writes, registration.ClusterScope, "", "persistentvolumes"),
			),
			conditions: []condition{notControlPlane, notNodes, notNeededWhileDown, {
				Name: "of-a-tenant", Expression: name + ".endsWith('" + v1alpha1.OwnSuffix + "') || " + isOnTrust,
			}},
		},
		{
			name: "own-groups", system: skipped, rules: on(writes, registration.ClusterScope, "*", "*"),
			conditions: []condition{
				{Name: "of-a-tenant", Expression: "request.resource.group.endsWith('" + v1alpha1.OwnSuffix + "')"},
				notControlPlane, notNeededWhileDown,
			},
		},
	}
}

// CheckOwnObjects is CheckWebhooks for the webhooks of tenants' cluster-scoped objects.
func (o Options) CheckOwnObjects(stored *registration.ValidatingWebhookConfiguration) error {
	return check(stored, o.adapt(o.ownObjects()...))
}

// OwnFence returns the ClusterRole and the binding by which the gateway of a managed cluster reaches a tenant's
// cluster-scoped custom resources. RBAC has no pattern for API groups, so the role lists them.
func OwnFence(tenant string, groups []string) []metav1.Object {
	name := v1alpha1.AllowedGroupPrefix + tenant
	everything := rule("", "*", "*")
	everything.APIGroups = groups
	return boundInCluster(name, groupSubject(name), everything)
}
