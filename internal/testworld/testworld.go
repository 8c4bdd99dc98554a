// Package testworld gives unit tests a few tenants, and short ways to write
// users and requests.
package testworld

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

//go:embed world.yaml
var world string

// World is a store that holds world.yaml, with a fake cluster that a test controls.
type World struct {
	*state.Store
	// Unseen holds namespaces that are not in the snapshot, but that a lookup finds. LookupErr fails every lookup.
	Unseen    map[string]*corev1.Namespace
	LookupErr error
	// UnseenRoles holds roles that only a lookup finds, by "NAMESPACE/NAME".
	UnseenRoles map[string]rbac.Rules
	// Objects holds the JSON of other objects that only a lookup finds, by "NAMESPACE/NAME".
	Objects map[string][]byte
	// Roles holds the roles that Keystone would return, by "USER SCOPE:ID". LookupErr fails these lookups too.
	Roles map[string][]string
	// NotLoaded, if set, is why there is no snapshot.
	NotLoaded error
}

// New loads world.yaml and more YAML documents. Admission is active.
func New(t testing.TB, options tenancy.Options, more ...string) *World {
	t.Helper()
	return Only(t, options, strings.Join(append([]string{world}, more...), "\n---\n"))
}

// Only is New without world.yaml.
func Only(t testing.TB, options tenancy.Options, policy string) *World {
	t.Helper()
	dir := Dir(t, "world.yaml", policy)
	loaded, err := (&files.Source{Dir: dir, Options: options, HasCluster: true, Sandbox: &World{}}).Load()
	if err != nil {
		t.Fatal(err)
	}
	w := &World{Unseen: map[string]*corev1.Namespace{}}
	w.Store = state.New(options, cluster{w}, slog.New(slog.DiscardHandler))
	w.SetFiles(loaded)
	w.SetAdmission(true)
	return w
}

// LookUpKeystoneRoles implements tenancy.Source.
func (w *World) LookUpKeystoneRoles(_ context.Context, lookup tenancy.RoleLookup) ([]string, error) {
	return w.Roles[fmt.Sprintf("%s %s:%s", lookup.User, lookup.Scope, lookup.ID)], w.LookupErr
}

// RunJob implements rego.Sandbox, in this process.
func (*World) RunJob(ctx context.Context, _ string, job *rego.Job) ([]rego.Outcome, error) {
	return rego.NewWorker().Run(ctx, job), nil
}

type cluster struct{ world *World }

func (c cluster) Current() error { return c.world.NotLoaded }

func (c cluster) LookUpNamespace(_ context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	return c.world.Unseen[lookup.Namespace], c.world.LookupErr
}

func (c cluster) LookUpRole(_ context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	return c.world.UnseenRoles[lookup.Namespace+"/"+name], c.world.LookupErr
}

func (c cluster) LookUpObjects(
	_ context.Context, lookup tenancy.Lookup, _ schema.GroupVersionResource, name string,
) ([][]byte, error) {
	if found := c.world.Objects[lookup.Namespace+"/"+name]; found != nil {
		return [][]byte{found}, c.world.LookupErr
	}
	return nil, c.world.LookupErr
}

func (c cluster) SystemObjects(context.Context, schema.GroupVersionKind, func(string) bool) ([][]byte, error) {
	return nil, c.world.LookupErr
}

// Dir writes files, given as name and content in turn, to a new directory.
func Dir(t testing.TB, namesAndContents ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(namesAndContents, 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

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

// User parses "NAME[@TENANT] [GROUP...] [KEY=VALUE,...]". A key without a slash gets the prefix "tenantgate.io/".
func User(text string) *user.DefaultInfo {
	words := strings.Fields(text)
	name, tenant, placed := strings.Cut(words[0], "@")
	who := &user.DefaultInfo{Name: name, Extra: map[string][]string{}}
	if placed {
		who.Extra[v1alpha1.TenantKey] = []string{tenant}
	}
	for _, word := range words[1:] {
		key, values, isExtra := strings.Cut(word, "=")
		switch {
		case !isExtra:
			who.Groups = append(who.Groups, word)
		case strings.Contains(key, "/"):
			who.Extra[key] = strings.Split(values, ",")
		default:
			who.Extra[v1alpha1.Group+"/"+key] = strings.Split(values, ",")
		}
	}
	if name != user.Anonymous {
		who.Groups = append(who.Groups, user.AllAuthenticated)
	}
	return who
}

// Request reads "VERB /path" or "VERB resource[.group][/subresource] [NAME] [in NAMESPACE]".
func Request(who, text string) authorizer.AttributesRecord {
	text, namespace, _ := strings.Cut(text, " in ")
	words := append(strings.Fields(text), "")
	request := authorizer.AttributesRecord{User: User(who), Verb: words[0]}
	if strings.HasPrefix(words[1], "/") {
		request.Path = words[1]
		return request
	}
	resource, subresource, _ := strings.Cut(words[1], "/")
	request.Resource, request.APIGroup, _ = strings.Cut(resource, ".")
	request.ResourceRequest, request.Subresource = true, subresource
	request.Name, request.Namespace = words[2], namespace
	return request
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
