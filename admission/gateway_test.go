package admission_test

import (
	"encoding/json"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const gatewayPod = `{metadata: {name: p, labels: {tenantgate.io/gateway: "true"}}, spec: {
 initContainers: [{name: i}],
 containers: [{name: c, env: [{name: A, value: b}, {name: KUBERNETES_SERVICE_HOST, value: x}]}],
 volumes: [{name: ca, projected: {sources: [{configMap: {name: kube-root-ca.crt}}]}},
  {name: token, projected: {sources: [{serviceAccountToken: {path: token}}, {configMap: {name: kube-root-ca.crt}}]}}]}}`

func TestLabelPointsAPodAtTheGateway(t *testing.T) {
	for _, settings := range []string{"", "metadata: {pods: {annotations: {team: labs}}}"} {
		gate := admission.New(labsWorld(t, settings), admission.Options{Gateway: func() admission.Gateway {
			return admission.Gateway{Host: "gateway", Port: "443", CA: "PEM"}
		}})
		review := scenario{who: controller, request: "CREATE pods in labs-x", new: gatewayPod}.review(t)
		for range 2 { // the API server can call the webhook again
			response, err := gate.Mutate(t.Context(), review)
			patch, _ := jsonpatch.DecodePatch(response.Patch)
			if err == nil {
				review.Object.Raw, err = patch.Apply(review.Object.Raw)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		var pod corev1.Pod
		if err := json.Unmarshal(review.Object.Raw, &pod); err != nil {
			t.Fatal(err)
		}
		env, volumes := pod.Spec.Containers[0].Env, pod.Spec.Volumes
		if len(env) != 3 || env[0].Value != "gateway" || env[1].Value != "443" || env[2].Name != "A" ||
			len(pod.Spec.InitContainers[0].Env) != 2 ||
			pod.Annotations[v1alpha1.GatewayCAAnnotation] != "PEM" ||
			(pod.Annotations["team"] == "") != (settings == "") ||
			volumes[0].Projected.Sources[0].ConfigMap == nil || volumes[1].Projected.Sources[1].DownwardAPI == nil {
			t.Errorf("with %q: got %s", settings, review.Object.Raw)
		}
	}
}

func TestLabelWithoutEffectWarns(t *testing.T) {
	for value, want := range map[string]string{`"true"`: "has no gateway", `"yes"`: "must be"} {
		pod := strings.Replace(gatewayPod, `"true"`, value, 1)
		review := scenario{who: controller, request: "CREATE pods in acme-web", new: pod}.review(t)
		response, err := admitter(world(t)).Mutate(t.Context(), review)
		if err != nil || !strings.Contains(strings.Join(response.Warnings, ""), want) {
			t.Errorf("got %+v, %v", response, err)
		}
	}
}
