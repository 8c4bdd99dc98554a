//go:build e2e

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	scriptSeed   = flag.Uint64("script-seed", 1, "seed of the script that compares a space with a plain cluster")
	scriptLength = flag.Int("script-length", 120, "number of generated commands in that script")
)

type command struct{ line, stdin string }

// scriptKind is a kind of object. In its manifest, $other is a namespace and $n a number.
type scriptKind struct {
	resource, kind, fields string
	isClusterScoped        bool
}

const (
	scriptRules = `rules: [{apiGroups: [script.example.com], resources: [parts], ` +
		`verbs: [get], resourceNames: [n$n]}]`
	scriptSubjects = `subjects: [{kind: ServiceAccount, namespace: $other, name: n$n},
 {kind: Group, name: "system:serviceaccounts:$other", apiGroup: rbac.authorization.k8s.io}]`
	scriptRoleRef = `roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: fixed}, `
	scriptPod     = `{metadata: {labels: {app: a}}, spec: {containers: [{name: c, image: "example.com/web:$n"}],
 affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname,
 namespaces: [$other], labelSelector: {matchLabels: {app: a}}}]}}}}`
)

var scriptKinds = []scriptKind{
	{"configmaps", "v1 ConfigMap", `data: {key: "$n"}`, false},
	{"secrets", "v1 Secret", `stringData: {key: "$n"}`, false},
	{"serviceaccounts", "v1 ServiceAccount", `imagePullSecrets: [{name: n$n}]`, false},
	{"podtemplates", "v1 PodTemplate", "template: " + scriptPod, false},
	{
		"replicasets",
		"apps/v1 ReplicaSet",
		"spec: {replicas: 0, selector: {matchLabels: {app: a}}, template: " + scriptPod + "}",
		false,
	},
	{
		"networkpolicies",
		"networking.k8s.io/v1 NetworkPolicy",
		`spec: {podSelector: {}, ingress: [{from: [{namespaceSelector:
 {matchLabels: {kubernetes.io/metadata.name: $other}}}]}]}`,
		false,
	},
	{"roles", "rbac.authorization.k8s.io/v1 Role", scriptRules, false},
	{"rolebindings", "rbac.authorization.k8s.io/v1 RoleBinding", scriptRoleRef + scriptSubjects, false},
	{"parts", "script.example.com/v1 Part", "spec: {size: $n}", false},
	{"plans", "script.example.com/v1 Plan", "spec: {size: $n}", true},
	{"clusterroles", "rbac.authorization.k8s.io/v1 ClusterRole", scriptRules, true},
	{"clusterrolebindings", "rbac.authorization.k8s.io/v1 ClusterRoleBinding", scriptRoleRef + scriptSubjects, true},
}

// scriptCommands have $it for the resource and the name, and get the object's manifest as input.
var scriptCommands = []string{
	"create -f -", "apply -f -", "apply -f - -o yaml", "apply --server-side --force-conflicts -f - -o yaml",
	"apply --server-side --field-manager=other -f -", "replace -f - -o yaml", "apply -f - --dry-run=server -o yaml",
	"get $it -o yaml --show-managed-fields", "get $it -o wide", "describe $it",
	"get $resource -l script -o yaml", "get $resource -l script -A", "label $it seen=$n --overwrite",
	"get $resource -l script -A --field-selector=metadata.name=a -o name", "annotate $it note=$n --overwrite -o yaml",
	`patch $it --type=merge -p {"metadata":{"labels":{"merged":"$n"}}}`,
	`patch $it --type=json -o yaml -p [{"op":"add","path":"/metadata/labels/added","value":"$n"}]`,
	"delete $it", "delete $resource -l seen=$n", "auth can-i get parts/n$n --as=system:serviceaccount:$other:n$n",
}

func (d dice) command() command {
	kind, namespaces := pick(d, scriptKinds), []string{"default", "web", "web", "data"}
	name, in := pick(d, []string{"a", "b"}), pick(d, namespaces)
	if !kind.isClusterScoped && d.IntN(20) == 0 {
		in = "missing"
	}
	line := pick(d, scriptCommands)
	if d.IntN(4) == 0 {
		line = scriptCommands[1] // most other commands need the object
	}
	fill := strings.NewReplacer("$it", kind.resource+" "+name, "$resource", kind.resource,
		"$other", pick(d, namespaces), "$n", fmt.Sprint(d.IntN(3))).Replace
	return command{
		fill("-n " + in + " " + line),
		fill(flowObject(kind.kind, name+", labels: {script: x}", kind.fields)),
	}
}

