//go:build e2e

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/api/authorization/v1beta1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
)

func encode(review any) []byte {
	encoded, _ := json.Marshal(review) // cannot fail for Kubernetes' types
	return encoded
}

func accessQuestion(spec authorizationv1.SubjectAccessReviewSpec, want authorizer.Decision) (q question) {
	q.body = encode(authorizationv1.SubjectAccessReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1", Kind: "SubjectAccessReview"}, Spec: spec,
	})
	q.want.Status.Allowed, q.want.Status.Denied = want == authorizer.DecisionAllow, want == authorizer.DecisionDeny
	return q
}

func questions(count int, next func(*rand.Rand) question) []question {
	random, all := rand.New(rand.NewPCG(1, 2)), make([]question, count)
	for i := range all {
		all[i] = next(random)
	}
	return all
}

func accessQuestions(tenants int) []question {
	return questions(100_000, func(random *rand.Rand) question {
		return accessQuestion(testworld.Asked(random, tenants))
	})
}

func (b *bench) access(ctx context.Context) error {
	null, nullErr := b.nullServer(ctx)
	opa, opaErr := b.opaServer(ctx)
	if err := errors.Join(nullErr, opaErr); err != nil {
		return err
	}
	defer opa.Kill()
	opa.onlyHTTP1 = true
	inLarge := accessQuestions(*large)
	contenders := []contender{
		{"null", null, "/authorize", inLarge, true},
		{fmt.Sprintf("OPA, %d tenants", *large), opa, "/authorize", inLarge, false},
	}
	sizes := append(slices.DeleteFunc([]int{10, 100, 1000}, func(size int) bool { return size >= *large }),
		*large, huge())
	var ready []time.Duration
	for _, tenants := range sizes {
		gate, took, err := b.streamedWorld(ctx, tenants)
		if err != nil {
			return err
		}
		defer gate.Kill()
		ready = append(ready, took)
		contenders = append(contenders, contender{
			fmt.Sprintf("tenantgate, %d tenants", tenants), gate, "/authorize", accessQuestions(tenants), false,
		})
	}
	// Run twice as many rounds: a large heap is seldom collected, and the run must include several collections.
	scores, err := b.compare(ctx, 2**rounds, contenders...)
	if err != nil {
		return err
	}
	fmt.Println("| Tenants | Ready, s | Resident after load, MiB | Peak, MiB |\n|---|---|---|---|")
	for i, tenants := range sizes {
		gate := contenders[2+i]
		fmt.Printf("| %d | %.1f | %d | %d |\n", tenants, ready[i].Seconds(), gate.Memory("VmRSS"), gate.Memory("VmHWM"))
	}
	inHugeAt, inLargeAt, cpu := len(contenders)-1, len(contenders)-2, (*score).cpuEach
	b.targets.addRatio("SubjectAccessReview in the large world, CPU against null", "1.5, 1.6", scores, cpu,
		inLargeAt, 0)
	b.targets.add("OPA's CPU against ours, over HTTP/1.1", "at least 4", cpu(scores[1][1])/cpu(scores[1][inLargeAt]))
	b.targets.addRatio("the huge world against 10 tenants, CPU", "1.25", scores, cpu, inHugeAt, 2)
	b.targets.add("a follower in the huge world against the large: memory, and time to ready", "10",
		float64(contenders[inHugeAt].Memory("VmRSS"))/float64(contenders[inLargeAt].Memory("VmRSS")),
		ready[len(ready)-1].Seconds()/ready[len(ready)-2].Seconds())
	if *chart == "" {
		return nil
	}
	return os.WriteFile(*chart, drawChart(sizes, scores[0][0], scores[0][1], scores[0][2:]), 0o600)
}

// shapes varies the numbers of groups and bindings. Only the caller's last group is bound, so every group is checked.
func (b *bench) shapes(ctx context.Context) error {
	objects := generate(10)
	for i := range 1000 {
		objects = append(objects,
			testworld.NewBinding("t0-p1", fmt.Sprint("b", i), "reader", rbacv1.GroupKind,
				fmt.Sprint("corp:t0:bound", i)))
	}
	flag, flagErr := b.policyDir("shapes", objects)
	_, gate, gateErr := b.gate(ctx, "shapes", flag)
	if err := errors.Join(flagErr, gateErr); err != nil {
		return err
	}
	var contenders []contender
	for _, shape := range []struct{ groups, bindings int }{{10, 2}, {10, 1000}, {100, 1000}, {1000, 2}, {1000, 1000}} {
		asked := questions(200, func(random *rand.Rand) question {
			spec := authorizationv1.SubjectAccessReviewSpec{
				User: "corp:t0:visitor", Groups: []string{"tenant:t0"},
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Namespace: "t0-p0", Verb: "get", Resource: "pods",
				},
			}
			for len(spec.Groups) < shape.groups-1 {
				spec.Groups = append(spec.Groups, fmt.Sprint("corp:t0:group", random.IntN(100_000)))
			}
			spec.Groups = append(spec.Groups, "corp:t0:team0")
			if shape.bindings > 2 {
				spec.ResourceAttributes.Namespace = "t0-p1"
				spec.Groups[shape.groups-1] = fmt.Sprint("corp:t0:bound", random.IntN(1000))
			}
			return accessQuestion(spec, authorizer.DecisionAllow)
		})
		contenders = append(contenders, contender{
			fmt.Sprintf("%d groups, %d bindings, %d bytes", shape.groups, shape.bindings, len(asked[0].body)), gate,
			"/authorize", asked, false,
		})
	}
	scores, err := b.compare(ctx, *rounds, contenders...)
	if err == nil {
		b.targets.addRatio("1,000 groups, whose review is 50 times the size of one with 10", "50", scores,
			(*score).cpuEach, 3, 0)
		b.targets.addRatio("1,000 bindings against 2", "no growth", scores, (*score).cpuEach, 1, 0)
		b.targets.addRatio("both at once", "50", scores, (*score).cpuEach, 4, 0)
	}
	return err
}

