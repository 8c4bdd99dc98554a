package admission_test

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	jsonpatch "github.com/evanphx/json-patch/v5"
	admissionv1 "k8s.io/api/admission/v1"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/ledger"
)

func deviceClaim(name string, devices int, metadata string) string {
	return fmt.Sprintf(
		`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s, uid: %[1]s, namespace: labs-x, %s},
		spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: %d}}]}}}`, name, metadata, devices)
}

func devicePod(name, extended string, devices int) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: %s, uid: %[1]s, namespace: labs-x},
		spec: {containers: [{name: c, resources: {requests: {%s: %d}}}]}}`, name, extended, devices)
}

func TestDevicesCountUnderEveryName(t *testing.T) {
	const (
		claims, pods = "CREATE resourceclaims.resource.k8s.io in labs-x", "CREATE pods in labs-x"
		implicit     = "deviceclass.resource.kubernetes.io/gpu"
		class        = "{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, " +
			"spec: {extendedResourceName: x.io/gpu}}"
		forPod = `annotations: {resource.kubernetes.io/extended-resource-claim: "true"}, ` +
			`ownerReferences: [{kind: Pod, name: p, controller: true}]`
	)
	for _, name := range []string{
		"gpu.deviceclass.resource.k8s.io/devices", "requests.x.io/gpu", "requests." + implicit,
	} {
		synctest.Test(t, func(t *testing.T) {
			w := labsWorld(t, "quota: {"+name+": 5}", class, deviceClaim("old", 1, ""), devicePod("p", "x.io/gpu", 2),
				deviceClaim("of-p", 2, forPod))
			ledgers := ledger.InMemory(w.Store, slog.New(slog.DiscardHandler))
			go func() { _ = ledgers.Settle(t.Context()) }()
			defer time.Sleep(time.Second) // for the last batch
			fromTemplate := strings.Replace(forPod, "{", "{resource.kubernetes.io/pod-claim-name: c, ", 1)
			checkWith(t, admission.New(w, admission.Options{Quota: ledgers}), []scenario{
				{lee, claims, "", deviceClaim("a", 8, ""), "used " + name + "=3"},
				{lee, claims, "", deviceClaim("a", 8, forPod), "only the scheduler"},
				{controller, claims, "", deviceClaim("a", 8, fromTemplate), "exceeded quota"},
				{lee, pods, "", devicePod("a", "x.io/gpu", 3), "exceeded quota"},
				{lee, pods, "", devicePod("a", implicit, 3), "exceeded quota"},
				{lee, pods, "", devicePod("a", implicit, 1), ""},
				{lee, claims, "", deviceClaim("b", 1, ""), ""},
				{lee, claims, "", deviceClaim("c", 1, ""), "exceeded quota"},
			})
		})
	}
}

func TestARequestForNoDevicesBuysNoToleration(t *testing.T) {
	const toleration = "{key: x.io/gpu, operator: Exists, effect: NoSchedule}"
	spec := func(amounts, tolerations string) string {
		return withSpec(
			"p", fmt.Sprintf(
				"{containers: [{name: c, resources: {requests: {%s}, limits: {%[1]s}}}], tolerations: [%s]}", amounts,
				tolerations))
	}
	gate := admitter(labsWorld(t, ""))
	none := scenario{lee, "CREATE pods in labs-x", "", spec("x.io/gpu: 0", toleration), "cannot have the toleration"}
	checkWith(t, gate, []scenario{none, {lee, none.request, "", spec("x.io/gpu: 1", toleration), ""}})

	review := none.review(t)
	response, _ := gate.Mutate(t.Context(), review)
	patch, err := jsonpatch.DecodePatch(response.Patch)
	if err != nil {
		t.Fatal(err)
	}
	none.new = spec("", "")
	if got, err := patch.Apply(review.Object.Raw); err != nil || !jsonpatch.Equal(got, none.review(t).Object.Raw) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestGroupsOfPodsKeepToTheTenantsPriorities(t *testing.T) {
	const critical, refused = "{priorityClassName: system-cluster-critical}", "cannot use the priority class"
	write := func(request, resource, old, spec, want string) scenario {
		return scenario{lee, request + " " + resource + ".scheduling.k8s.io in labs-x", old, withSpec("g", spec), want}
	}
	check(t, labsWorld(t, "allow: {priorityClasses: [batch]}"), []scenario{
		write("CREATE", "podgroups", "", "{priorityClassName: batch}", ""),
		write("CREATE", "podgroups", "", critical, refused),
		write("CREATE", "compositepodgroups", "", critical, refused),
		write("CREATE", "workloads", "", "{compositePodGroupTemplates: [{podGroupTemplates: [{}, "+critical+"]}]}",
			refused),
		write("UPDATE", "podgroups", withSpec("g", critical), critical, ""),
	})
}

func TestAnEvictionRequestCannotNameAManagedPod(t *testing.T) {
	request := func(pod, want string) scenario {
		return scenario{
			lee, "CREATE evictionrequests.lifecycle.k8s.io in labs-x", "",
			withSpec("e", "{target: {pod: {name: "+pod+"}}}"), want,
		}
	}
	check(
		t, labsWorld(t, "", "{apiVersion: v1, kind: Pod, metadata: {name: agent, namespace: labs-x, "+
			"labels: {tenantgate.io/managed: x}}}"),
		[]scenario{request("agent", "not the tenant's to evict"), request("web", "")})
}

func TestDefaultRequestsDoNotRestoreADroppedDevice(t *testing.T) {
	const toleration = "{key: x.io/gpu, operator: Exists, effect: NoSchedule}"
	gate := admitter(labsWorld(t, "quota: {requests.cpu: 1}, defaultRequests: {cpu: 100m}"))
	pod := func(resources, tolerations string) *admissionv1.AdmissionRequest {
		spec := "{containers: [{name: c, resources: " + resources + "}], tolerations: [" + tolerations + "]}"
		return scenario{who: lee, request: "CREATE pods in labs-x", new: withSpec("p", spec)}.review(t)
	}
	for _, resources := range []string{"{limits: {x.io/gpu: 0}}", "{requests: {x.io/gpu: 0}, limits: {x.io/gpu: 0}}"} {
		review := pod(resources, toleration)
		response, _ := gate.Mutate(t.Context(), review)
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err != nil {
			t.Fatal(err)
		}
		got, err := patch.Apply(review.Object.Raw)
		if err != nil || !jsonpatch.Equal(got, pod("{requests: {cpu: 100m}, limits: {}}", "").Object.Raw) {
			t.Errorf("%s became %s, %v", resources, got, err)
		}
	}
}
