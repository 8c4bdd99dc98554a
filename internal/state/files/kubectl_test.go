package files_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestWhatKubectlAppliesIsRead(t *testing.T) {
	object := func(apiVersion, kind, metadata string) string {
		return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {%s}}", apiVersion, kind, metadata)
	}
	const (
		rbac      = "rbac.authorization.k8s.io/v1"
		namespace = `{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": %q, ` +
			`"annotations": {"a": "\ud83d\ude00\/"}}}`
		clusterWide = `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, ` +
			`metadata: {name: dials.x.io}, spec: {scope: Cluster}}`
	)
	for content, want := range map[string]string{
		"{apiVersion: " + rbac + ", kind: RoleList, items: [{metadata: {name: a, namespace: x}}, " +
			object(rbac, "Role", "name: b, namespace: x") + "]}": "Role x/a, Role x/b",
		"{apiVersion: v1, kind: List, items: [{apiVersion: v1, kind: NamespaceList, " +
			"items: [{metadata: {name: a}}]}]}": "Namespace a",
		"{apiVersion: v1, kind: PodList, items: null}": "",
		fmt.Sprintf(namespace+"\n"+namespace+namespace, "a", "b",
			"c"): "Namespace a, Namespace b, Namespace c",
		object("apiregistration.k8s.io/v1", "APIService", "name: a"):         "APIService.apiregistration.k8s.io a",
		object("capsule.clastix.io/v1beta2", "Tenant", "name: a"):            "Tenant.capsule.clastix.io a",
		object("serving.knative.dev/v1", "Service", "name: a, namespace: x"): "Service.serving.knative.dev x/a",
		object("rbacmanager.reactiveops.io/v1beta1", "RBACDefinition",
			"name: a"): "RBACDefinition.rbacmanager.reactiveops.io a",
		object("x.io/v1", "AllowList", "name: a"):                         "AllowList.x.io a",
		object("v1", "Service", "name: a"):                                "Service default/a",
		object(rbac, "ClusterRole", "name: a, namespace: x"):              "ClusterRole a",
		object("storage.k8s.io/v1", "CSIDriver", "name: a, namespace: x"): "CSIDriver.storage.k8s.io a",
		object("x.io/v1", "Dial", "name: a, namespace: x") + "\n---\n" +
			clusterWide: "CustomResourceDefinition dials.x.io, Dial.x.io a",
	} {
		loaded, fault := load(t, "a.json", content)
		var got []string
		for key := range maps.Keys(loaded.Objects) {
			got = append(got, key.String())
		}
		if slices.Sort(got); fault != "" || strings.Join(got, ", ") != want {
			t.Errorf("%s\n got %q %s\nwant %s", content, got, fault, want)
		}
	}
}

func TestObjectsMeanWhatTheyWouldInACluster(t *testing.T) {
	loaded, fault := load(t, "a.json",
		`{"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "web", "annotations": {"a": "\ud83d\ude00"}}}`,
		"b.yaml", testworld.Rego(v1alpha1.SystemHome, "p",
			"parameters: {relaxed: no, strict: on, quoted: 'no', day: 2026-01-01}", "deny := true"),
		"c.yaml", "{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: web}, "+
			"spec: {containers: [{resources: {limits: {cpu: 2}}}]}}")
	if fault != "" {
		t.Fatal(fault)
	}
	namespace := loaded.Objects[state.Key{Kind: state.NamespaceKind, Name: "web"}]
	if namespace.GetLabels()[corev1.LabelMetadataName] != "web" || namespace.GetAnnotations()["a"] != "\U0001F600" {
		t.Errorf("got %+v", namespace)
	}
	policy, _ := loaded.Objects[state.Key{
		Kind: state.RegoKind, Namespace: v1alpha1.SystemHome, Name: "p",
	}].(*v1alpha1.RegoPolicy)
	if got := string(policy.Spec.Parameters.Raw); got !=
		`{"day":"2026-01-01","quoted":"no","relaxed":false,"strict":true}` {
		t.Errorf("the parameters are %s", got)
	}
	pod, _ := loaded.Objects[state.Key{Kind: "Pod", Namespace: "web", Name: "p"}].(*corev1.Pod)
	if got := pod.Spec.Containers[0].Resources.Requests.Cpu().String(); got != "2" {
		t.Errorf("the pod requests %s CPUs", got)
	}
}