func (b *bench) tokens(ctx context.Context) error {
	var asked []question
	var tokens []string
	for range 10 {
		for user, scope := range map[string]string{
			"acme/alice": "project:acme/web", "acme/bob": "project:acme/data", "globex/alice": "project:globex/web",
			"globex/carol": "",
		} {
			token, err := b.Keystone.Token(ctx, user, scope)
			if err != nil {
				return err
			}
			q := question{body: tokenReview(token)}
			q.want.Status.Authenticated = true
			q.want.Status.User.Username = "keystone:" + strings.Replace(user, "/", ":", 1)
			asked, tokens = append(asked, q), append(tokens, token)
		}
	}
	null, nullErr := b.nullServer(ctx)
	replica, gate, gateErr := b.gate(ctx, "tokens", "--kubeconfig=account.kubeconfig")
	if err := errors.Join(nullErr, gateErr); err != nil {
		return err
	}
	defer gate.Kill()
	for _, token := range tokens { // fill the cache first, because asking Keystone takes longer than a turn
		if _, err := replica.Authenticate(ctx, token); err != nil {
			return err
		}
	}
	scores, err := b.compare(ctx, *rounds, contender{"null", null, "/authenticate", asked, true}, contender{
		"tenantgate, Keystone's tokens", gate, "/authenticate", asked, false,
	})
	if err == nil {
		b.targets.addRatio("cached TokenReview, CPU against null", "1.35", scores, (*score).cpuEach, 1, 0)
	}
	return err
}

func (b *bench) keystoneAuth(ctx context.Context) error {
	const policies = 10_000
	entries := make([]string, policies)
	for i := range entries {
		entries[i] = fmt.Sprintf(`{"users": {"projects": ["p%d"], "roles": ["member"]}, `+
			`"resource_permissions": {"p%[1]d/pods": ["get", "list"]}}`, i)
	}
	policy := "[" + strings.Join(entries, ",\n") + "]"
	if err := os.WriteFile(filepath.Join(b.Dir, "policy.json"), []byte(policy), 0o600); err != nil {
		return err
	}
	asked := questions(10_000, func(random *rand.Rand) (q question) {
		project, verb := fmt.Sprint("p", random.IntN(policies)), "get"
		q.want.Status.Allowed = random.IntN(5) > 0
		if !q.want.Status.Allowed {
			verb = "delete"
		}
		q.body = encode(v1beta1.SubjectAccessReview{
			TypeMeta: metav1.TypeMeta{APIVersion: "authorization.k8s.io/v1beta1", Kind: "SubjectAccessReview"},
			Spec: v1beta1.SubjectAccessReviewSpec{
				User: "alice", Groups: []string{project, user.AllAuthenticated},
				ResourceAttributes: &v1beta1.ResourceAttributes{Namespace: project, Verb: verb, Resource: "pods"},
				Extra: map[string]v1beta1.ExtraValue{
					keystoneauth.ProjectIDExtra: {project + "-id"}, keystoneauth.ProjectNameExtra: {project},
					keystoneauth.RolesExtra: {"member", "reader"},
				},
			},
		})
		return q
	})
	var contenders []contender
	for _, binary := range []string{b.Binary, peer} {
		if binary == "" {
			fmt.Print("KEYSTONE_AUTH does not name k8s-keystone-auth, so there is nothing to compare with.\n\n")
			continue
		}
		dropIn, err := b.NewDropIn(fmt.Sprint("drop-in-", len(contenders)), binary,
			"--keystone-policy-file=policy.json")
		if err != nil {
			return err
		}
		started, err := b.start(ctx, dropIn.Process, dropIn.URL)
		if err != nil {
			return err
		}
		contenders = append(contenders, contender{filepath.Base(binary), started, "", asked, false})
	}
	scores, err := b.compare(ctx, *rounds, contenders...)
	if err == nil && peer != "" {
		b.targets.addRatio("keystone-auth at 10,000 policies, throughput against k8s-keystone-auth", "at least 100",
			scores, (*score).perSecond, 0, 1)
	}
	return err
}
