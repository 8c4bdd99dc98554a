//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
)

// dice is seeded, so that every run asks the same.
type dice struct{ *rand.Rand }

func newDice() dice { return dice{rand.New(rand.NewPCG(1, 2))} }

func pick[T any](d dice, from []T) T { return from[d.IntN(len(from))] }

func (d dice) some(from []string) []string {
	return []string{pick(d, from), pick(d, from)}[:1+d.IntN(2)]
}

var (
	verbs     = []string{"get", "list", "create", "delete", "*"}
	apiGroups = []string{"", "", "apps", "*"}
	resources = []string{
		"pods", "pods/log", "pods/*", "deployments", "deployments/scale", "*/scale", "*/*", "secrets", "*",
	}
	names      = []string{"x", "y", "*", ""}
	paths      = []string{"/logs", "/logs/", "/logs/*", "/logs/a", "/log*", "/logs/**", "*"}
	namespaces = []string{"diff-a", "diff-b", "kube-system", "kube-public"}
)

// oracle starts an API server that has only one of Kubernetes' own authorizers.
func oracle(t *testing.T, flags ...string) (*kubernetes.Clientset, func(authorizer.AttributesRecord) bool) {
	t.Helper()
	process, config, err := lab.NewAPIServer(flags...)
	ok(t, err)
	t.Cleanup(process.Kill)
	ok(t, process.Up(t.Context()))
	client := must(kubernetes.NewForConfig(config))(t)
	return client, func(r authorizer.AttributesRecord) bool {
		spec := authorizationv1.SubjectAccessReviewSpec{User: r.User.GetName(), Groups: r.User.GetGroups()}
		if spec.ResourceAttributes = new(resourceOf(r)); !r.ResourceRequest {
			spec.ResourceAttributes, spec.NonResourceAttributes = nil, &authorizationv1.NonResourceAttributes{
				Verb: r.Verb, Path: r.Path,
			}
		}
		return must(
			client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(),
				&authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{}))(t).Status.Allowed
	}
}

func resourceOf(r authorizer.AttributesRecord) authorizationv1.ResourceAttributes {
	return authorizationv1.ResourceAttributes{
		Verb: r.Verb, Namespace: r.Namespace, Group: r.APIGroup, Resource: r.Resource, Subresource: r.Subresource,
		Name: r.Name,
	}
}

func compare(t *testing.T, count int, next func() authorizer.AttributesRecord, ours, theirs func(
	authorizer.AttributesRecord,
) bool) {
	t.Helper()
	allowed := 0
	for range count {
		request := next()
		want := theirs(request)
		if got := ours(request); got != want {
			t.Fatalf("got %v, Kubernetes says %v for %+v: %+v", got, want, request.User, request)
		}
		if want {
			allowed++
		}
	}
	t.Logf("agreed on %d requests, of which %d were allowed", count, allowed)
	if allowed < count/10 || allowed > count*9/10 {
		t.Error("that is too one-sided to show much")
	}
}

func (d dice) rules(withPaths bool) (rules []rbacv1.PolicyRule) {
	for range 3 {
		rule := rbacv1.PolicyRule{Verbs: d.some(verbs), APIGroups: d.some(apiGroups), Resources: d.some(resources)}
		if d.IntN(4) == 0 {
			rule.ResourceNames = d.some(names)
		} else if withPaths && d.IntN(4) == 0 {
			rule = rbacv1.PolicyRule{Verbs: rule.Verbs, NonResourceURLs: d.some(paths)}
		}
		rules = append(rules, rule)
	}
	return rules
}

