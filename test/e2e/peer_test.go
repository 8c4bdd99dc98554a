//go:build e2e && peer

package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	authenticationv1 "k8s.io/api/authentication/v1"
	"k8s.io/api/authorization/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/test/stack"
)

// startBoth runs k8s-keystone-auth, whose path is in KEYSTONE_AUTH, and then tenantgate in its place.
func startBoth(t *testing.T, flags ...string) (both [2]*stack.DropIn) {
	t.Helper()
	if os.Getenv("KEYSTONE_AUTH") == "" {
		t.Fatal("set KEYSTONE_AUTH to the path of k8s-keystone-auth")
	}
	for i, binary := range []string{os.Getenv("KEYSTONE_AUTH"), lab.Binary} {
		both[i] = must(lab.NewDropIn(fmt.Sprint("side", i), binary, flags...))(t)
		t.Cleanup(both[i].Kill)
		ok(t, both[i].Start())
	}
	for _, side := range both {
		ok(t, side.Up(t.Context()))
	}
	return both
}

type policyDice struct{ *rand.Rand }

func (d policyDice) one(choices ...string) string { return choices[d.IntN(len(choices))] }

func (d policyDice) some(choices ...string) []string {
	picked := []string{}
	for range []int{0, 1, 1, 1, 2, 2, 3}[d.IntN(7)] {
		picked = append(picked, d.one(choices...))
	}
	return picked
}

func (d policyDice) list(choices ...string) string {
	encoded, _ := json.Marshal(d.some(choices...))
	return string(encoded)
}

func (d policyDice) half(a, b string) string {
	return d.one("*", "*", a, a, strings.ToUpper(b), " "+b+" ", "!"+a, "!*", "['"+a+"', '"+b+"']", "!['"+a+"','"+b+"']",
		"['*']", "!['*']", "["+a+"]", "!["+a+"]", a[:2]+"*", "", "[]", "![]", "['']")
}

func (d policyDice) entry() string {
	var parts []string
	add := func(odds int, format string, args ...any) bool {
		added := d.IntN(100) < odds
		if added {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
		return added
	}
	verbs := func() string { return d.list("get", "list", "GET", "*", "create", "") }
	add(55, `%q: {"projects": %s, "roles": %s}`, d.one("users", "Users"), d.list("web", "p1", "data", "*"),
		d.list("member", "reader", "admin", "*"))
	add(50, `"resource_permissions": {%q: %s, %q: %s}`, d.half("default", "kube-system")+"/"+d.half("pods", "secrets"),
		verbs(), d.one("a/b/c", "pods", "*/nodes"), verbs())
	add(25, `"nonresource_permissions": {%q: %s}`, d.one("/api", "/api*", "*", "/healthz"), verbs())
	first := add(55, `"resource": {"verbs": %s, "resources": %s, "version": %q, "namespace": %q}`,
		verbs(), d.list("pods", "*", "pods/*", "pods/log", "*/log", "secrets"), d.one("*", "*", "", "apps"),
		d.one("*", "", "default"))
	if add(30, `"nonresource": {"verbs": %s, "path": %q}`, verbs(), d.one("/api", "/api*", "*", "/a**")) || first {
		item := func() string {
			return fmt.Sprintf(`{"type": %q, "values": %s}`,
				d.one("user", "group", "project", "role", "role", "domain"),
				d.list("alice", "u1", "devs", "web", "p1", "member", "*"))
		}
		add(60, `"match": [%s]`, d.one("", item(), item(), item()+","+item()))
	}
	return "{" + strings.Join(parts, ", ") + "}"
}

func (d policyDice) review() v1beta1.SubjectAccessReview {
	spec := v1beta1.SubjectAccessReviewSpec{
		User: d.one("alice", "bob"), UID: "u1", Groups: append(d.some("devs", "p1"), "system:authenticated"),
	}
	if d.IntN(12) > 0 {
		spec.Extra = map[string]v1beta1.ExtraValue{
			keystoneauth.RolesExtra:     append(d.some("member", "reader", "admin"), d.one("reader", "member")),
			keystoneauth.ProjectIDExtra: {d.one("p1", "p2")}, keystoneauth.ProjectNameExtra: {d.one("web", "data")},
		}
	}
	if verb := d.one("get", "list", "create", "*"); d.IntN(4) == 0 {
		spec.NonResourceAttributes = &v1beta1.NonResourceAttributes{
			Verb: verb, Path: d.one("/api", "/api/v1", "/healthz", "*"),
		}
	} else {
		spec.ResourceAttributes = &v1beta1.ResourceAttributes{
			Verb: verb, Namespace: d.one("", "default", "default", "kube-system", "x"), Group: d.one("", "", "apps"),
			Resource: d.one("pods", "pods", "secrets", "nodes", "*"), Subresource: d.one("", "", "log", "exec"),
		}
	}
	return v1beta1.SubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1beta1", Kind: "SubjectAccessReview"}, Spec: spec,
	}
}

