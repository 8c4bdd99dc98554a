package main

import (
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func TestScenarios(t *testing.T) {
	for _, dir := range []string{"testdata", "../../examples"} {
		if got := output(t, "test "+dir); !strings.Contains(got, " passed, 0 failed and 0 skipped") {
			var details strings.Builder
			_ = execute(t.Context(), &details, "test "+dir)
			t.Error(got, "\n", &details)
		}
	}
}

const sayTemplate = `apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
spec:
  crd: {spec: {names: {kind: Say}, validation: {openAPIV3Schema: {type: object, properties: {text: {type: string}}}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package say
      violation[{"msg": input.parameters.text}] { true }
`

func say(spec string) string {
	return "---\napiVersion: constraints.gatekeeper.sh/v1beta1\nkind: Say\nmetadata: {name: hi}\nspec: " + spec + "\n"
}

func withOperations(list string) string {
	return strings.Replace(sayTemplate, "    rego:", "    operations: ["+list+"]\n    rego:", 1)
}

func TestATemplateJudgesDeletionsOnlyIfItAsks(t *testing.T) {
	for operations, want := range map[string]bool{"'*'": false, "CREATE, CONNECT": false, "CREATE, DELETE": true} {
		got := output(t, "import gatekeeper "+testworld.Dir(t, "g.yaml", withOperations(operations)+say("{}")))
		if !strings.Contains(got, "kind: RegoPolicy") || strings.Contains(got, "- DELETE") != want ||
			strings.Contains(got, "'*'") {
			t.Errorf("%s:\n%s", operations, got)
		}
	}
}

func TestTestsWarnOfWhatHasNoEffect(t *testing.T) {
	t.Chdir(testworld.Dir(t, "s.yaml", sayTemplate+say("{match: {kinds: [{kinds: [PodExecOptions]}]}}")+"---\n"+
		testworld.Ours("Tenant", "a", "{quota: {count/services.loadbalancers: 0}}")+
		"---\nkind: Scenario\ncases: [{as: {user: u}, access: get pods, expect: deny}]"))
	got := output(t, "test s.yaml")
	for _, want := range []string{
		`warn s.yaml:11: spec.match.kinds[0]: "PodExecOptions" matches nothing`,
		"warn s.yaml:16: spec.quota: count/services.loadbalancers",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func TestFailingTestsSayWhatDiffered(t *testing.T) {
	t.Chdir(
		testworld.Dir(t, "t.yaml", sayTemplate, "c.yaml", say("{parameters: {text: hi}}"), "o.yaml", "{kind: Secret}",
			"suite.yaml", `kind: Suite
tests:
- name: say
  template: t.yaml
  constraint: c.yaml
  cases:
  - {name: right, object: o.yaml, assertions: [{violations: 1, message: hi}, {violations: no, message: ho}]}
  - {name: wrong, object: o.yaml, assertions: [{violations: no}]}
`, "scenario.yaml", "kind: Scenario\ncases:\n- {as: {user: u}, access: get pods, expect: allow}\n"+
				"- {as: {user: u}, access: get pods}\n"))
	var out strings.Builder
	if err := execute(t.Context(), &out, "test ."); err == nil || !strings.Contains(err.Error(), "1 passed, 3 failed") {
		t.Errorf("got %v", err)
	}
	for _, want := range []string{
		`suite.yaml:8: say/wrong expected 0 violations like "", got 1 of ["hi"]`,
		"scenario.yaml:3: get pods expected allow, got the opposite: you belong to no tenant", "expect must be",
	} {
		if !strings.Contains(squeeze(out.String()), want) {
			t.Errorf("want %s in:\n%s", want, &out)
		}
	}
}

func TestBrokenRegoFilesNameTheirLine(t *testing.T) {
	const settings = "# METADATA\n# custom:\n#   tenantgate: {%s}\npackage p\ndeny := true\n"
	for _, c := range []struct{ file, content, want string }{
		{"p.rego", "\uFEFFpackage p\r\n\r\ndeny if nope(1)\r\n", "p.rego:3: column 9: undefined function nope"},
		{"p.rego", "package p\ndeny[msg] { msg := }\n", "p.rego:2: "},
		{"p.rego", "package p\ndenied := true\n", "p.rego:1: the package of the first module has no rule"},
		{"p.rego", "package p\ndeny if opa.runtime()\n", "undefined function opa.runtime"},
		{
			"p.rego", fmt.Sprintf(settings, "enforcment: warn"),
			"p.rego:1: column 1: METADATA: custom.tenantgate.enforcment: unknown field",
		},
		{
			"p.rego", fmt.Sprintf(settings, "match: {kinds: [{kinds: [pods]}]}"),
			`p.rego:1: spec.match.kinds[0]: Invalid value: "pods"`,
		},
		{
			"g.yaml", strings.Replace(sayTemplate, "true", "nope(1)", 1) + say("{}"),
			"g.yaml:9: column 45: undefined function nope",
		},
		{"g.yaml", sayTemplate + say("{parameters: {txt: a}}"), "g.yaml:14: spec.parameters.txt: Forbidden"},
		{"g.yaml", sayTemplate + say("{parameters: {text: 1}}"), "must be of type string"},
		{"g.yaml", sayTemplate + say("{enforcementAction: block}"), "g.yaml:14: spec.enforcementAction"},
		{
			"p.rego", "package p\nimport data.lib.bad\ndeny if bad.names[input.review.name]\n",
			"p.rego:3: column 9: data.lib.bad.names is neither",
		},
		{
			"p.rego", "# METADATA\n# custom:\n# tenantgate: {target: authorization}\npackage p\ndeny := true\n",
			"p.rego:3: column 1: the settings must be indented",
		},
		{
			"p.yaml", testworld.Rego("tenant-acme", "p", "", "deny := true"),
			"p.yaml:3: the files have no Tenant with the home",
		},
		{
			"p.rego", "package p\ndeny if regex.match(`(`, input.review.name)\n",
			"p.rego:2: column 21: regex.match: error parsing regexp",
		},
		{
			"p.rego", "package main\ndeny if input.spec.hostPID\n",
			"p.rego:2: column 9: input.spec is never in the input",
		},
		{"main.rego", "package system\nmain := {}\n", "remove this module"},
		{
			"g.yaml", withOperations("CONNECT") + say("{}"),
			"g.yaml:7: spec.targets[0].operations: Forbidden: CONNECT never reaches admission",
		},
		{"g.yaml", say("{}"), "g.yaml:3: no ConstraintTemplate"},
		{
			"g.yaml", "{apiVersion: mutations.gatekeeper.sh/v1, kind: Assign}",
			"only ConstraintTemplates and Constraints",
		},
	} {
		if got := output(t, "audit --policy-dir "+testworld.Dir(t, c.file, c.content)); !strings.Contains(got, c.want) {
			t.Errorf("%q:\n%s\nwant: %s", c.content, got, c.want)
		}
	}
}

func TestImportedPoliciesFindWhatExists(t *testing.T) {
	imported := output(t, "import gatekeeper --tenant acme "+
		testworld.Dir(t, "g.yaml", sayTemplate+say("{parameters: {text: hi}, match: {name: s}}")))
	world, err := os.ReadFile("../../internal/testworld/world.yaml")
	if err != nil {
		t.Fatal(err)
	}
	got := output(t, "audit --policy-dir "+testworld.Dir(t, "world.yaml", string(world), "imported.yaml", imported,
		"lib.rego", "package lib.names\nis_bad(name) if name == \"p\"\n",
		"plain.rego", "package plain\ndeny contains \"bad name\" if data.lib.names.is_bad(input.review.name)\n",
		"objects.yaml", `{apiVersion: v1, kind: List, items: [
{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: acme-web}}, {apiVersion: v1, kind: Secret,
    metadata: {name: s, namespace: globex-web}},
{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: globex-web}, spec: {nodeName: n1,
    priorityClassName: high}}]}`))
	want := regexp.MustCompile(`MESSAGE acme acme-web Secret/s tenant-acme/say.hi enforce hi globex globex-web Pod/p ` +
		`neighbours .* globex globex-web Pod/p tenantgate-system/plain enforce bad name$`)
	if !want.MatchString(squeeze(got)) || strings.Contains(got, "nodeName") {
		t.Errorf("got:\n%s", got)
	}
}