// createRoles makes 20 of each kind. The first five ClusterRoles aggregate the others, and in turn each other.
func createRoles(t *testing.T, d dice, client *kubernetes.Clientset) {
	api, options := client.RbacV1(), metav1.CreateOptions{}
	for i := range 20 {
		name, namespace := fmt.Sprint("diff-", i), pick(d, namespaces[:2])
		meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{"diff": fmt.Sprint(i % 10)}}
		role := &rbacv1.ClusterRole{ObjectMeta: meta, Rules: d.rules(true)}
		if i < 5 {
			role.Rules, role.AggregationRule = nil, &rbacv1.AggregationRule{
				ClusterRoleSelectors: []metav1.LabelSelector{
					{MatchLabels: map[string]string{"diff": fmt.Sprint(i + 2)}},
				},
			}
		}
		must(api.ClusterRoles().Create(t.Context(), role, options))(t)
		must(api.Roles(namespace).Create(t.Context(), &rbacv1.Role{ObjectMeta: meta, Rules: d.rules(false)}, options))(
			t)
		subjects := []rbacv1.Subject{
			{Kind: pick(d, []string{"User", "Group"}), Name: fmt.Sprint("diff-", d.IntN(12))},
			{Kind: "ServiceAccount", Name: name, Namespace: namespace},
		}
		ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: pick(d, []string{name, name, name, "view", "edit", "missing"})}
		must(
			api.ClusterRoleBindings().Create(t.Context(),
				&rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, options))(t)
		subjects[1].Namespace, ref = "",
			pick(d, []rbacv1.RoleRef{
				{Kind: "Role", Name: name}, {Kind: "ClusterRole", Name: fmt.Sprint("diff-", d.IntN(20))},
				{Kind: "ClusterRole", Name: "admin"},
			})
		must(
			api.RoleBindings(pick(d, namespaces[:2])).Create(t.Context(),
				&rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}, options))(t)
	}
}

// readIndex does its own aggregation, and fails until the controller manager has done the same.
func readIndex(t *testing.T, client *kubernetes.Clientset) (index rbac.Index, err error) {
	api, all := client.RbacV1(), metav1.ListOptions{}
	var clusterRoles []*rbacv1.ClusterRole
	for _, role := range must(api.ClusterRoles().List(t.Context(), all))(t).Items {
		clusterRoles = append(clusterRoles, &role)
	}
	for _, role := range clusterRoles {
		rules := rbac.Rules(role.Rules)
		if role.AggregationRule != nil {
			rules = rbac.Aggregate(role, clusterRoles)
			if len(slices.DeleteFunc(slices.Collect(rules.Rights()), rbac.Rules(role.Rules).Include)) > 0 {
				err = fmt.Errorf("we give ClusterRole %s more than Kubernetes does", role.Name)
			}
		}
		index = index.WithRole("", role.Name, rules)
	}
	for _, role := range must(api.Roles("").List(t.Context(), all))(t).Items {
		index = index.WithRole(role.Namespace, role.Name, role.Rules)
	}
	for _, binding := range must(api.ClusterRoleBindings().List(t.Context(), all))(t).Items {
		index = index.WithBinding(&binding.ObjectMeta, binding.RoleRef, binding.Subjects)
	}
	for _, binding := range must(api.RoleBindings("").List(t.Context(), all))(t).Items {
		index = index.WithBinding(&binding.ObjectMeta, binding.RoleRef, binding.Subjects)
	}
	return index, err
}

