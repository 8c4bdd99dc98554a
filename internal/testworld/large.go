package testworld

import (
	"fmt"
	"math/rand/v2"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Each tenant of a generated world has a home and four projects, with two bindings in each of the five.
const projects = 4

// Roles returns the ClusterRoles that a generated world binds.
func Roles() []metav1.Object {
	role := func(name string, verbs ...string) metav1.Object {
		return &rbacv1.ClusterRole{
			TypeMeta: kinds.RBACType("ClusterRole"), ObjectMeta: metav1.ObjectMeta{Name: name},
			Rules: []rbacv1.PolicyRule{
				{
					APIGroups: []string{"apps"}, Resources: []string{"deployments", "replicasets", "statefulsets"},
					Verbs: verbs,
				},
				{APIGroups: []string{"batch"}, Resources: []string{"cronjobs", "jobs"}, Verbs: verbs},
				{
					APIGroups: []string{""},
					Resources: []string{"configmaps", "persistentvolumeclaims", "services", "pods"}, Verbs: verbs,
				},
			},
		}
	}
	return []metav1.Object{
		role("reader", "get", "list", "watch"),
		role("writer", "get", "list", "watch", "create", "update", "patch", "delete"),
	}
}

// NewBinding returns a RoleBinding to one of Roles.
func NewBinding(namespace, name, role, kind, subject string) *rbacv1.RoleBinding {
	return &rbacv1.RoleBinding{
		TypeMeta: kinds.RBACType("RoleBinding"), ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
		RoleRef:  rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		Subjects: []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: kind, Name: subject}},
	}
}

// Generated returns the objects of the tenant "t<number>": itself, and then each namespace with its bindings.
func Generated(number int) []metav1.Object {
	name := fmt.Sprint("t", number)
	person := func(what ...any) string { return "corp:" + name + ":" + fmt.Sprint(what...) }
	tenant := &v1alpha1.Tenant{
		TypeMeta:   kinds.OurType("Tenant"),
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: v1alpha1.TenantSpec{
			Identities: []v1alpha1.Identity{{Provider: "corp", Value: name}},
			Owners:     []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: person("owner")}},
		},
	}
	objects := []metav1.Object{tenant}
	for i := range projects + 1 {
		namespace := &corev1.Namespace{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{
				Name: v1alpha1.Home(name), Labels: (&tenancy.Tenant{Name: name}).NamespaceLabels(),
			},
		}
		if i < projects {
			namespace.Name = fmt.Sprint(name, "-p", i)
			namespace.Annotations = map[string]string{
				v1alpha1.OwnersAnnotation: `[{"kind":"User","name":"` + person("lead", i) + `"}]`,
			}
		}
		objects = append(objects, namespace,
			NewBinding(namespace.Name, "writer", "writer", rbacv1.UserKind, person("user", i)),
			NewBinding(namespace.Name, "readers", "reader", rbacv1.GroupKind, person("team", i)))
	}
	return objects
}

// Asked returns a random request in a generated world, and the correct decision. Of every ten requests, about eight are
// allowed (in four different ways), one gets no opinion, and one is denied because it is in another tenant.
func Asked(random *rand.Rand, tenants int) (authorizationv1.SubjectAccessReviewSpec, authorizer.Decision) {
	number, project := random.IntN(tenants), random.IntN(projects)
	tenant := fmt.Sprint("t", number)
	who, team, verb, want := "visitor", "guests", "get", authorizer.DecisionAllow
	switch random.IntN(10) {
	case 0, 1, 2:
		who, verb = fmt.Sprint("user", project), "update"
	case 3, 4, 5:
		team = fmt.Sprint("team", project)
	case 6:
		team = fmt.Sprint("team", projects)
	case 7:
		who = "owner"
	case 8:
		team, verb, want = fmt.Sprint("team", project), "delete", authorizer.DecisionNoOpinion
	default:
		who, number, want = "owner", (number+1)%tenants, authorizer.DecisionDeny
	}
	return authorizationv1.SubjectAccessReviewSpec{
		User: "corp:" + tenant + ":" + who, UID: fmt.Sprintf("%032x", random.Uint64()),
		Groups: []string{
			"corp:" + tenant + ":staff", "corp:" + tenant + ":" + team, v1alpha1.TenantGroupPrefix + tenant,
			user.AllAuthenticated,
		},
		Extra: map[string]authorizationv1.ExtraValue{v1alpha1.TenantKey: {tenant}, v1alpha1.ProviderExtra: {"corp"}},
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: fmt.Sprint("t", number, "-p", project), Verb: verb, Version: "v1",
			Resource: []string{"pods", "configmaps", "services"}[random.IntN(3)],
			Name:     fmt.Sprint("web-", random.IntN(1000)),
		},
	}, want
}
