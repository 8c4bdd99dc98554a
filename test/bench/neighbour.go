//go:build e2e

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// neighbour measures a quiet tenant's reviews: first alone, and then next to a noisy tenant that is at all its limits.
// It needs its own stack, because it uses kube-controller-manager and leaves many objects behind.
func (b *bench) neighbour(ctx context.Context) error {
	quiet, err := b.quietTenant(ctx)
	if err != nil {
		return err
	}
	idle, before := quiet.probe(ctx), b.Gate.Memory("VmRSS")
	noise, err := b.noisyTenant(ctx)
	if err != nil {
		return err
	}
	running, stop := context.WithCancel(ctx)
	var group sync.WaitGroup
	group.Go(func() { noise.run(running) })
	cpuBefore, began := cpuOf(b.Gate.Process), time.Now()
	beside := quiet.probe(ctx)
	busy := float64(cpuOf(b.Gate.Process)-cpuBefore) / float64(time.Since(began))
	after := b.Gate.Memory("VmRSS")
	peak := b.Gate.Memory("VmHWM")
	stop()
	group.Wait()
	if ctx.Err() != nil {
		return ctx.Err()
	}
	noise.print()

	fmt.Println("| The quiet tenant's review | Asked | Idle p50, ms | p99 | Beside it p50, " +
		"ms | p99 | p99 x idle | Refused |\n|---|---|---|---|---|---|---|---|")
	refused := 0
	for i, c := range quiet.reviews {
		ratio := percentile(beside[i].latencies, 99) / percentile(idle[i].latencies, 99)
		fmt.Printf("| %s | %d | %.2f | %.2f | %.2f | %.2f | %.2f | %d |\n", c.name, len(beside[i].latencies),
			percentile(idle[i].latencies, 50), percentile(idle[i].latencies, 99),
			percentile(beside[i].latencies, 50), percentile(beside[i].latencies, 99), ratio, len(beside[i].failures))
		if c.isNull {
			continue
		}
		b.targets.add("a quiet tenant's "+c.name+" beside a noisy one, p99 against idle", "3", ratio)
		if failures := slices.Concat(idle[i].failures, beside[i].failures); len(failures) > 0 {
			fmt.Fprintln(os.Stderr, "bench: the first refusal:", failures[0])
			refused += len(failures)
		}
	}
	fmt.Printf("\nThe replica has %d MiB before, %d beside the noise, "+
		"and %d at its peak. It uses %.0f%% of a core meanwhile.\n", before, after, peak, 100*busy)
	b.targets.add("its refusals", "0", float64(refused))
	b.targets.add("the replica's growth under the noisy tenant, MiB", "100", float64(after-before))
	return nil
}

// quietTenant is globex, which has a token from the issuer and one RegoPolicy.
type quietTenant struct {
	transport *http.Transport
	reviews   []contender
}

func (b *bench) quietTenant(ctx context.Context) (*quietTenant, error) {
	token, tokenErr := b.Issuer.Token(ctx, "gina", "globex-ltd")
	_, policyErr := b.Admin.Apply(ctx,
		testworld.Rego("tenant-globex", "names", "", `deny if input.review.name == "bad"`))
	transport, transportErr := b.transport("2")
	null, nullErr := b.nullServer(ctx)
	if err := errors.Join(tokenErr, policyErr, transportErr, nullErr, b.RegisterViews(ctx)); err != nil {
		return nil, err
	}
	b.Keystone.Kill() // it would only add noise
	gina := authenticationv1.UserInfo{Username: "corp:globex:gina", Groups: []string{"tenant:globex"}}
	signIn, write := question{body: tokenReview(token)}, question{body: creation(gina, configMap("globex-web", 100))}
	signIn.want.Status.Authenticated, signIn.want.Status.User.Username = true, gina.Username
	write.want.Response.Allowed = true
	gate := &server{Process: b.Gate.Process, url: b.Gate.URL}
	q := &quietTenant{transport, []contender{
		{name: "TokenReview", server: gate, route: "/authenticate", questions: []question{signIn}},
		{
			name: "SubjectAccessReview", server: gate, route: "/authorize",
			questions: []question{reading(gina, "globex-web", authorizer.DecisionAllow)},
		},
		{name: "AdmissionReview", server: gate, route: "/validate", questions: []question{write}},
		// This shows the delay that the machine causes: the API server, etcd and the noisy client share its processors.
		{
			name: "a null handler, in a process of its own", server: null, route: "/validate",
			questions: []question{write}, isNull: true,
		},
	}}
	for _, c := range q.reviews {
		if err := stack.Eventually(ctx, time.Minute, func() error {
			return c.ask(ctx, transport, "2", c.questions[0])
		}); err != nil {
			return nil, err
		}
	}
	return q, untilQuiet(ctx, b.Gate.Process)
}

type probed struct {
	latencies []time.Duration
	failures  []error
}

// probe asks each review in turn, about a hundred times a second in all.
func (q *quietTenant) probe(ctx context.Context) []probed {
	results := make([]probed, len(q.reviews))
	for end := time.Now().Add(time.Duration(*rounds) * 10 * time.Second); time.Now().Before(end) && ctx.Err() == nil; {
		for i, c := range q.reviews {
			time.Sleep(10 * time.Millisecond)
			sent := time.Now()
			if err := c.ask(ctx, q.transport, "2", c.questions[0]); err != nil {
				results[i].failures = append(results[i].failures, err)
			}
			results[i].latencies = append(results[i].latencies, time.Since(sent))
		}
	}
	return results
}

func tokenReview(token string) []byte {
	return encode(authenticationv1.TokenReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "authentication.k8s.io/v1", Kind: "TokenReview"},
		Spec:     authenticationv1.TokenReviewSpec{Token: token, Audiences: []string{"https://kubernetes.default.svc"}},
	})
}

func reading(who authenticationv1.UserInfo, namespace string, want authorizer.Decision) question {
	return accessQuestion(authorizationv1.SubjectAccessReviewSpec{
		User: who.Username, Groups: who.Groups,
		ResourceAttributes: &authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "secrets"},
	}, want)
}

func configMap(namespace string, size int) *corev1.ConfigMap {
	return &corev1.ConfigMap{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMap"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "c"},
		Data:       map[string]string{"k": string(bytes.Repeat([]byte("x"), size))},
	}
}

type typedObject interface {
	metav1.Object
	GetObjectKind() schema.ObjectKind
}

// creation returns the review of a dry run.
func creation(who authenticationv1.UserInfo, object typedObject) []byte {
	kind := object.GetObjectKind().GroupVersionKind()
	return encode(admissionv1.AdmissionReview{
		TypeMeta: metav1.TypeMeta{APIVersion: "admission.k8s.io/v1", Kind: "AdmissionReview"},
		Request: &admissionv1.AdmissionRequest{
			UID: "u", Operation: admissionv1.Create, Namespace: object.GetNamespace(), Name: object.GetName(),
			DryRun: new(true),
			Kind:   metav1.GroupVersionKind(kind), Resource: metav1.GroupVersionResource(kinds.ResourceOf(kind)),
			UserInfo: who, Object: runtime.RawExtension{Raw: encode(object)},
		},
	})
}
