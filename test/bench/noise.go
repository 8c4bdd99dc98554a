//go:build e2e

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// noise is the load from a tenant that has reached all its limits and keeps sending requests.
type noise struct {
	habits []habit
	// watch opens one watch on its organizations, and returns when that ends.
	watch func(context.Context) error

	mu sync.Mutex
	// outcomes counts, by habit, how its requests ended.
	outcomes map[string]map[string]int
}

// A habit is a repeated load: it sends a burst of concurrent requests, waits for them, and pauses.
type habit struct {
	what  string
	burst int
	pause time.Duration
	// do returns the reply, or the error's text.
	do func(ctx context.Context, round int) string
}

func (b *bench) noisyTenant(ctx context.Context) (*noise, error) {
	_, tenantErr := b.Admin.Apply(ctx,
		testworld.Ours("Tenant", "noisy",
			"{owners: [{kind: User, name: owner}], identities: [{provider: corp, value: noisy}]}"))
	user, userErr := b.CertificateUser("noisy", "owner", "tenant:noisy")
	if err := errors.Join(tenantErr, userErr); err != nil {
		return nil, err
	}
	api, config, apiErr := clientOf(user)
	// The noisy tenant's reviews share one connection, as if from one API server. The quiet tenant has its own.
	transport, transportErr := b.transport("2")
	if err := errors.Join(apiErr, transportErr); err != nil {
		return nil, err
	}
	fmt.Println("| The noisy tenant stores | Number |\n|---|---|")
	for _, f := range fillings {
		count, err := f.fill(ctx, api)
		if err != nil {
			return nil, err
		}
		fmt.Printf("| %s | %d |\n", f.what, count)
	}
	send := func(route string, body []byte) func(context.Context, int) string {
		return func(ctx context.Context, _ int) string { return post(ctx, transport, b.Gate.URL+route, body) }
	}
	const tokens = 600
	for i := range tokens {
		token, err := b.Issuer.Token(ctx, fmt.Sprint("user", i), "noisy", numbered("group-", 1000)...)
		if err != nil {
			return nil, err
		}
		reply := send("/authenticate", tokenReview(token))(ctx, i)
		if !strings.Contains(reply, `"authenticated":true`) {
			return nil, fmt.Errorf("signing in: %s", reply)
		}
	}
	fmt.Printf("| cached identities of 1,000 groups, offered | %d |\n\n", tokens)
	n := &noise{habits: habitsOf(api, send), outcomes: map[string]map[string]int{}, watch: watcher(config)}
	// Wait for the first copies of the RoleTemplates. They load the API server only once, so they are not measured.
	return n, stack.Eventually(ctx, 5*time.Minute, func() error { return rolledOut(ctx, api) })
}

func rolledOut(ctx context.Context, api client.Client) error {
	var templates v1alpha1.RoleTemplateList
	err := api.List(ctx, &templates, client.InNamespace(noisyHome))
	for _, template := range templates.Items {
		if status := template.Status; status.Updated == nil || *status.Updated != *status.Namespaces {
			return errors.New("a template is still rolling out")
		}
	}
	return err
}

