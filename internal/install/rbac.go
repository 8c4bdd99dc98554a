package install

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func rule(group, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{
		APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs),
		ResourceNames: names,
	}
}

var (
	clusterRules = []rbacv1.PolicyRule{
		// Quota can count any kind, as Kubernetes' own quota controller can.
		rule("*", "*", "list watch"),
		rule(rbacv1.GroupName, "roles clusterroles", "get"),
		// Copied Roles and RoleBindings grant permissions that tenantgate itself does not have.
		rule(rbacv1.GroupName, "roles clusterroles", "bind escalate"),
		rule("", "namespaces", "get create patch delete"),
		// A tenant's own are deleted with it.
		rule("apiextensions.k8s.io", "customresourcedefinitions", "delete"),
		rule("", "persistentvolumes", "delete"),
		rule("flowcontrol.apiserver.k8s.io", "flowschemas", "create patch delete"),
		rule(v1alpha1.Group, "tenants", "create patch"),
		rule(v1alpha1.Group, "tenantclasses", "patch"),
		statusRule(),
	}
	homeRules = []rbacv1.PolicyRule{
		// ConfigMaps can be copied, so the ClusterRole already allows writing the ledgers and the leader's reports.
		rule("", "configmaps", "get"),
		rule("coordination.k8s.io", "leases", "create"),
		rule("coordination.k8s.io", "leases", "get update", Name),
		rule("", "serviceaccounts/token", "create", Gateway),
	}
)

// publicRules grants the reads that tenantgate leaves to RBAC. A tenant could not grant them to itself.
func publicRules() (rules []rbacv1.PolicyRule) {
	for _, class := range tenancy.PublicClasses() {
		rules = append(rules, rule(class.Group, class.Resource, "get list watch"))
	}
	return append(rules, rule(rbacv1.GroupName, "clusterroles", "get", tenancy.PublicRoles()...))
}

// Each of tenantgate's kinds has a status, which the leader writes.
func statusRule() rbacv1.PolicyRule {
	var resources []string
	for _, kind := range kinds.Ours() {
		resources = append(resources, kind.Resource+"/status")
	}
	return rule(v1alpha1.Group, strings.Join(resources, " "), "patch")
}

func roles(options Options) []metav1.Object {
	ours := slices.Clone(clusterRules)
	for _, kind := range kinds.Copied(options.PublishKinds) {
		resource := cmp.Or(options.Plurals[kind], kinds.ResourceOf(kind).Resource)
		ours = append(ours, rule(kind.Group, resource, "create update delete"))
	}
	everybody := groupSubject(user.AllAuthenticated)
	if options.AuditOnly {
		everybody = nil
	}
	return slices.Concat(
		boundInCluster(Name, ownSubjects, ours...),
		boundInHome(Name, homeRules...),
		boundInCluster(Name+":public", everybody, publicRules()...),
	)
}

var ownSubjects = []rbacv1.Subject{
	{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemHome, Name: Name},
	{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: User},
}

func groupSubject(name string) []rbacv1.Subject {
	return []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: name}}
}

func serviceAccount(name string) *corev1.ServiceAccount {
	return &corev1.ServiceAccount{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
		ObjectMeta: objectMeta(v1alpha1.SystemHome, name),
	}
}

func clusterRole(name string, rules ...rbacv1.PolicyRule) *rbacv1.ClusterRole {
	return &rbacv1.ClusterRole{TypeMeta: kinds.RBACType("ClusterRole"), ObjectMeta: objectMeta("", name), Rules: rules}
}

// boundInCluster returns a ClusterRole and its binding.
func boundInCluster(name string, subjects []rbacv1.Subject, rules ...rbacv1.PolicyRule) []metav1.Object {
	return []metav1.Object{clusterRole(name, rules...), &rbacv1.ClusterRoleBinding{
		TypeMeta: kinds.RBACType("ClusterRoleBinding"), ObjectMeta: objectMeta("", name),
		RoleRef: roleRef("ClusterRole", name), Subjects: subjects,
	}}
}

// boundInHome returns a Role in the system's home, and its binding to tenantgate.
func boundInHome(name string, rules ...rbacv1.PolicyRule) []metav1.Object {
	meta := objectMeta(v1alpha1.SystemHome, name)
	return []metav1.Object{
		&rbacv1.Role{TypeMeta: kinds.RBACType("Role"), ObjectMeta: meta, Rules: rules},
		&rbacv1.RoleBinding{
			TypeMeta: kinds.RBACType("RoleBinding"), ObjectMeta: meta,
			RoleRef: roleRef("Role", name), Subjects: ownSubjects,
		},
	}
}

func roleRef(kind, name string) rbacv1.RoleRef {
	return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
}
