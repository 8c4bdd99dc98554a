package testworld

import (
	"fmt"
	"strings"
)

// Ours returns the YAML of an object of one of tenantgate's kinds.
func Ours(kind, name, spec string) string {
	const format = "apiVersion: tenantgate.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n"
	return fmt.Sprintf(format, kind, name, spec)
}

// Policy returns the YAML of an AccessPolicy. Each rule is the inside of a mapping.
func Policy(namespace, name string, rules ...string) string {
	return Ours("AccessPolicy", name+", namespace: "+namespace, "\n  rules: [{"+strings.Join(rules, "}, {")+"}]")
}

// Rego returns the YAML of a RegoPolicy. settings is the inside of a mapping, and rules follow the package line.
func Rego(home, name, settings, rules string) string {
	return Ours("RegoPolicy", name+", namespace: "+home,
		fmt.Sprintf("{modules: [%q], %s}", "package p\n"+rules, settings))
}

// ClusterRole returns the YAML of a ClusterRole. More metadata fields may follow the name, as in "x, labels: {a: b}".
func ClusterRole(name string, rules ...string) string {
	return fmt.Sprintf(
		"apiVersion: rbac.authorization.k8s.io/v1\nkind: ClusterRole\nmetadata: {name: %s}\nrules: [%s]\n", name,
		strings.Join(rules, ", "))
}

// Rule returns the YAML of an RBAC rule, from lists that are separated by commas.
func Rule(verbs, group, resources string) string {
	list := func(items string) string { return "['" + strings.ReplaceAll(items, ",", "', '") + "']" }
	return fmt.Sprintf("{verbs: %s, apiGroups: %s, resources: %s}", list(verbs), list(group), list(resources))
}

// Binding returns the YAML of a RoleBinding, or of a ClusterRoleBinding if namespace is empty. role is like
// "ClusterRole/view", and subject is like "User/bob".
func Binding(namespace, role, subject string) string {
	kind := "RoleBinding"
	if namespace == "" {
		kind = "ClusterRoleBinding"
	}
	roleKind, roleName, _ := strings.Cut(role, "/")
	subjectKind, subjectName, _ := strings.Cut(subject, "/")
	return fmt.Sprintf("apiVersion: rbac.authorization.k8s.io/v1\nkind: %s\nmetadata: {name: %q, namespace: %q}\n"+
		"roleRef: {kind: %s, name: %q}\nsubjects: [{kind: %s, name: %q}]\n",
		kind, roleName+"-"+subjectName, namespace, roleKind, roleName, subjectKind, subjectName)
}

// Pod returns the JSON of a pod of about 5 KB, in the namespace acme-web.
func Pod() []byte {
	var containers []string
	for i := range 4 {
		var env []string
		for j := range 18 {
			env = append(env, fmt.Sprintf(`{"name":"SETTING_%d","value":"some-value-for-it-%[1]d"}`, j))
		}
		containers = append(containers,
			fmt.Sprintf(
				`{"name":"c%d","image":"registry.example.com/team/web:1.%[1]d","env":[%s],`+
					`"ports":[{"containerPort":8080,"protocol":"TCP"}],`+
					`"resources":{"requests":{"cpu":"100m","memory":"128Mi"},"limits":{"memory":"256Mi"}},`+
					`"securityContext":{"runAsNonRoot":true},"imagePullPolicy":"IfNotPresent"}`, i,
				strings.Join(env, ",")))
	}
	return []byte(
		`{"apiVersion":"v1","kind":"Pod","metadata":{"name":"web","namespace":"acme-web","labels":{"app":"web",` +
			`"team":"a"}},"spec":{"containers":[` + strings.Join(containers, ",") +
			`],"tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute",` +
			`"tolerationSeconds":300}],"restartPolicy":"Always"}}`)
}
