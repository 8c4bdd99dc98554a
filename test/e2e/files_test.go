//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	twinSpaces = []string{"twin-a", "twin-b", "twin-c", "tenant-twin"}
	twinUsers  = []string{"ann", "ben", "zo\U0001F600", "no"}
)

// written returns objects of one kind, given in JSON, in one of the ways in which tools write them.
func (d dice) written(t *testing.T, apiVersion, kind string, bodies ...string) string {
	t.Helper()
	header := fmt.Sprintf(`{"apiVersion": %q, "kind": %q, `, apiVersion, kind)
	var whole []string
	for _, body := range bodies {
		whole = append(whole, header+body[1:])
	}
	switch d.IntN(4) {
	case 0:
		whole = []string{
			fmt.Sprintf(`{"apiVersion": %q, "kind": "%sList", "items": [%s]}`, apiVersion, kind,
				strings.Join(bodies, ",")),
		}
	case 1:
		whole = []string{`{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(whole, ",") + "]}"}
	}
	if d.IntN(2) == 0 {
		return strings.NewReplacer("\U0001F600", `\ud83d\ude00`, "/", `\/`).Replace(strings.Join(whole, "\n"))
	}
	for i, object := range whole {
		whole[i] = string(must(yaml.JSONToYAML([]byte(object)))(t))
	}
	booleans := strings.NewReplacer(": true\n", ": "+pick(d, []string{"yes", "on", "Y"})+"\r\n", ": false\n",
		": "+pick(d, []string{"no", "Off"})+"\r\n")
	return "\uFEFF" + booleans.Replace(strings.Join(whole, "---\n"))
}

// twinFiles returns names and contents, in the order in which they can be applied.
func (d dice) twinFiles(t *testing.T) (files []string) {
	t.Helper()
	const rbac, ours = "rbac.authorization.k8s.io/v1", "tenantgate.io/v1alpha1"
	add := func(apiVersion, kind string, count int, body func(i int) string) {
		var bodies []string
		for i := range count {
			bodies = append(bodies, body(len(files)*10+i))
		}
		files = append(files, fmt.Sprintf("%03d.yaml", len(files)), d.written(t, apiVersion, kind, bodies...))
	}
	text := func(value any) []byte { return must(json.Marshal(value))(t) }
	add(ours, "Tenant", 1, func(int) string {
		return `{"metadata": {"name": "twin", "namespace": "x"}, "spec": {"suspended": false, "quota": {"pods": 1}}}`
	})
	add("v1", "Namespace", len(twinSpaces), func(i int) string {
		return fmt.Sprintf(`{"metadata": {"name": %q, "labels": {"tenantgate.io/tenant": "twin"}}}`, twinSpaces[i%10])
	})
	add(rbac, "ClusterRole", 3, func(i int) string {
		return fmt.Sprintf(`{"metadata": {"name": "twin-%d", "namespace": "kube-system"}, "rules": %s}`, i%10,
			text(d.rules(false)))
	})
	for range 6 {
		add(rbac, "RoleBinding", 2, func(i int) string {
			return fmt.Sprintf(`{"metadata": {"name": "b%d", "namespace": %q},
				"roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "twin-%d"},
				"subjects": [{"kind": "User", "name": "%s"}]}`, i, pick(d, twinSpaces), d.IntN(3), pick(d, twinUsers))
		})
		add(ours, "RegoPolicy", 1, func(i int) string {
			module := fmt.Sprintf("package p\ndeny if { not input.parameters.relaxed; input.request.name == %q }",
				pick(d, names[:2]))
			return fmt.Sprintf(
				`{"metadata": {"name": "p%d", "namespace": "tenant-twin"}, "spec": {"modules": [%s],
				"parameters": {"relaxed": %v},
				"match": {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": %q}}}}}`, i,
				text(module), d.IntN(3) == 0, pick(d, twinSpaces))
		})
	}
	add("apiregistration.k8s.io/v1", "APIService", 1, func(int) string {
		return `{"metadata": {"name": "v1.twin.example.com"},
			"spec": {"group": "twin.example.com", "version": "v1", "groupPriorityMinimum": 1, "versionPriority": 1}}`
	})
	return files
}

// decisions asks a replica about every user, namespace, verb and name.
func decisions(t *testing.T, gate *stack.Gate) (all []string) {
	t.Helper()
	for _, space := range twinSpaces {
		for _, name := range twinUsers {
			who := authenticationv1.UserInfo{Username: name, Groups: []string{"tenant:twin"}}
			for _, verb := range verbs {
				for _, resource := range []string{"pods", "secrets"} {
					got := must(gate.Authorize(t.Context(), who, authorizationv1.ResourceAttributes{
						Namespace: space, Verb: verb, Resource: resource, Name: "x",
					}))(t)
					all = append(all, fmt.Sprintln(name, verb, resource, space, "allowed:", got.Allowed, got.Denied))
				}
			}
		}
		for _, name := range names[:2] {
			got := must(gate.Validate(t.Context(), &admissionv1.AdmissionRequest{
				UID: "u", Operation: admissionv1.Create, Namespace: space, Name: name, DryRun: new(true),
				UserInfo: authenticationv1.UserInfo{Username: "ann", Groups: []string{"tenant:twin"}},
				Kind:     metav1.GroupVersionKind{Version: "v1", Kind: "Secret"},
				Resource: metav1.GroupVersionResource{Version: "v1", Resource: "secrets"},
				Object:   runtime.RawExtension{Raw: []byte("{}")},
			}))(t)
			all = append(all, fmt.Sprintln(name, space, "admitted:", got.Allowed, got.Result))
		}
	}
	return all
}

func TestFilesMeanTheSameAppliedAndLoaded(t *testing.T) {
	admin, files := as(t, "admin"), newDice().twinFiles(t)
	dir := testworld.Dir(t, files...)
	admin.can("apply -f", dir+"/000.yaml")
	admin.soonSees("InEffect", "get tenant twin", readyReason)
	admin.can("apply -f", dir)
	t.Cleanup(func() { admin.can("delete apiservice v1.twin.example.com") })

	loaded := decisions(t, startReplica(t, "--policy-dir="+dir, "--assume-admission"))
	for _, outcome := range []string{"allowed: true", "allowed: false", "admitted: true", "admitted: false"} {
		if !slices.ContainsFunc(loaded, func(line string) bool { return strings.Contains(line, outcome) }) {
			t.Errorf("no request has the outcome %q", outcome)
		}
	}
	soon(t, func() error {
		for i, applied := range decisions(t, lab.Gate) {
			if applied != loaded[i] {
				return fmt.Errorf("applied: %sloaded:  %s", applied, loaded[i])
			}
		}
		return nil
	})
}
