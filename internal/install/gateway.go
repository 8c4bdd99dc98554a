package install

import (
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const (
	// Gateway is the name of the gateway's service account, roles and Service.
	Gateway = Name + "-gateway"
	// GatewayHost is the name by which pods check the gateway's certificate.
	GatewayHost = Gateway + "." + v1alpha1.SystemHome + ".svc"
)

// gatewayAccount returns the service account with which the gateway reads. It may not get every resource, because a
// GET of pods/exec or nodes/proxy does more than read.
func gatewayAccount() []metav1.Object {
	return []metav1.Object{
		&corev1.ServiceAccount{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta: objectMeta(v1alpha1.SystemHome, Gateway),
		},
		&rbacv1.ClusterRole{
			TypeMeta: rbacKind("ClusterRole"), ObjectMeta: objectMeta("", Gateway),
			Rules: []rbacv1.PolicyRule{rule("*", "*", "list watch"), rule("", "namespaces", "get")},
		},
		&rbacv1.ClusterRoleBinding{
			TypeMeta:   rbacKind("ClusterRoleBinding"),
			ObjectMeta: objectMeta("", Gateway),
			RoleRef:    roleRef("ClusterRole", Gateway),
			Subjects: []rbacv1.Subject{
				{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemHome, Name: Gateway},
			},
		},
	}
}
