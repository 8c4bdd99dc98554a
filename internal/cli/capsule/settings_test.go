package capsule

import (
	"path"
	"regexp"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func TestSettings(t *testing.T) {
	for _, test := range []struct {
		name, spec, want string
		wantFindings     []string
	}{{
		name: "classes",
		spec: `storageClasses: {allowed: [disk], allowedRegex: "^(ssd|nvme)-.*$", default: cheap},
  priorityClasses: {allowedRegex: ".*"}, runtimeClasses: {}`,
		want: `{allow: {storageClasses: [disk, ssd-*, nvme-*, cheap], priorityClasses: ["*"], runtimeClasses: []},
  defaults: {storageClass: cheap}}`,
	}, {
		name: "a list stays when all of its entries are left out",
		spec: `storageClasses: {allowedRegex: '^v\d+$'}, containerRegistries: {allowedRegex: '^.*\.corp$'},
  deviceClasses: {matchLabels: {a: b}}`,
		want: `{allow: {storageClasses: [], registries: [], deviceClasses: []}}`,
		wantFindings: []string{
			"stricter spec.storageClasses.allowedRegex", "stricter spec.deviceClasses.matchLabels",
			"stricter spec.containerRegistries.allowedRegex",
		},
	}, {
		name: "hosts",
		spec: `ingressOptions: {allowedHostnames: {allowedRegex: '^.*\.a\.example$'}, hostnameCollisionScope: Tenant}`,
		want: `{allow: {hosts: ["*.a.example"]}}`,
		wantFindings: []string{
			"stricter spec.ingressOptions.allowedHostnames.allowedRegex",
			"looser spec.ingressOptions.hostnameCollisionScope",
		},
	}, {
		name: "pods and Services",
		spec: `imagePullPolicies: [Always], nodeSelector: {pool: "{{ tenant.name }}"},
  serviceOptions: {allowedServices: {nodePort: false, loadBalancer: true}, externalIPs: {allowed: [192.0.2.1]}}`,
		want: `{defaults: {imagePullPolicy: Always}, nodes: {selector: {pool: acme}},
  allow: {serviceTypes: [ClusterIP, LoadBalancer, ExternalName], externalIPs: [192.0.2.1]}}`,
	}, {
		name: "the lowest quota holds",
		spec: `resourceQuotas: {items: [{hard: {pods: 9}}, {hard: {pods: "5", podz: 1}}]},
  rules: [{quota: [{name: a, hard: {pods: 7, secrets: 0}}]}]`,
		want:         `{quota: {pods: "5", secrets: "0"}}`,
		wantFindings: []string{"looser spec.resourceQuotas.items[1].hard[podz]"},
	}, {
		name: "a quota with scopes",
		spec: `resourceQuotas: {items: [{hard: {pods: 9}, scopes: [BestEffort]}]}`,
		want: `{objects: [{apiVersion: v1, kind: ResourceQuota, metadata: {name: imported-0},
  spec: {hard: {pods: "9"}, scopes: [BestEffort]}}]}`,
		wantFindings: []string{"looser spec.resourceQuotas.items[0]"},
	}, {
		name: "an empty selector stays",
		spec: `networkPolicies: {items: [{podSelector: {}, egress: [{to: [{namespaceSelector: {}}]}]}]}`,
		want: `{objects: [{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: imported-0},
  spec: {podSelector: {}, egress: [{to: [{namespaceSelector: {}}]}]}}]}`,
	}, {
		name: "metadata",
		spec: `namespaceOptions: {forbiddenLabels: {deniedRegex: 'x\d+'}, additionalMetadata: {labels: {
  pod-security.kubernetes.io/enforce: restricted, who: "{{ tenant.name }}", odd: "{{ .tenant.spec.data.a }}"}}}`,
		want: `{podSecurity: restricted, metadata: {namespaces: {labels: {who: $(tenant)}}}}`,
		wantFindings: []string{
			"looser spec.namespaceOptions.additionalMetadata.labels[odd]",
			"looser spec.namespaceOptions.forbiddenLabels.deniedRegex",
		},
	}, {
		name: "the last rule decides, and the older fields hold too",
		spec: `containerRegistries: {allowed: [r.example]}, rules: [
  {enforce: {action: allow, services: {types: [ClusterIP, NodePort]},
    workloads: {registries: [{exp: '^r\.example/acme/.*$'}, {exp: '^other\.example/'}]}}},
  {enforce: {services: {types: [NodePort]}, metadata: [{kinds: [Pod], labels: {a: {managed: b}}}]}}]`,
		want: `{allow: {serviceTypes: [ClusterIP], registries: [r.example/acme]}, metadata: {pods: {labels: {a: b}}}}`,
	}, {
		name: "rules that no setting expresses",
		spec: `rules: [{namespaceSelector: {matchLabels: {a: b}}, enforce: {services: {types: [NodePort]}}},
  {enforce: {action: audit, workloads: {qosClasses: [BestEffort]}}}, {enforce: {ingress: {hostnames: [{exp: x}]}}}]`,
		want: `{}`,
		wantFindings: []string{
			"looser spec.rules[0].enforce.services.types", "dropped spec.rules[1].enforce.workloads.qosClasses",
			"looser spec.rules[2].enforce.ingress.hostnames[0]",
		},
	}} {
		t.Run(test.name, func(t *testing.T) {
			result := mustImport(t, tenantYAML("acme", test.spec))
			wantYAML(t, all[*v1alpha1.Tenant](result)[0].Spec.Settings(), test.want)
			wantFindings(t, result, test.wantFindings...)
		})
	}
}

// The regexp package is the oracle, for every short name over a small alphabet.
func TestGlobsAgreeWithTheirExpressions(t *testing.T) {
	names := []string{""}
	for i := 0; len(names[i]) < 5; i++ {
		for _, next := range "ab.-" {
			names = append(names, names[i]+string(next))
		}
	}
	isName := regexp.MustCompile(`^[ab]([ab-]*[ab])?(\.[ab]([ab-]*[ab])?)*$`)
	for _, expression := range []string{
		`^a-.*$`, `a`, `^a|b$`, `^(a|b)-.+$`, `^a.+$`, `^a.b$`, `^.*\.a$`, `^[^.]+\.a$`, `^[a-z0-9-]+-a$`, `^ab?$`,
		`^[ab]a$`, `^.+.+$`, `^a.*.+$`, `^.+\.b`, `^[a-z0-9.-]+\.a$`, `^[a-z0-9.-]*$`,
	} {
		shapes, ok := shapesOf(expression)
		if !ok {
			t.Fatalf("%s has no shapes", expression)
		}
		oracle := regexp.MustCompile(expression)
		for _, name := range names {
			if !isName.MatchString(name) {
				continue
			}
			want := oracle.MatchString(name)
			for _, isHost := range []bool{false, true} {
				if got, exact := matchNarrow(shapes, name, isHost); got && !want || exact && got != want {
					t.Errorf("%s, host %t: %q is allowed: %t", expression, isHost, name, got)
				}
			}
			protected := false
			for _, shape := range shapes {
				glob, _ := wideGlob(shape)
				protected = protected || matchGlob(glob, name, false)
			}
			if want && !protected {
				t.Errorf("%s: %q is not protected", expression, name)
			}
		}
	}
}

func matchNarrow(shapes []string, name string, isHost bool) (matches, allExact bool) {
	allExact = true
	for _, shape := range shapes {
		glob, exact, ok := narrowGlob(shape, isHost)
		matches, allExact = matches || ok && matchGlob(glob, name, isHost), allExact && ok && exact
	}
	return matches, allExact
}

func matchGlob(glob, name string, isHost bool) bool {
	if isHost {
		glob, name = strings.ReplaceAll(glob, ".", "/"), strings.ReplaceAll(name, ".", "/")
	}
	matches, _ := path.Match(glob, name)
	return matches
}
