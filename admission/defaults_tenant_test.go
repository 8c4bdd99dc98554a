package admission_test

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestTenantDefaultsKeepWhatTheAuthorWrote(t *testing.T) {
	options := tenancy.Options{
		DefaultQuota:    corev1.ResourceList{"pods": resource.MustParse("200")},
		DefaultRequests: corev1.ResourceList{"cpu": resource.MustParse("100m")},
	}
	withoutClass := testworld.New(t, options)
	withClass := testworld.New(t, options,
		testworld.Ours("TenantClass", `usual, annotations: {tenantgate.io/default-class: "true"}`, "{}"))
	const (
		written  = "readOnly: false, quota: {pods: 50, requests.memory: 1024Mi}"
		requests = "defaultRequests: {cpu: 100m}"
		defaults = `spec: {quota: {pods: "200"}, ` + requests + "}"
	)
	for _, c := range []struct {
		world      *testworld.World
		sent, want string
	}{
		{withoutClass, "", defaults},
		{withoutClass, "spec: null", defaults},
		{withoutClass, "spec: {quota: {}}", defaults},
		{withoutClass, "spec: {" + written + "}", "spec: {" + written + ", " + requests + "}"},
		{withClass, "spec: {" + written + "}", "spec: {" + written + ", class: usual}"},
	} {
		const request = "CREATE tenants.tenantgate.io"
		review := scenario{who: ops, request: request, new: "{metadata: {name: new}, " + c.sent + "}"}.review(t)
		want := scenario{who: ops, request: request, new: "{metadata: {name: new}, " + c.want + "}"}.review(t)
		response, err := admitter(c.world).Mutate(t.Context(), review)
		if err != nil {
			t.Fatal(err)
		}
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err != nil {
			t.Fatalf("%q: %v", c.sent, err)
		}
		if got, err := patch.Apply(review.Object.Raw); err != nil || !jsonpatch.Equal(got, want.Object.Raw) {
			t.Errorf("%q:\n got %s, %v\nwant %s", c.sent, got, err, want.Object.Raw)
		}
	}
}
