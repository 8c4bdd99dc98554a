package quota_test

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func TestUsage(t *testing.T) {
	const one = "{resources: {requests: {cpu: 1}}}"
	for _, c := range []struct{ resource, object, want string }{
		{
			"pods", "spec: {overhead: {cpu: 100m}, containers: [" + one + "," + one + "], initContainers: [" + one +
				"]}", "count/pods=1,cpu=2100m,pods=1,requests.cpu=2100m",
		},
		{
			"pods", "spec: {containers: [" + one +
				"], initContainers: [{restartPolicy: Always, resources: {requests: {cpu: 2}}}]}",
			"count/pods=1,cpu=3,pods=1,requests.cpu=3",
		},
		{
			"pods", "spec: {containers: [" + one + "], initContainers: [{resources: {requests: {cpu: 5}}}]}",
			"count/pods=1,cpu=5,pods=1,requests.cpu=5",
		},
		{
			"pods", "spec: {containers: [" + one + "], resources: {requests: {cpu: 4}, limits: {cpu: 6}}}",
			"count/pods=1,cpu=4,limits.cpu=6,pods=1,requests.cpu=4",
		},
		{
			"pods", "spec: {containers: [{resources: {requests: {x.io/gpu: 1, hugepages-2Mi: 4Mi}}}]}",
			"count/pods=1,hugepages-2Mi=4Mi,pods=1,requests.hugepages-2Mi=4Mi,requests.x.io/gpu=1",
		},
		{"pods", "{spec: {containers: [" + one + "]}, status: {phase: Succeeded}}", "count/pods=1"},
		{
			"pods", "{spec: {containers: [{}], resources: {requests: {cpu: 1}}}, " +
				"status: {resources: {requests: {cpu: 8}}}}",
			"count/pods=1,cpu=8,pods=1,requests.cpu=8",
		},
		{
			quota.DeviceClaims,
			`{kind: ResourceClaim, spec: {devices: {requests: [{exactly: {deviceClassName: a, count: 2}},
			{deviceClassName: a},
			{firstAvailable: [{deviceClassName: a, count: 4}, {deviceClassName: a, count: 3}, {deviceClassName: b,
			allocationMode: All}]}]}}}`,
			"a.deviceclass.resource.k8s.io/devices=7,b.deviceclass.resource.k8s.io/devices=32," +
				"count/resourceclaims.resource.k8s.io=1",
		},
		{"services", "spec: {ports: [{}]}", "count/services=1,services=1"},
		{"services", "spec: {type: NodePort, ports: [{}, {}]}", "count/services=1,services=1,services.nodeports=2"},
		{
			"services", "spec: {type: LoadBalancer, allocateLoadBalancerNodePorts: false, ports: [{}, {nodePort: 1}]}",
			"count/services=1,services=1,services.loadbalancers=1,services.nodeports=1",
		},
		{
			"persistentvolumeclaims", "{spec: {storageClassName: a, resources: {requests: {storage: 1Gi}}}, " +
				"status: {allocatedResources: {storage: 2Gi}}}",
			"a.storageclass.storage.k8s.io/persistentvolumeclaims=1," +
				"a.storageclass.storage.k8s.io/requests.storage=2Gi,count/persistentvolumeclaims=1," +
				"persistentvolumeclaims=1,requests.storage=2Gi",
		},
		{"secrets", "{}", "count/secrets=1,secrets=1"},
		{"services.serving.knative.dev", "{}", "count/services.serving.knative.dev=1"},
	} {
		resource := schema.ParseGroupResource(c.resource)
		object := quota.NewObject(resource)
		if err := yaml.Unmarshal([]byte(c.object), object); err != nil {
			t.Fatal(err)
		}
		used := quota.Usage(resource, object)
		if got := quota.Format(used); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", c.object, got, c.want)
		}
		for name := range used {
			if of, ok := v1alpha1.QuotaResource(name); !ok || of != resource {
				t.Errorf("%s is a name for %v, %v", name, of, ok)
			}
		}
	}
}

func TestAllTextInMetadataHasASize(t *testing.T) {
	long := strings.Repeat("x", 4096)
	roles := schema.GroupResource{Group: rbacv1.GroupName, Resource: "roles"}
	for field, meta := range map[string]metav1.ObjectMeta{
		"name": {Name: long}, "generateName": {GenerateName: long}, "selfLink": {SelfLink: long},
		"labels": {Labels: map[string]string{"a": long}}, "annotations": {Annotations: map[string]string{"a": long}},
		"finalizers":      {Finalizers: []string{long}},
		"ownerReferences": {OwnerReferences: []metav1.OwnerReference{{Name: long}}},
	} {
		size := quota.Usage(roles, &rbacv1.Role{ObjectMeta: meta})[corev1.ResourceName("bytes/"+roles.String())]
		if size.Value() < int64(len(long)) {
			t.Errorf("a Role with 4 KiB in metadata.%s has the size %s", field, &size)
		}
	}
}
