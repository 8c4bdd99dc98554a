package rego

import (
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func TestCheck(t *testing.T) {
	const sound = "input.review.name == \"x\""
	for _, c := range []struct{ target, rules, wantDefect, wantWarning string }{
		{"", "deny if input.request.object.spec.anything[input.parameters.key]", "", ""},
		{"", "deny if { " + sound + " }\nunused if regex.match(\"(\", input.x)", "", ""},
		{"", "deny if input[_].x", "", ""},
		{"", "deny if data.inventory.namespace[_].v1.Service[input.review.name]", "", ""},
		{"", "deny if data.kubernetes.namespaces[input.request.namespace].metadata.labels.x", "", ""},
		{"authorization", "deny if input.review.resourceAttributes.verb == input.callerTenant.labels.verb", "", ""},
		{
			"", `deny if { input.kind == "Pod"; input.spec.hostPID }`,
			"line 2, column 32: input.spec is never in the input", "input.kind is never",
		},
		{"", `deny if input.kind == "Pod"`, "", `input.kind is never "Pod"`},
		{"", `deny if { input.kind == "AdmissionReview"; input.request.name }`, "", ""},
		{"", "deny if { obj := input; obj.spec.hostPID }", "input.spec is never", ""},
		{"", "deny if { req := input.request; req.objet.spec }", "input.request.objet is never", ""},
		{"", "deny if { req := input.request; req.object.spec }", "", ""},
		{"", "deny if bad(input)\nbad(o) if worse(o)\nworse(o) if o.spec.hostPID", "input.spec is never", ""},
		{"", "deny if bad(input.review)\nbad(o) if o.object.spec.hostPID", "", ""},
		{"", `deny if object.get(input, ["spec", "hostPID"], false)`, "input.spec is never", ""},
		{"", `deny if object.get(input.review, "name", "") == "x"`, "", ""},
		{"", "deny if { " + sound + " }\nwarn contains 1 if true", "", "the rule warn is never asked"},
		{"", "deny if deny_root\ndeny_root if { " + sound + " }", "", ""},
		{"", `deny if input.request.operation == "DELETE"`, "", "tests for the operation DELETE"},
		{"", `deny if input.request.operation in {"CREATE", "CONNECT"}`, "", "never asked about the operation CONNECT"},
		{"", `deny if { input.request.operation != "DELETE"; input.request.operation == "UPDATE" }`, "", ""},
		{
			"", "patterns := [\"a\", \"[\"]\ndeny if { some p in patterns; regex.match(p, input.review.name) }",
			"regex.match", "",
		},
		{"", "import data.kubernetes\ndeny if kubernetes.namespaces[input.request.namespace]", "", ""},
		{"", "import data.kubernetes as k8s\ndeny if k8s.namespaces[input.request.namespace]", "", ""},
		{"", "import input.object as o\ndeny if bad\nbad if o.x", "input.object is never", ""},
		{"authorization", "deny if input.request.object.x", "input.request is never", ""},
		{"authorization", "deny if input.review.object.x", "input.review has [extra groups nonResourceAttributes", ""},
		{"", "deny if { " + sound + "; input.review.userInfo.name }", "", "input.review.userInfo.name is never"},
		{
			"", `deny if not regex.match("^(tmp-", input.review.name)`,
			"line 2, column 25: regex.match: error parsing regexp", "",
		},
		{"", `deny contains regex.replace(input.review.name, "(?=a)", "")`, "regex.replace", ""},
		{"", "pattern := \"[\"\ndeny if regex.match(pattern, input.review.name)", "regex.match", ""},
		{"", `deny if { pattern := "["; regex.match(pattern, input.review.name) }`, "regex.match", ""},
		{"", "deny if f(input.review.name)\nf(x) := 1 if x == 1\nelse := regex.split(\"(\", x)", "regex.split", ""},
		{"", "deny if data.inventory.namespace[_].v1.Secret[input.review.name]", "", "objects of the kind Secret"},
		{"", "deny if data.kubernetes.ingresses[_][input.request.name]", "", "objects of the kind Ingress"},
	} {
		policy := policyOf(v1alpha1.SystemHome, "p", c.rules)
		policy.Spec.Target = v1alpha1.RegoTarget(c.target)
		report := Check(t.Context(), nil, policy, []schema.GroupVersionKind{{Version: "v1", Kind: "Service"}})
		if report.Fault != nil || (report.Defect == nil) != (c.wantDefect == "") ||
			!strings.Contains(fmt.Sprint(report.Defect), c.wantDefect) ||
			(len(report.Warnings) == 0) != (c.wantWarning == "") ||
			!strings.Contains(fmt.Sprint(report.Warnings), c.wantWarning) {
			t.Errorf("%s:\ngot %v, %v, %v", c.rules, report.Fault, report.Defect, report.Warnings)
		}
	}
}

func TestInputOfTheTutorialAndOfGatekeeper(t *testing.T) {
	ingress := &unstructured.Unstructured{}
	ingress.SetGroupVersionKind(schema.GroupVersionKind{Group: "networking.k8s.io", Version: "v1", Kind: "Ingress"})
	ingress.SetNamespace("other")
	ingress.SetName("site")
	object := runtime.RawExtension{Raw: []byte(`{"metadata": {"name": "web"}}`)}
	pod := metav1.GroupVersionKind{Version: "v1", Kind: "Pod"}
	namespace := metav1.GroupVersionKind{Version: "v1", Kind: "Namespace"}
	for _, c := range []struct {
		kind        metav1.GroupVersionKind
		operation   admissionv1.Operation
		value, want string
	}{
		{
			pod, admissionv1.Create, "[input.kind, input.request.object.metadata.name, input.request.namespace]",
			`["AdmissionReview","web","web"]`,
		},
		{pod, admissionv1.Delete, "[input.request.object, input.review.object.metadata.name]", `[null,"web"]`},
		{
			namespace, admissionv1.Create, `[input.request.namespace, object.get(input.review, "namespace", "")]`,
			`["web",""]`,
		},
		{pod, admissionv1.Create, "data.kubernetes.namespaces.web.metadata.labels", `{"team":"a"}`},
		{pod, admissionv1.Create, "[[space, name] | data.kubernetes.ingresses[space][name]]", `[["other","site"]]`},
	} {
		for version, rule := range map[string]string{
			"v1": "deny contains json.marshal(%s)", "v0": "deny[message] { message := json.marshal(%s) }",
		} {
			policy := policyOf(v1alpha1.SystemHome, "p", fmt.Sprintf(rule, c.value))
			policy.Spec.RegoVersion, policy.Spec.Match.Operations = version, []string{"*"}
			review := &Review{
				Namespace: Namespace{Name: "web", Labels: map[string]string{"team": "a"}},
				Admission: &admissionv1.AdmissionRequest{
					Kind: c.kind, Operation: c.operation, Name: "web", Namespace: "web", Object: object,
					OldObject: object,
				},
			}
			var verdict Verdict
			verdict.Run(t.Context(), Index{}.With(policy, nil).Matching(v1alpha1.SystemHome, review), review,
				Inventory{}.With(NewItem(ingress)))
			if len(verdict.Findings) != 1 || verdict.Findings[0].Message != c.want {
				t.Errorf("%s in %s: got %v, %v; want %s", c.value, version, verdict.Findings, verdict.SystemFault(),
					c.want)
			}
		}
	}
}
