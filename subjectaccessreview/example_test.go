package subjectaccessreview_test

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

func ExampleAuthorizer_Explain() {
	snapshot := tenancy.New(tenancy.Options{}).
		With(&v1alpha1.Tenant{
			ObjectMeta: metav1.ObjectMeta{Name: "acme"},
			Spec:       v1alpha1.TenantSpec{Owners: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: "alice"}}},
		}).
		With(&corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: "acme-web", Labels: map[string]string{v1alpha1.TenantKey: "acme"}},
		})
	gate := subjectaccessreview.New(tenancy.NewStaticSource(snapshot))

	for _, namespace := range []string{"acme-web", "kube-system"} {
		explanation, err := gate.Explain(context.Background(), authorizer.AttributesRecord{
			User:            &user.DefaultInfo{Name: "alice", Groups: []string{"tenant:acme"}},
			ResourceRequest: true, Verb: "list", Resource: "pods", Namespace: namespace,
		})
		switch {
		case err != nil:
			fmt.Println(err)
		case explanation.Refusal != nil:
			fmt.Println(namespace, explanation.Refusal.Code.Name)
		default:
			fmt.Println(namespace, explanation.Reason)
		}
	}
	// Output:
	// acme-web allowed by ownership of Tenant "acme"
	// kube-system NotInTenant
}
