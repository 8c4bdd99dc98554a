package tenancy_test

import (
	"encoding/json"
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const everySetting = `{quota: {pods: "1"}, defaultRequests: {cpu: "1"}, writesPerSecond: 1, reviewMillisPerSecond: 2,
regoMillisPerSecond: 3, ceiling: c, podSecurity: restricted, networkIsolation: {systemNamespaces: [a]},
nodes: {selector: {a: b}, allowedKeys: [k], tolerations: [{key: t}], visible: true},
allow: {endpoints: true, crossTenantAffinity: true, existingVolumes: true, priorityClasses: [a], externalIPs: ["::1"],
  registries: [r.io], hosts: [h.io], serviceTypes: [NodePort], storageClasses: [b], volumeAttributesClasses: [c],
  ingressClasses: [d], gatewayClasses: [e], loadBalancerClasses: [f], runtimeClasses: [g], deviceClasses: [h],
  loadBalancerIPs: ["::2"], status: [services], customResources: [a.x.io], showSharesFrom: [i],
  customResourceDefinitions: 1, volumeSources: [{nfsServer: j, prefix: /k}]},
defaults: {storageClass: a, ingressClass: b, runtimeClass: c, priorityClass: d, imagePullSecrets: [e],
  imagePullPolicy: Always},
metadata: {namespaces: &keys {labels: {a: b}, annotations: {c: d}, protectedLabels: [e], protectedAnnotations: [f]},
  pods: *keys, services: *keys},
objects: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}], secrets: [s]}`

func settings(t *testing.T, text string) (parsed v1alpha1.Settings) {
	t.Helper()
	if err := yaml.UnmarshalStrict([]byte(text), &parsed); err != nil {
		t.Fatal(err)
	}
	return parsed
}

// wantInForce checks the result for both orders in which the class and the Tenant can arrive.
func wantInForce(t *testing.T, options tenancy.Options, ofClass, ofTenant, want string) {
	t.Helper()
	class := &v1alpha1.TenantClass{ObjectMeta: metav1.ObjectMeta{Name: "tier"}, Spec: settings(t, ofClass)}
	tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Spec: v1alpha1.TenantSpec{Class: "tier"}}
	tenant.Spec.SetSettings(settings(t, ofTenant))
	empty := tenancy.New(options)
	for _, snapshot := range []*tenancy.Snapshot{empty.With(class).With(tenant), empty.With(tenant).With(class)} {
		got := snapshot.Tenant("acme")
		if got.Broken != nil || got.ClassFault() != nil ||
			!equality.Semantic.DeepEqual(got.Spec.Settings(), settings(t, want)) {
			shown, _ := json.Marshal(got.Spec.Settings())
			t.Errorf("got %s, %v, %v\nwant %s", shown, got.Broken, got.ClassFault(), want)
		}
		if snapshot.Without(class).Tenant("acme").Frozen() == nil {
			t.Error("the tenant can still write after its class has gone")
		}
	}
}

// A new setting must be added to everySetting, which then shows whether it is merged.
func TestEverySettingComesFromTheClassOrTheTenant(t *testing.T) {
	var wantSet func(path string, value reflect.Value)
	wantSet = func(path string, value reflect.Value) {
		if value.IsZero() && path != ".Allow.Withheld" {
			t.Errorf("everySetting lacks %s", path)
		} else if value = reflect.Indirect(value); value.Kind() == reflect.Struct && !value.IsZero() {
			for i := range value.NumField() {
				wantSet(path+"."+value.Type().Field(i).Name, value.Field(i))
			}
		}
	}
	wantSet("", reflect.ValueOf(settings(t, everySetting)))
	const unset = "{networkIsolation: {}, defaults: {}, metadata: {}}"
	wantInForce(t, tenancy.Options{}, everySetting, unset, everySetting)
	wantInForce(t, tenancy.Options{}, unset, everySetting, everySetting)
}

func TestMapsMergeAndListsReplace(t *testing.T) {
	one := resource.MustParse("1")
	wantInForce(
		t,
		tenancy.Options{DefaultQuota: corev1.ResourceList{"pods": one, "secrets": one, "services": one}},
		"{quota: {secrets: 2, services: 2}, "+
			"allow: {endpoints: true, existingVolumes: true, hosts: [a.io], registries: [r.io]}}",
		"{quota: {services: 3}, allow: {endpoints: false, hosts: [b.io], registries: []}}",
		"{quota: {pods: 1, secrets: 2, services: 3}, allow: {existingVolumes: true, hosts: [b.io], registries: []}}",
	)
}

func TestTeamsThatNameEachOtherAreSuspended(t *testing.T) {
	snapshot := tenancy.New(tenancy.Options{})
	for name, from := range map[string]string{"a": "b", "b": "a"} {
		snapshot = snapshot.With(
			&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.TenantSpec{MembersFrom: from}})
	}
	if snapshot.Tenant("a").Inactive() == nil || snapshot.Tenant("b").Inactive() == nil {
		t.Error("a team without a tenant to sign in to is active")
	}
}
