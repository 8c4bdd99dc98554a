//go:build e2e

package main

import (
	"context"
	"errors"
	"strings"

	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

// everyGuard turns on each setting that judges a pod. The entry that matches comes last in each list.
const everyGuard = `
apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata: {name: strict}
spec:
  nodes: {selector: {pool: shared}, tolerations: [{key: pool, value: shared}]}
  allow:
    registries: [docker.io/library, ghcr.io/$(tenant), registry.example.com/$(tenant)]
    runtimeClasses: [kata, "gvisor-*"]
    priorityClasses: [low, "batch-*"]
    storageClasses: [standard, "ssd-*"]
    volumeAttributesClasses: [slow]
    deviceClasses: [small-gpu]
  defaults: {runtimeClass: kata, priorityClass: low, imagePullSecrets: [pull], imagePullPolicy: Always}
  metadata:
    pods: {labels: {tenant: $(tenant)}, protectedLabels: ["cost.example.com/*"], protectedAnnotations: ["k8s.v1.*"]}
`

// strictPod is the usual pod as the class admits it, with an ephemeral volume.
func strictPod(tenant string) []byte {
	return []byte(strings.NewReplacer(
		"registry.example.com/team",
		"registry.example.com/"+tenant,
		"IfNotPresent",
		"Always",
		`"team":"a"`,
		`"team":"a","tenant":"`+tenant+`"`,
		`"tolerations":[`,
		`"nodeSelector":{"pool":"shared"},"runtimeClassName":"gvisor-1","priorityClassName":"batch-1",`+
			`"imagePullSecrets":[{"name":"pull"}],"volumes":[{"name":"v","ephemeral":{"volumeClaimTemplate":{"spec":`+
			`{"storageClassName":"ssd-1"}}}}],"tolerations":[{"key":"pool","value":"shared"},`,
	).Replace(string(testworld.Pod())))
}

// classes compares the review of one pod in two worlds of 1,000 tenants. In the first, the Tenants have no class, and
// only the two settings without which they could not have that pod.
func (b *bench) classes(ctx context.Context) error {
	const tenants = 1000
	class := &v1alpha1.TenantClass{}
	if err := yaml.UnmarshalStrict([]byte(everyGuard), class); err != nil {
		return err
	}
	start := func(name string, edit func(*v1alpha1.TenantSpec)) (*server, error) {
		objects := append(generate(tenants), class)
		for _, object := range objects {
			if tenant, ok := object.(*v1alpha1.Tenant); ok {
				edit(&tenant.Spec)
			}
		}
		flag, err := b.policyDir(name, objects)
		if err != nil {
			return nil, err
		}
		gate, started, err := b.gate(ctx, name, flag)
		if err != nil {
			return nil, err
		}
		return started, untilQuiet(ctx, gate.Process)
	}
	without, withoutErr := start("no-class", func(spec *v1alpha1.TenantSpec) {
		spec.Nodes.AllowedKeys, spec.Allow.PriorityClasses = []string{"pool"}, []string{"batch-1"}
	})
	with, withErr := start("class", func(spec *v1alpha1.TenantSpec) { spec.Class = class.Name })
	if err := errors.Join(withoutErr, withErr); err != nil {
		return err
	}
	defer without.Kill()
	defer with.Kill()
	asked := podQuestions(tenants, strictPod)
	scores, err := b.compare(
		ctx,
		*rounds,
		contender{
			"no class",
			without,
			"/validate",
			asked,
			false,
		},
		contender{"every guard", with, "/validate", asked, false},
	)
	if err == nil {
		b.targets.addRatio(
			"a pod with every guard of a class, CPU against no class",
			"1.3",
			scores,
			(*score).cpuEach,
			1,
			0,
		)
	}
	return err
}
