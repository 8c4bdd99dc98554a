package admission_test

import (
	"context"
	"fmt"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func ExampleAdmitter_Validate() {
	snapshot := tenancy.New(tenancy.Options{}).
		With(&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}}).
		With(&corev1.Namespace{
			ObjectMeta: metav1.ObjectMeta{Name: "acme-web", Labels: map[string]string{v1alpha1.TenantKey: "acme"}},
		})
	gate := admission.New(tenancy.NewStaticSource(snapshot), admission.Options{})

	response, err := gate.Validate(context.Background(), &admissionv1.AdmissionRequest{
		UserInfo:  authenticationv1.UserInfo{Username: "alice", Groups: []string{"tenant:acme"}},
		Operation: admissionv1.Create, Namespace: "acme-web",
		Resource: metav1.GroupVersionResource{Version: "v1", Resource: "pods"},
		Object:   runtime.RawExtension{Raw: []byte(`{"spec": {"nodeName": "node-1"}}`)},
	})
	fmt.Println(response.Allowed, response.Result.Code, err)
	fmt.Println(response.Result.Message)
	for _, cause := range response.Result.Details.Causes {
		fmt.Printf("%s %q %s\n", cause.Type, cause.Field, cause.Message)
	}
	// Output:
	// false 403 <nil>
	// tenant "acme" cannot set nodeName "node-1": leave that to the scheduler
	// tenantgate.io/code "" NodeNameSet
	// tenantgate.io/argument "tenant" acme
	// tenantgate.io/argument "node" node-1
}
