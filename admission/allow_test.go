package admission_test

import (
	"fmt"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func amounts(name corev1.ResourceName, amount string) corev1.ResourceList {
	return corev1.ResourceList{name: resource.MustParse(amount)}
}

func replaceOnce(text, old, with string) string { return strings.Replace(text, old, with, 1) }

// checkFilled checks what the mutations make of an object, and that the guards admit the result.
func checkFilled(t *testing.T, w *testworld.World, who, request, object, want string) {
	t.Helper()
	review := scenario{who: who, request: request, new: object}.review(t)
	response, err := admitter(w).Mutate(t.Context(), review)
	got := review.Object.Raw
	if err == nil && response.Patch != nil {
		patch, _ := jsonpatch.DecodePatch(response.Patch)
		got, err = patch.Apply(got)
	}
	if wanted := (scenario{who: who, request: request, new: want}).review(t).Object.Raw; err != nil ||
		!jsonpatch.Equal(got, wanted) {
		t.Errorf("%s:\n got %s, %v\nwant %s", object, got, err, wanted)
	}
	check(t, w, []scenario{{who, request, "", want, ""}})
}

// checkPods judges each pod spec in a pod and in two kinds of template. An update that keeps it is always admitted.
func checkPods(t *testing.T, w *testworld.World, wantBySpec map[string]string) {
	t.Helper()
	for spec, want := range wantBySpec {
		template := "{template: {spec: " + spec + "}}"
		check(t, w, []scenario{
			{controller, newPod, "", withSpec("x", spec), want},
			{lee, "CREATE deployments.apps in labs-x", "", withSpec("x", template), want},
			{lee, "CREATE cronjobs.batch in labs-x", "", withSpec("x", "{jobTemplate: {spec: "+template+"}}"), want},
			{lee, "UPDATE pods in labs-x", withSpec("x", spec), withSpec("x", spec), ""},
		})
	}
}

func checkSpecs(t *testing.T, w *testworld.World, resource string, wantBySpec map[string]string) {
	t.Helper()
	for spec, want := range wantBySpec {
		check(t, w, []scenario{
			{lee, "CREATE " + resource + " in labs-x", "", withSpec("x", spec), want},
			{lee, "UPDATE " + resource + " in labs-x", withSpec("x", spec), withSpec("x", spec), ""},
		})
	}
}

func TestRegistriesMatchWholeSegmentsOfTheNormalisedImage(t *testing.T) {
	const refused = "cannot run the image"
	w := classWorld(t, "allow: {registries: ['r.io/$(tenant)', docker.io/library, 'localhost:5000']}")
	for image, want := range map[string]string{
		"nginx": "", "library/nginx:1": "", "index.docker.io/nginx": "", "r.io/labs": "", "R.io/labs/a/b:1": "",
		"localhost:5000/x": "", "r.io/labs/x@sha256:" + strings.Repeat("0", 64): "",

		"bitnami/nginx": refused, "r.io/labs2/x": refused, "r.io.evil.io/labs/x": refused, "r.io:444/labs/x": refused,
		"r.io/labs/../acme/x": refused, "evil.io/r.io/labs/x": refused, "localhost/x": refused, "ngi nx": refused,
	} {
		one := fmt.Sprintf("[{name: c, image: %q}]", image)
		checkPods(t, w, map[string]string{
			"{containers: " + one + "}": want, "{initContainers: " + one + "}": want,
			fmt.Sprintf("{volumes: [{name: v, image: {reference: %q}}]}", image): want,
		})
		check(t, w, []scenario{{
			lee, "UPDATE pods/ephemeralcontainers in labs-x", withSpec("x", "{}"),
			withSpec("x", "{ephemeralContainers: "+one+"}"), want,
		}})
	}
	checkPods(t, classWorld(t, "allow: {registries: []}"), map[string]string{"{containers: [{image: a}]}": "from none"})
	checkPods(t, classWorld(t, ""), map[string]string{"{containers: [{image: evil.io/a}]}": ""})
}

func TestPodGetsItsTenantsDefaults(t *testing.T) {
	w := classWorld(t, `nodes: {tolerations: [{key: pool, value: a}]}, metadata: {pods: {labels: {of: $(namespace)}}},
  defaults: {runtimeClass: safe, priorityClass: low, imagePullSecrets: [pull], imagePullPolicy: Always}`)
	const filled = `{metadata: {name: p, labels: {of: labs-x}}, spec: {runtimeClassName: safe, priorityClassName: low,
  imagePullSecrets: [{name: own}, {name: pull}], tolerations: [{key: pool, value: a}],
  containers: [{name: c, image: a, imagePullPolicy: Always}]}}`
	checkFilled(t, w, controller, newPod, withSpec("p", `{priority: 0, preemptionPolicy: Never,
  imagePullSecrets: [{name: own}], containers: [{name: c, image: a, imagePullPolicy: Never}]}`), filled)
	checkFilled(t, w, controller, newPod, filled, filled)
	check(t, w, []scenario{
		{controller, newPod, "", replaceOnce(filled, "Always", "Never"), "with the policy Always"},
		{controller, newPod, "", replaceOnce(filled, "runtimeClassName: safe,", ""), "needs a runtime class"},
		{controller, newPod, "", replaceOnce(filled, "of: labs-x", ""), `the label "of" must be "labs-x"`},
		{controller, newPod, "", replaceOnce(filled, "value: a", "value: b"), "toleration"},
		{lee, "CREATE jobs.batch in labs-x", "", withSpec("j", "{template: {spec: {containers: [{image: a}]}}}"), ""},
	})
}

func TestPodClasses(t *testing.T) {
	w := classWorld(
		t,
		"allow: {runtimeClasses: ['kata-*'], priorityClasses: ['$(tenant)-*'], deviceClasses: [small]}",
		"{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: big}, "+
			"spec: {extendedResourceName: x.io/g}}",
	)
	device := func(name string) string { return "{containers: [{resources: {limits: {" + name + ": 1}}}]}" }
	checkPods(t, w, map[string]string{
		"{}": "", "{runtimeClassName: kata-qemu}": "", "{runtimeClassName: runc}": `runtime class "runc"`,
		"{priorityClassName: labs-high}": "", "{priorityClassName: acme-high}": "priority class",
		device("deviceclass.resource.kubernetes.io/small"): "", device("x.io/other"): "",
		device("deviceclass.resource.kubernetes.io/big"): `device class "big"`, device("x.io/g"): `device class "big"`,
	})
	for request, want := range map[string]string{
		"exactly: {deviceClassName: small}": "", "exactly: {deviceClassName: big}": "big",
		"deviceClassName: big": "big",
		"firstAvailable: [{deviceClassName: small}, {deviceClassName: big}]": "big",
	} {
		spec := "{devices: {requests: [{" + request + "}]}}"
		checkSpecs(t, w, "resourceclaims.resource.k8s.io", map[string]string{spec: want})
		checkSpecs(t, w, "resourceclaimtemplates.resource.k8s.io", map[string]string{"{spec: " + spec + "}": want})
	}
}

func TestLeftOutClassIsJudgedAsTheOneItWouldGet(t *testing.T) {
	for _, kind := range []struct{ resource, name, group, kind, legacy string }{
		{"persistentvolumeclaims", "storage", "storage", "StorageClass", corev1.BetaStorageClassAnnotation},
		{"ingresses.networking.k8s.io", "ingress", "networking", "IngressClass", "kubernetes.io/ingress.class"},
	} {
		allow, field := "allow: {"+kind.name+"Classes: ['ok-*']}", kind.name+"ClassName"
		create := "CREATE " + kind.resource + " in labs-x"
		clusters := func(name string) string {
			return fmt.Sprintf(`{apiVersion: %s.k8s.io/v1, kind: %s, metadata: {name: %s, `+
				`annotations: {%sclass.kubernetes.io/is-default-class: "true"}}}`,
				kind.group, kind.kind, name, kind.name)
		}
		checkSpecs(t, classWorld(t, allow), kind.resource, map[string]string{
			"{" + field + ": ok-1}": "", "{" + field + ": gold}": `class "gold"`,
			"{}": "must name", "{" + field + ": ''}": "must name",
		})
		checkSpecs(t, classWorld(t, allow, clusters("ok-2")), kind.resource, map[string]string{"{}": ""})
		checkSpecs(t, classWorld(t, allow, clusters("gold")), kind.resource, map[string]string{"{}": `class "gold"`})
		legacy := "{metadata: {annotations: {" + kind.legacy + ": gold}}, spec: {" + field + ": ok-1}}"
		check(t, classWorld(t, allow), []scenario{{lee, create, "", legacy, `class "gold"`}})

		w, own := classWorld(
			t,
			"defaults: {"+kind.name+"Class: own}",
			clusters("gold"),
		), withSpec(
			"x",
			"{"+field+": own}",
		)
		stated := "{metadata: {managedFields: [{fieldsV1: {'f:" + field + "': {}}}]}, spec: {" + field + ": gold}}"
		checkFilled(t, w, lee, create, withSpec("x", "{}"), own)
		checkFilled(t, w, lee, create, withSpec("x", "{"+field+": gold}"), own)
		checkFilled(t, w, lee, create, stated, stated)
	}
	w := classWorld(t, "allow: {storageClasses: [ok], volumeAttributesClasses: [slow], gatewayClasses: [edge]}")
	checkSpecs(t, w, "statefulsets.apps", map[string]string{
		"{volumeClaimTemplates: [{spec: {storageClassName: ok, volumeAttributesClassName: slow}}]}": "",
		"{volumeClaimTemplates: [{spec: {storageClassName: ok, volumeAttributesClassName: fast}}]}": `class "fast"`,
		"{volumeClaimTemplates: [{spec: {storageClassName: gold}}]}":                                `class "gold"`,
	})
	checkPods(t, w, map[string]string{"{volumes: [{ephemeral: {volumeClaimTemplate: {spec: {}}}}]}": "must name"})
	checkSpecs(t, w, "gateways.gateway.networking.k8s.io", map[string]string{
		"{gatewayClassName: edge}": "", "{gatewayClassName: core}": `gateway class "core"`,
	})
}

func TestHostPatternsStayWithinOneLabel(t *testing.T) {
	const refused = "cannot use the host"
	w := classWorld(t, "allow: {hosts: ['*.$(tenant).apps.io', 'www-*.shop.io']}")
	for host, want := range map[string]string{
		"a.labs.apps.io": "", "*.labs.apps.io": "", "www-1.shop.io": "",
		"a.b.labs.apps.io": refused, "labs.apps.io": refused, "a.acme.apps.io": refused, "*.apps.io": refused,
		"*.shop.io": refused,
	} {
		checkSpecs(t, w, "ingresses.networking.k8s.io", map[string]string{
			"{rules: [{host: '" + host + "'}]}":                                   want,
			"{rules: [{host: a.labs.apps.io}], tls: [{hosts: ['" + host + "']}]}": want,
		})
		checkSpecs(
			t,
			w,
			"httproutes.gateway.networking.k8s.io",
			map[string]string{"{hostnames: ['" + host + "']}": want},
		)
	}
	checkSpecs(t, w, "ingresses.networking.k8s.io", map[string]string{
		"{rules: [{}]}": "without a host", "{defaultBackend: {}}": "without a host",
	})
	checkSpecs(t, w, "httproutes.gateway.networking.k8s.io", map[string]string{"{}": "without a host"})
}

func TestServiceLimits(t *testing.T) {
	const balanced = "{type: LoadBalancer, loadBalancerClass: x.io/in, loadBalancerIP: "
	w := classWorld(t, `allow: {serviceTypes: [ClusterIP, LoadBalancer], loadBalancerClasses: ['x*'],
  loadBalancerIPs: [192.0.2.0/28]}`)
	checkSpecs(t, w, "services", map[string]string{
		"{}": "", "{type: NodePort}": `type "NodePort"`, "{type: LoadBalancer}": "must name a load balancer class",
		balanced + "192.0.2.1}": "", balanced + "192.0.2.16}": `address "192.0.2.16"`,
	})
	annotated := object("s", "", "metallb.io/loadBalancerIPs: '192.0.2.1, 10.0.0.1'")
	check(t, w, []scenario{{lee, "CREATE services in labs-x", "", annotated, `address "10.0.0.1"`}})
	checkSpecs(t, classWorld(t, ""), "services", map[string]string{balanced + "192.0.2.1}": "load balancer address"})
	checkSpecs(t, labsWorld(t, ""), "services", map[string]string{balanced + "192.0.2.1}": ""})

	const outside = `points into a namespace that is not in tenant "labs"`
	for name, want := range map[string]string{
		"db.example.com": "", "db.labs-x.svc.cluster.local": "", "db.labs-new.svc": "", "x.monitoring.svc": "",
		"index.svc.region.vendor.io": "", "db.labs-x": "", "db.corp": "", "db.prod.company": "", "example.dev": "",

		"db.acme": outside, "db.nosuch": outside, "0.db.acme-web": outside,
		"db.acme-web.svc.cluster.local.": outside, "db.acme-none.svc.cluster.local": outside, "db.acme-web": outside,
		"db.missing.svc.cluster.local": outside, "0.db.ACME-web.svc.corp.io": outside, "10-0-0-1.acme-web.pod": outside,
	} {
		checkSpecs(t, labsWorld(t, "", testworld.Ours("Tenant", "dev", "{}")), "services",
			map[string]string{"{type: ExternalName, externalName: " + name + "}": want})
	}
}

func TestMetadataIsSetAndProtected(t *testing.T) {
	const keys = "{labels: {tier: $(tenant)}, protectedAnnotations: ['cost.io/*']}"
	const fixed, protected = `the label "tier" must be "labs"`, `the annotation "cost.io/unit"`
	w := classWorld(t, "metadata: {namespaces: "+keys+", services: "+keys+", pods: "+keys+"}")
	for update, labels := range map[string]string{
		"UPDATE namespaces": "T: labs, ", "UPDATE services in labs-x": "", "UPDATE pods in labs-x": "",
	} {
		stored, older := object("labs-x", labels+"tier: labs"), object("labs-x", labels)
		check(t, w, []scenario{
			{lee, update, stored, object("labs-x", labels+"tier: labs, own: x"), ""},
			{lee, update, older, object("labs-x", labels+"own: x"), ""},
			{lee, update, stored, object("labs-x", labels+"tier: gold"), fixed},
			{lee, update, stored, older, fixed},
			{lee, update, stored, object("labs-x", labels+"tier: labs", "cost.io/unit: x"), protected},
			{ops, update, stored, object("labs-x", labels+"tier: labs", "cost.io/unit: x"), ""},
		})
	}
	checkSpecs(t, w, "deployments.apps", map[string]string{
		"{template: {}}": "", "{template: {metadata: {labels: {tier: gold}}}}": fixed,
	})
	checkFilled(t, w, lee, "CREATE services in labs-x", object("s", ""), object("s", "tier: labs"))
	checkFilled(t, w, lee, "CREATE namespaces", object("labs-y", ""),
		object("labs-y", "T: labs, PSS: baseline, pod-security.kubernetes.io/warn: baseline, tier: labs",
			`OWNERS: '[{"kind":"User","name":"lee"}]'`, "tenantgate.io/settings-keys: 'label:tier'"))
}
