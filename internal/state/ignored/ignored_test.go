package ignored_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state/ignored"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func expect(t *testing.T, what string, parts []string, want string) {
	t.Helper()
	if got := strings.Join(parts, "; "); (got == "") != (want == "") || !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func TestQuotaNamesThatCountNothing(t *testing.T) {
	snapshot := testworld.New(t, tenancy.Options{},
		"{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: dials.x.io}, "+
			"spec: {scope: Namespaced}}",
		"{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}}").Latest()
	for name, want := range map[corev1.ResourceName]string{
		"pods": "", "count/namespaces": "", "count/jobs.batch": "", "count/dials.x.io": "", "hugepages-2Mi": "",
		"requests.x.io/gpu":                                "",
		"count/accesspolicies.tenantgate.io":               "",
		"count/services.loadbalancers":                     `write services.loadbalancers, without "count/"`,
		"count/requests.cpu":                               "write requests.cpu",
		"count/deployment.apps":                            "no such resource",
		"count/ingresses.extensions":                       "no such resource",
		"count/dial.x.io":                                  "no CRD has that name",
		"count/storageclasses.storage.k8s.io":              "cluster-scoped",
		"gpu.deviceclass.resource.k8s.io/devices":          "",
		"gpus.deviceclass.resource.k8s.io/devices":         "no DeviceClass",
		"requests.deviceclass.resource.kubernetes.io/gpus": "no DeviceClass",
		"requests.hugepages-2mb":                           "like 2Mi",
	} {
		expect(t, string(name), ignored.Quota(snapshot, "spec.quota", corev1.ResourceList{name: {}}), want)
	}
}

func TestMatchesThatNeverReachAdmission(t *testing.T) {
	snapshot := testworld.New(t, tenancy.Options{}).Latest()
	const system, tenant, binding = v1alpha1.SystemHome, "tenant-acme", "kinds: [{kinds: [ClusterRoleBinding]}]"
	for _, c := range []struct {
		home, match       string
		isAskedEverywhere bool
		want              string
	}{
		{
			system, `kinds: [{apiGroups: ["", apps], kinds: [Pod, Deployment, Namespace, "*"]}, {kinds: [Scale, ` +
				`Dial]}]`, false, "",
		},
		{system, `kinds: [{apiGroups: [extensions, networking.k8s.io], kinds: [Ingress]}, {apiGroups: [x.io], ` +
			`kinds: [Event]}]`, false, ""},
		{
			system, `kinds: [{apiGroups: [""], kinds: [Pod, PodExecOptions]}]`, true,
			`"PodExecOptions" matches nothing: admission is never asked`,
		},
		{system, `kinds: [{kinds: [Event]}]`, true, "never asked"},
		{system, `kinds: [{apiGroups: [policy], kinds: [Eviction]}]`, true, "deletion of its Pod"},
		{system, `kinds: [{apiGroups: [""], kinds: [Deployment]}]`, true, "none of the entry's apiGroups"},
		{system, `kinds: [{apiGroups: [extensions], kinds: [Ingress]}]`, true, "none of the entry's apiGroups"},
		{system, binding, true, ""},
		{system, binding, false, "--admit-everywhere"},
		{system, "namespaces: [acme-web, monitoring]", false, `"monitoring" matches nothing`},
		{tenant, binding, true, "a tenant's policy judges only"},
	} {
		policy := &v1alpha1.RegoPolicy{}
		policy.Namespace = c.home
		if err := yaml.UnmarshalStrict([]byte(c.match), &policy.Spec.Match); err != nil {
			t.Fatal(err)
		}
		expect(t, c.match, ignored.Parts(snapshot, policy, c.isAskedEverywhere), c.want)
	}
}
