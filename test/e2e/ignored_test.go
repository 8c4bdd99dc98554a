//go:build e2e

package e2e

import (
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestNothingIsIgnoredInSilence(t *testing.T) {
	const rehearse = "apply -f - --dry-run=server --warnings-as-errors"
	admin := as(t, "admin")
	admin.sending(ours("Tenant", "slips", "{quota: {count/services.loadbalancers: 0}}")).
		cannot("count/services.loadbalancers counts nothing", rehearse)
	owner, _ := newTenant(t, "slips", "quota: {count/knobs.slips.example.com: 0}", 0)
	owner.soonSees("<PartlyIgnored>", "get tenant slips", reasonOf("Effective"))

	policy := func(settings, rules string) string { return testworld.Rego("tenant-slips", "p", settings, rules) }
	owner.sending(policy("", "deny if regex.match(`(`, input.review.name)")).cannot("cannot work: modules[0], line 2",
		"apply -f -")
	owner.sending(policy("", "deny if input.spec.hostPID")).cannot("input.spec is never in the input", "apply -f -")
	partly := policy("match: {kinds: [{kinds: [PodExecOptions]}]}", "deny if input.review.name == input.review.usr")
	owner.sending(partly).cannot("Warning: modules[0], line 2, column 30: input.review.usr is never", rehearse)
	owner.apply(partly)
	owner.soonSees("<PartlyIgnored>", "-n tenant-slips get regopolicy p", reasonOf("Effective"))

	crd := func(plural, group, kind string) string {
		return `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: ` + plural + "." + group + `, annotations: {multi-tenancy.k8s.io/published: "true"}},
 spec: {group: ` + group + `, scope: Namespaced, names: {plural: ` + plural + `, kind: ` + kind + `},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`
	}
	admin.apply(crd("oddclusters", "infrastructure.cluster.x-k8s.io", "OddCluster"))
	out, _ := admin.try("tenantgate doctor",
		policyDir(t, "t.yaml", ours("Tenant", "filed", "{quota: {count/job.batch: 1}}")))
	for _, want := range []string{
		"count/knobs.slips.example.com counts nothing", `"PodExecOptions" matches nothing`, "cannot create oddclusters",
		"t.yaml:2: spec.quota",
	} {
		if !strings.Contains(out, want) {
			t.Errorf("want %q in:\n%s", want, out)
		}
	}

	admin.apply(crd("knobs", "slips.example.com", "Knob"))
	owner.soonSees("<>", "get tenant slips", reasonOf("Effective"))
	owner.can("-n tenant-slips delete regopolicy p")
	admin.can("delete crd oddclusters.infrastructure.cluster.x-k8s.io")
}