func habitsOf(api client.Client, send func(route string, body []byte) func(context.Context, int) string) []habit {
	owner := authenticationv1.UserInfo{Username: "owner", Groups: []string{"tenant:noisy"}}
	costly := authenticationv1.UserInfo{Username: "costly", Groups: owner.Groups}
	role := &rbacv1.Role{
		TypeMeta:   kinds.RBACType("Role"),
		ObjectMeta: in(noisyWeb, "new"), Rules: rulesOn(5_000),
	}
	secret := configMap(noisyWeb, 100)
	secret.Kind = "Secret"
	pod := configMap(noisyWeb, 63_000)
	pod.Kind = "Pod"
	hugePod := bytes.Replace(creation(owner, pod), []byte(`"data":`),
		[]byte(`"spec":{"overhead":{"cpu":"1e100000000"}},"data":`), 1)
	return []habit{
		{
			"access reviews against 120,000 resources", 4, 20 * time.Millisecond,
			send("/authorize", reading(costly, noisyWeb, authorizer.DecisionNoOpinion).body),
		},
		{"Roles of 5,000 resources to compare", 2, 500 * time.Millisecond, send("/validate", creation(costly, role))},
		{"pods of 63 KB for the slow policy", 100, 5 * time.Second, send("/validate", creation(owner, pod))},
		{"Secrets for the policy that runs out of memory", 1, time.Second, send("/validate", creation(owner, secret))},
		{"pods with a huge quantity", 1, 200 * time.Millisecond, send("/validate", hugePod)},
		{
			"namespaces over its quota, through the API server", 1, 200 * time.Millisecond,
			func(ctx context.Context, round int) string {
				return fmt.Sprint(api.Create(ctx, &corev1.Namespace{ObjectMeta: in("", "noisy-more-", round)}))
			},
		},
		{
			"changes of a RoleBinding, which its watches see", 1, 500 * time.Millisecond,
			func(ctx context.Context, round int) string {
				patch := fmt.Appendf(nil, `{"subjects":[{"kind":"User","name":"a%d"}]}`, round%10)
				return fmt.Sprint(
					api.Patch(ctx, &rbacv1.RoleBinding{ObjectMeta: in(noisyWeb, "costly0")},
						client.RawPatch(types.MergePatchType, patch)))
			},
		},
		{
			"changes of a namespace's owners, which its templates copy", 1, 5 * time.Second,
			func(ctx context.Context, round int) string {
				patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:"[{\"kind\":\"User\",\"name\":\"o%d\"}]"}}}`,
					v1alpha1.OwnersAnnotation, round%10)
				return fmt.Sprint(
					api.Patch(ctx, &corev1.Namespace{ObjectMeta: in("", "noisy-1")},
						client.RawPatch(types.MergePatchType, patch)))
			},
		},
	}
}

func post(ctx context.Context, transport http.RoundTripper, url string, body []byte) string {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return err.Error()
	}
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return err.Error()
	}
	text, err := io.ReadAll(reply.Body)
	return fmt.Sprint(string(text), errors.Join(err, reply.Body.Close()))
}

func watcher(config *rest.Config) func(context.Context) error {
	return func(ctx context.Context) error {
		transport, err := rest.TransportFor(config)
		if err != nil {
			return err
		}
		request, err := http.NewRequestWithContext(ctx, http.MethodGet,
			config.Host+"/apis/"+v1alpha1.ViewsGroup+"/v1alpha1/organizations?watch=true", nil)
		if err != nil {
			return err
		}
		reply, err := transport.RoundTrip(request)
		if err != nil {
			return err
		}
		defer func() { _ = reply.Body.Close() }()
		if reply.StatusCode != http.StatusOK {
			refusal, err := io.ReadAll(reply.Body)
			return errors.Join(errors.New(string(refusal)), err)
		}
		_, _ = io.Copy(io.Discard, reply.Body) // it ends with the context
		return nil
	}
}

// run opens the watches first, before the tenant is throttled. It then repeats every habit until ctx ends.
func (n *noise) run(ctx context.Context) {
	var running sync.WaitGroup
	defer running.Wait()
	for range 50 {
		running.Go(func() { n.count("watches on organizations", fmt.Sprint(n.watch(ctx))) })
		time.Sleep(10 * time.Millisecond)
	}
	for _, h := range n.habits {
		running.Go(func() {
			for round := 0; ctx.Err() == nil; round++ {
				var burst sync.WaitGroup
				for range h.burst {
					burst.Go(func() {
						if reply := h.do(ctx, round); ctx.Err() == nil {
							n.count(h.what, reply)
						}
					})
				}
				burst.Wait()
				time.Sleep(h.pause)
			}
		})
	}
}

func (n *noise) count(what, reply string) {
	outcome := "answered"
	isThrottled := strings.Contains(reply, "its share of time") || strings.Contains(reply, "too many") ||
		strings.Contains(reply, "too often")
	if isThrottled {
		outcome = "throttled"
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.outcomes[what] == nil {
		n.outcomes[what] = map[string]int{}
	}
	n.outcomes[what][outcome]++
}

func (n *noise) print() {
	fmt.Println("| It sends | Answered | Throttled |\n|---|---|---|")
	for _, what := range slices.Sorted(maps.Keys(n.outcomes)) {
		fmt.Printf("| %s | %d | %d |\n", what, n.outcomes[what]["answered"], n.outcomes[what]["throttled"])
	}
	fmt.Println()
}