func TestPeerAgreesOnPolicies(t *testing.T) {
	const policies, requests = 200, 60
	d, allowed := policyDice{rand.New(rand.NewPCG(1, 2))}, 0
	for range policies {
		policy := "[" + strings.Join([]string{d.entry(), d.entry(), d.entry(), d.entry()}, ",\n") + "]"
		both := startBoth(t, "--keystone-policy-file="+
			filepath.Join(testworld.Dir(t, "policy.json", policy), "policy.json"))
		for range requests {
			theirs := d.review()
			ours := *theirs.DeepCopy()
			if ok(
				t, errors.Join(both[0].Review(t.Context(), &theirs),
					both[1].Review(t.Context(), &ours))); theirs.Status != ours.Status {
				t.Fatalf("%s\n%s\nthey say %+v", policy, &ours, theirs.Status)
			}
			if ours.Status.Allowed {
				allowed++
			}
		}
		both[0].Kill()
		both[1].Kill()
	}
	t.Logf("agreed on %d pairs, of which %d were allowed", policies*requests, allowed)
}

func TestPeerAgreesOnTokens(t *testing.T) {
	both := startBoth(t, "--kubeconfig=admin.kubeconfig",
		"--sync-config-file="+filepath.Join(testworld.Dir(t, "sync.yaml",
			"role-mappings: [{keystone-role: reader, groups: [a, b]}, {keystone-role: member, username: m, "+
				"groups: [a]}, {keystone-role: admin, username: root}]"), "sync.yaml"))
	tokens := []string{"garbage", readOnlyToken(t, "acme/alice", "project:acme/web")}
	for _, login := range []string{
		"acme/alice project:acme/web", "acme/bob project:acme/data", "acme/bob project:acme/web",
		"globex/alice project:globex/web",
		"globex/carol project:acme/web", "acme/alice domain:acme", "acme/alice ", "Default/operator system",
	} {
		user, scope, _ := strings.Cut(login, " ")
		tokens = append(tokens, keystoneToken(t, user, scope))
	}
	good := 0
	for _, token := range tokens {
		var users [2]authenticationv1.UserInfo
		for i, side := range both {
			review := authenticationv1.TokenReview{
				TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1beta1", Kind: "TokenReview"},
				Spec:     authenticationv1.TokenReviewSpec{Token: token},
			}
			if err := side.Review(t.Context(), &review); err != nil &&
				(i == 1 || !strings.Contains(err.Error(), "HTTP 401")) {
				t.Fatal(err)
			}
			users[i] = review.Status.User
			slices.Sort(users[i].Extra[keystoneauth.RolesExtra]) // Keystone's order varies
		}
		if !reflect.DeepEqual(users[0], users[1]) {
			t.Errorf("they say %+v, and we %+v", users[0], users[1])
		}
		good += min(len(users[0].UID), 1)
	}
	if t.Logf("agreed on %d tokens, of which %d were good", len(tokens), good); good != 6 {
		t.Error("want 6")
	}
}
