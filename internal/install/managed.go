package install

import (
	"fmt"
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// These objects exist only on a managed cluster.
const (
	// Impersonator is the service account through which the gateway forwards requests.
	Impersonator = Name + "-impersonator"
	// FenceRole allows everything. In each tenant's namespace, a RoleBinding of this name gives it to the group that
	// the gateway adds for that tenant.
	FenceRole = Name + ":allowed"
	// TenantLevelGroup is the group that the gateway adds for a request about Tenants, classes, Namespaces, CRDs or
	// PersistentVolumes. It is also the name of its ClusterRole.
	// No Tenant can be called "tenant-level".
	TenantLevelGroup = v1alpha1.AllowedGroupPrefix + "tenant-level"
)

func managedObjects() []metav1.Object {
	account := rbacv1.Subject{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemHome, Name: Impersonator}
	const own = Name + ":managed"
	return slices.Concat(
		[]metav1.Object{serviceAccount(Impersonator), clusterRole(FenceRole, rule("*", "*", "*"))},
		boundInCluster(Impersonator, []rbacv1.Subject{account},
			rule("", "users groups serviceaccounts", "impersonate"),
			rule("authentication.k8s.io", "*", "impersonate"), // the UID, and each key of an extra
		),
		boundInCluster(TenantLevelGroup, groupSubject(TenantLevelGroup),
			rule("", "namespaces", "get list watch create patch"), // an apply that creates is a patch
			rule(v1alpha1.Group, "tenants", "get list watch create update patch delete"),
			rule(v1alpha1.Group, "tenantclasses", "get list watch"),
			rule("apiextensions.k8s.io", "customresourcedefinitions", "get list watch create update patch delete"),
			rule("", "persistentvolumes", "get list watch create update patch delete"),
		),
		boundInCluster(own, ownSubjects,
			rule(registration.GroupName, "mutatingwebhookconfigurations validatingwebhookconfigurations",
				"get update", Name),
			rule(rbacv1.GroupName, "clusterroles clusterrolebindings", "create patch delete"), // for OwnFence
		),
		boundInHome(own,
			rule("", "serviceaccounts/token", "create", Impersonator),
			rule("", "secrets", "get", v1alpha1.CertificateSecret),
		),
	)
}

// requests is sent what the other webhooks leave out, so that a service account cannot write a status or bind a pod.
// Events and leases stay out: no rule forbids them, and they are written all the time.
var requests = hook{
	name:       "requests",
	rules:      on([]registration.OperationType{registration.OperationAll}, registration.NamespacedScope, "*", "*/*"),
	namespaces: inTenantNamespaces,
	conditions: []condition{{
		Name: "not-sent-already",
		Expression: "has(request.subResource) && request.subResource != '' ? " +
			"!(request.subResource in ['ephemeralcontainers', 'eviction', 'resize', 'scale']) : " +
			"request.resource.group == '' && request.resource.resource == 'bindings'",
	}},
	system: skipped,
}

// treatment says what a webhook does with system callers on a managed cluster. There, the provider's own users upgrade
// and repair the cluster, and administrators need not be in system:masters.
type treatment int

const (
	asAnybody treatment = iota
	skipped
	sentWhileUp
)

// adapt returns the hooks as they are registered.
func (o Options) adapt(hooks ...hook) (adapted []hook) {
	isSystem := o.systemCallers()
	for _, h := range hooks {
		if !o.Managed || h.system == asAnybody {
			adapted = append(adapted, h)
			continue
		}
		adapted = append(adapted, h.with(condition{Name: "not-a-system-caller", Expression: "!(" + isSystem + ")"}))
		if h.system == sentWhileUp {
			h.name, h.optional = h.name+"-by-the-system", true
			adapted = append(adapted, h.with(condition{Name: "a-system-caller", Expression: isSystem}))
		}
	}
	return adapted
}

func (h hook) with(more condition) hook {
	h.conditions = append(slices.Clone(h.conditions), more)
	return h
}

// systemCallers returns a CEL expression for those that the API server can recognize. It cannot tell which service
// accounts are tenants', so only those of exempt namespaces are included.
func (o Options) systemCallers() string {
	const name = "request.userInfo.username"
	users := slices.Concat([]string{kubeletClient}, o.SystemUsers, o.ExemptUsers)
	groups := slices.Concat([]string{user.SystemPrivilegedGroup, user.NodesGroup, kubeadmAdmins}, o.SystemGroups)
	namespaces := slices.Concat([]string{metav1.NamespaceSystem, v1alpha1.SystemHome}, o.ExemptNamespaces)
	return fmt.Sprintf("%[1]s.startsWith('system:') && !%[1]s.startsWith('%[2]s') && %[1]s != '%[3]s' || "+
		"%[1]s in %[4]s || !%[5]s || %[6]s",
		name, serviceaccount.ServiceAccountUsernamePrefix, user.Anonymous, celList(users...),
		inNoGroup("request.userInfo.groups", groups...), isAccountOf(name, namespaces))
}