func TestRBACAgreesWithKubernetes(t *testing.T) {
	d, admin := newDice(), as(t, "admin")
	client, theirs := oracle(t, "--authorization-mode=RBAC")
	admin.apply(namespace("diff-a", "") + namespace("diff-b", ""))
	createRoles(t, d, client)
	t.Cleanup(func() { admin.can("delete clusterrolebindings,clusterroles -l diff") })
	var index rbac.Index
	soon(t, func() (err error) { index, err = readIndex(t, client); return err })

	// The subjects are taken from the bindings' text, not from the index under test.
	var users, groups []string
	var bindings struct{ Items []rbacv1.RoleBinding }
	ok(t, json.Unmarshal([]byte(admin.can("get clusterrolebindings,rolebindings -A -o json")), &bindings))
	for _, binding := range bindings.Items {
		for _, subject := range binding.Subjects {
			switch {
			case subject.Kind == "ServiceAccount":
				users = append(users, "system:serviceaccount:"+subject.Namespace+":"+subject.Name,
					"system:serviceaccount:"+binding.Namespace+":"+subject.Name)
			case subject.Kind == "User":
				users = append(users, subject.Name)
			case subject.Name != user.SystemPrivilegedGroup: // which RBAC is not asked about
				groups = append(groups, subject.Name)
			}
		}
	}
	held := func(r authorizer.AttributesRecord) (rules rbac.Rules) {
		for _, namespace := range []string{"", r.Namespace} {
			for _, more := range index.Bound(namespace, r.User) {
				rules = append(rules, more...)
			}
		}
		return rules
	}
	// Half the requests start from something that the user holds, and half of those are then bent.
	next := func() authorizer.AttributesRecord {
		who := &user.DefaultInfo{Name: pick(d, users), Groups: d.some(groups)}
		namespace := pick(d, append([]string{""}, namespaces...))
		from := rbac.Rules(d.rules(true))
		if own := held(authorizer.AttributesRecord{User: who, Namespace: namespace}); len(own) > 0 && d.IntN(2) == 0 {
			from = own
		}
		r := *pick(d, slices.Collect(rbac.Rules{pick(d, from)}.Rights())).Request()
		if r.User = who; r.ResourceRequest {
			r.Namespace = namespace
		}
		if d.IntN(2) == 0 {
			*pick(d, []*string{&r.Verb, &r.Name, &r.Subresource, &r.APIGroup}) = pick(d,
				[]string{"get", "x", "scale", "log", "apps", "*", ""})
		}
		return r
	}
	compare(t, 10_000, next, func(r authorizer.AttributesRecord) bool { return held(r).Allow(r) }, theirs)
}

// Lines with no tenant and no space, for the system's users in the system's namespaces.
func TestABACAgreesWithKubernetes(t *testing.T) {
	d, people := newDice(), []string{"", "", "u", "v", "w"}
	var lines []string
	for len(lines) < 16 {
		rule := v1alpha1.AccessRule{
			User: pick(d, people), Group: pick(d, []string{"", "", "g", "h", "*"}),
			Namespace: pick(d, []string{"", "*", "diff-a", "diff-b"}),
			Resource:  pick(d, []string{"", "*", "pods", "pods/log", "secrets"}), Readonly: d.IntN(2) == 0,
		}
		line := string(must(json.Marshal(rule))(t))
		if len(lines) > 1 || rule.User == "" || rule.Group != "" { // the first two are in the unversioned format
			rule.APIGroup = pick(d, apiGroups)
			line = `{"apiVersion": "abac.authorization.kubernetes.io/v1beta1", "kind": "Policy", "spec": ` +
				string(must(json.Marshal(rule))(t)) + "}"
		}
		if len(lines) > 1 || !strings.Contains(line, "apiVersion") {
			lines = append(lines, line)
		}
	}
	file := filepath.Join(testworld.Dir(t, "abac.jsonl", strings.Join(lines, "\n")), "abac.jsonl")
	_, theirs := oracle(t, "--authorization-mode=ABAC", "--authorization-policy-file="+file)
	gate := startReplica(t, policyDir(t, "a.yaml", namespace("diff-a", "")+namespace("diff-b", "")),
		"--abac-policy-file="+file)
	compare(t, 2000, func() authorizer.AttributesRecord {
		who := pick(d, people[2:]) + " tenant:system " + pick(d, []string{"g", "h", "i"})
		target := pick(d, []string{
			"pods in ", "pods/log p in ", "pods/exec p in ", "secrets in ", "deployments.apps in ", "nodes #",
		})
		target, _, _ = strings.Cut(target+pick(d, namespaces[:2]), "#")
		return testworld.Request(who, pick(d, verbs)+" "+target)
	}, func(r authorizer.AttributesRecord) bool {
		return must(
			gate.Authorize(t.Context(),
				authenticationv1.UserInfo{Username: r.User.GetName(), Groups: r.User.GetGroups()}, resourceOf(r)))(t).
			Allowed
	}, theirs)
}
