package admission_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestAffinityStaysInTheTenant(t *testing.T) {
	const required = "requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: k, %s}]"
	strict, trusted := labsWorld(t, ""), labsWorld(t, "allow: {crossTenantAffinity: true}")
	byTenant := func(operator, values string) string {
		return "namespaceSelector: {matchExpressions: [{key: tenantgate.io/tenant, operator: " + operator +
			", values: [" + values + "]}]}"
	}
	for reach, want := range map[string]string{
		"":                               "",
		"namespaces: [labs-x, labs-new]": "",
		byTenant("In", "labs"):           "",
		"namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: labs-x}}": "",

		"namespaces: [labs-x, acme-web]":              `to namespace "acme-web"`,
		"namespaces: [acme-none]":                     `to namespace "acme-none"`,
		"namespaces: [kube-system]":                   "spec.allow.crossTenantAffinity",
		"namespaceSelector: {}":                       "the namespaceSelector {}",
		"namespaceSelector: {matchLabels: {team: a}}": "{team=a}",
		byTenant("In", "labs, acme"):                  "namespaceSelector",
		byTenant("NotIn", "labs"):                     "namespaceSelector",
	} {
		for _, kind := range []string{"podAffinity", "podAntiAffinity"} {
			spec := fmt.Sprintf("{affinity: {%s: {"+required+"}}}", kind, reach)
			check(t, strict, []scenario{
				{controller, newPod, "", withSpec("x", spec), want},
				{lee, "CREATE deployments.apps in labs-x", "", withSpec("x", "{template: {spec: "+spec+"}}"), want},
				{lee, "UPDATE pods in labs-x", withSpec("x", spec), withSpec("x", spec), ""},
			})
			check(t, trusted, []scenario{{controller, newPod, "", withSpec("x", spec), ""}})
		}
	}
}

func TestClaimsPickNoExistingVolume(t *testing.T) {
	const create, update = "CREATE persistentvolumeclaims in labs-x", "UPDATE persistentvolumeclaims in labs-x"
	const binder = "system:serviceaccount:kube-system:persistent-volume-binder"
	for pick, want := range map[string]string{"{volumeName: v}": `volumeName "v"`, "{selector: {}}": "a selector"} {
		plain, claim := withSpec("c", "{}"), withSpec("c", pick)
		ephemeral := withSpec("p", "{volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: "+pick+"}}}]}")
		check(t, labsWorld(t, ""), []scenario{
			{lee, create, "", plain, ""},
			{lee, create, "", claim, want},
			{lee, update, plain, claim, want},
			{controller, create, "", claim, want},
			{lee, newPod, "", ephemeral, want},
			{lee, "CREATE statefulsets.apps in labs-x", "", withSpec("s", "{volumeClaimTemplates: ["+claim+"]}"), want},
			{lee, update, claim, claim, ""},
			{binder, update, plain, claim, ""},
			{ops, create, "", claim, ""},
		})
		check(t, labsWorld(t, "allow: {existingVolumes: true}"), []scenario{{lee, create, "", claim, ""}})
	}
}

func TestEvictionIsJudgedAsADeletion(t *testing.T) {
	w := labsWorld(
		t, "", "{apiVersion: v1, kind: Namespace, metadata: {name: tenant-labs, labels: {tenantgate.io/tenant: labs}}}",
		testworld.Rego("tenant-labs", "keep", "match: {operations: [DELETE]}",
			`deny contains "it stays" if input.review.name == "kept"`))
	w.Objects = map[string][]byte{
		"labs-x/agent": []byte(`{"metadata":{"labels":{"tenantgate.io/managed":"operator"}}}`),
		"labs-x/kept":  []byte(`{"metadata":{"name":"kept"}}`),
		"labs-x/web":   []byte(`{"metadata":{"name":"web"}}`),
	}
	evict := func(who, name, want string) scenario {
		return scenario{who, "CREATE pods/eviction " + name + " in labs-x", "", object(name, ""), want}
	}
	check(t, w, []scenario{
		evict(lee, "agent", "not the tenant's to change or delete"), evict(lee, "kept", "it stays"),
		evict(lee, "web", ""), evict(lee, "missing", ""), evict(ops, "agent", ""),
	})
	w.LookupErr = errors.New("down")
	check(t, w, []scenario{evict(lee, "web", "try again"), evict(ops, "agent", "")})
}

func TestTemplatesCannotCarryTheManagedLabel(t *testing.T) {
	const label, forged = "{metadata: {labels: {tenantgate.io/managed: x}}}", "only the cluster's operator can set " +
		"the label"
	deployment := withSpec("x", "{template: "+label+"}")
	check(t, labsWorld(t, ""), []scenario{
		{lee, "CREATE deployments.apps in labs-x", "", deployment, forged},
		{lee, "CREATE cronjobs.batch in labs-x", "", withSpec("x", "{jobTemplate: "+label+"}"), forged},
		{lee, "CREATE statefulsets.apps in labs-x", "", withSpec("x", "{volumeClaimTemplates: ["+label+"]}"), forged},
		{lee, "CREATE vms.x.io in labs-x", "", deployment, forged},
		{lee, "UPDATE deployments.apps in labs-x", deployment, deployment, ""},
		{lee, "CREATE services in labs-x", "", withSpec("x", "{selector: {tenantgate.io/managed: x}}"), ""},
		{ops, "CREATE deployments.apps in labs-x", "", deployment, ""},
	})
}

func TestPublishedQuotaDoesNotBindItsHome(t *testing.T) {
	const published = `multi-tenancy.k8s.io/published: "true"`
	for _, c := range []struct{ annotations, want string }{
		{"", ""},
		{published, `"tenantgate.io/hard":"{\"configmaps\":\"3\"}"`},
		{
			published + `, tenantgate.io/hard: '{"configmaps":"9","pods":"1"}'`,
			`"{\"configmaps\":\"3\",\"pods\":\"1\"}"`,
		},
	} {
		quota := "{metadata: {name: q, annotations: {" + c.annotations + "}}, spec: {hard: {configmaps: 3}}}"
		review := scenario{who: ops, request: "CREATE resourcequotas in tenantgate-system", new: quota}.review(t)
		response, err := admitter(world(t)).Mutate(t.Context(), review)
		patch := string(response.Patch)
		isMoved := strings.Contains(patch, `"path":"/spec/hard","value":{}`) && len(response.Warnings) == 1
		if err != nil || !response.Allowed || !strings.Contains(patch, c.want) || isMoved != (c.want != "") {
			t.Errorf("%s: got %s, %q, %v", c.annotations, patch, response.Warnings, err)
		}
	}
}

func TestAuditFindsClaimsThatWaitForAnExistingVolume(t *testing.T) {
	for phase, want := range map[string]int{"Pending": 1, "Bound": 0} {
		claim := &unstructured.Unstructured{Object: map[string]any{
			"apiVersion": "v1", "kind": "PersistentVolumeClaim",
			"metadata": map[string]any{"namespace": "labs-x", "name": "c"},
			"spec":     map[string]any{"volumeName": "v"}, "status": map[string]any{"phase": phase},
		}}
		breaches, err := admitter(labsWorld(t, "")).Audit(t.Context(), "persistentvolumeclaims", claim)
		if len(breaches) != want || err != nil {
			t.Errorf("%s: got %v, %v", phase, breaches, err)
		}
	}
}