func scriptOf(d dice, length int) []command {
	script := []command{
		{"create namespace web", ""},
		{"apply -f -", namespace("data", "script: x")},
		{"create namespace web", ""},
		{"create clusterrole fixed --verb=get --resource=configmaps", ""},
		{"apply -f -", crdOf("Part", "script.example.com", "Namespaced", "size: {type: integer}") +
			crdOf("Plan", "script.example.com", "Cluster", "size: {type: integer, maximum: 1}")},
		{"wait --for=condition=Established crd/parts.script.example.com crd/plans.script.example.com", ""},
	}
	for range length {
		script = append(script, d.command())
	}
	for _, line := range []string{
		"get namespace data -o yaml", "get namespaces -l script", "get crd plans.script.example.com -o yaml",
		"explain parts --recursive", "api-resources --api-group=script.example.com",
		"delete crd parts.script.example.com",
		"get clusterrole view -o name", "delete namespace data --wait=false",
	} {
		script = append(script, command{line: line})
	}
	return script
}

// volatile is what differs between two runs on one cluster.
var volatile = regexp.MustCompile(
	`(?m)(uid|UID|resourceVersion|Resource Version):.*$|\d{4}-\d\d-\d\dT[\d:]+Z|\b\d+(m\d*)?s\b|\b\d+m\b|` +
		`\w{3}, \d+ \w{3} \d{4} [\d:]+.*$|^Created on:.*$`,
)

// spaceDifferences are those that the manual lists, by the words that it has for each.
var spaceDifferences = map[string]*regexp.Regexp{
	"has labels and annotations of tenantgate's": regexp.MustCompile(
		`(?m)^ *(tenantgate\.io/(name|tenant|owners)|pod-security\.kubernetes\.io/\w+): .*\n`),
	"says why": regexp.MustCompile(`(?m)^no - .*$|^no$`),
}

func TestASpaceIsLikeAPlainCluster(t *testing.T) {
	plain := &stack.Stack{Dir: t.TempDir(), Binary: lab.Binary}
	t.Cleanup(plain.Down)
	ok(t, plain.UpPlain(t.Context()))
	owner, _ := spaceOwner(t, "maple")
	manual := strings.Join(strings.Fields(string(must(os.ReadFile("../../docs/reference/spaces.md"))(t))), " ")
	for words := range spaceDifferences {
		if !strings.Contains(manual, words) {
			t.Errorf("the manual does not list the difference %q", words)
		}
	}
	succeeded := 0
	script := scriptOf(dice{rand.New(rand.NewPCG(*scriptSeed, 0))}, *scriptLength)
	for i, c := range script {
		var results [2]string
		var both sync.WaitGroup
		for side, user := range []stack.User{plain.Admin, owner.User} {
			both.Go(func() { results[side] = c.resultFor(t, user) })
		}
		if both.Wait(); results[0] != results[1] {
			t.Errorf("command %d, kubectl %s\n%s\non a plain cluster:\n%s\nin a space:\n%s", i, c.line, c.stdin,
				results[0], results[1])
		} else if strings.HasPrefix(results[0], "<nil>") {
			succeeded++
		}
	}
	if succeeded < len(script)/2 {
		t.Errorf("only %d of %d commands succeed alike, so the script compares little", succeeded, len(script))
	}
}

// resultFor returns the exit status, the output and the warnings.
func (c command) resultFor(t *testing.T, user stack.User) string {
	kubectl := user.Command(t.Context(), strings.Fields("kubectl "+c.line)...)
	var stderr strings.Builder
	kubectl.Stdin, kubectl.Stderr = strings.NewReader(c.stdin), &stderr
	out, err := kubectl.Output()
	result := volatile.ReplaceAllString(fmt.Sprintf("%v\n%s%s", err, out, &stderr), "")
	for _, difference := range spaceDifferences {
		result = difference.ReplaceAllString(result, "")
	}
	return regexp.MustCompile(` +`).ReplaceAllString(result, " ")
}
