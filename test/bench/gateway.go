//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/tenantgate/tenantgate/test/stack"
)

const (
	listedNamespaces = 50
	listedPods       = 5000
	// The large list has this many Secrets, each of which is 1 MB as JSON.
	largeSecrets = 200
)

// gatewayBench compares requests through a replica that serves only the gateway with the same requests made directly.
type gatewayBench struct {
	*bench
	gateway *stack.Gate
	// admin and api talk to the API server.
	admin *rest.Config
	api   kubernetes.Interface
}

// person is a tenant's owner, who can talk to the API server or to the gateway.
type person struct{ direct, through *rest.Config }

func (b *bench) gatewayPart(ctx context.Context) (err error) {
	b.stopServers()
	defer b.stopServers()
	g := &gatewayBench{bench: b}
	if g.admin, err = configOf(b.Admin); err != nil {
		return err
	}
	g.api = kubernetes.NewForConfigOrDie(g.admin)
	if g.gateway, err = b.NewGateway(ctx, "gateway"); err != nil {
		return err
	}
	if _, err := b.start(ctx, g.gateway.Process, ""); err != nil {
		return err
	}
	owner, err := g.newTenant(ctx, "lister", listedNamespaces)
	if err != nil {
		return err
	}
	for _, measure := range []func(context.Context, person) error{
		g.passedThrough, g.watchers, g.podList, g.spaces, g.idleTenants, g.largeList,
	} {
		if err := measure(ctx, owner); err != nil {
			return err
		}
	}
	return g.removeListed(ctx)
}

// removeListed keeps these objects out of the memory that a later part measures.
func (g *gatewayBench) removeListed(ctx context.Context) (err error) {
	core, now := g.api.CoreV1(), *metav1.NewDeleteOptions(0)
	for i := 0; i < listedNamespaces && err == nil; i++ {
		namespace := fmt.Sprint("lister-", i)
		err = errors.Join(core.Pods(namespace).DeleteCollection(ctx, now, metav1.ListOptions{}),
			core.Secrets(namespace).DeleteCollection(ctx, now, metav1.ListOptions{}))
	}
	return err
}

func configOf(user stack.User) (*rest.Config, error) {
	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	if err == nil {
		config.QPS, config.DisableCompression = -1, true
	}
	return config, err
}

// newTenant has the namespaces NAME-0 and so on. Its share of time is raised, because it causes all the load.
func (g *gatewayBench) newTenant(ctx context.Context, name string, namespaces int) (person, error) {
	manifest := fmt.Sprintf(`---
{apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: %s}, spec: {reviewMillisPerSecond: 100000,
 identities: [{provider: corp, value: %[1]s}], owners: [{kind: User, name: "corp:%[1]s:owner"}],
 quota: {count/namespaces: "100"}}}
`, name)
	for i := range namespaces {
		manifest += fmt.Sprintf(`---
{apiVersion: v1, kind: Namespace, metadata: {name: %s-%d, labels: {tenantgate.io/tenant: %[1]s}}}
---
{apiVersion: v1, kind: ServiceAccount, metadata: {name: default, namespace: %[1]s-%[2]d}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: %[1]s-%[2]d}}
`, name, i)
	}
	if err := stack.Eventually(ctx, time.Minute, func() error {
		_, err := g.Admin.Apply(ctx, manifest)
		return err
	}); err != nil {
		return person{}, err
	}
	token, tokenErr := g.Issuer.Token(ctx, "owner", name)
	direct, userErr := g.TokenUser(name, token)
	through, err := g.Through(ctx, g.gateway.URL, direct)
	if err := errors.Join(tokenErr, userErr, err); err != nil {
		return person{}, err
	}
	var p person
	p.direct, userErr = configOf(direct)
	p.through, err = configOf(through)
	return p, errors.Join(userErr, err)
}

// fetch returns the size of a response, which must have status 200.
func fetch(ctx context.Context, config *rest.Config, path string) (int64, error) {
	response, err := open(ctx, config, path)
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Close() }()
	return io.Copy(io.Discard, response)
}

func open(ctx context.Context, config *rest.Config, path string) (io.ReadCloser, error) {
	client, clientErr := rest.HTTPClientFor(config) // client-go reuses the connections of equal configurations
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, config.Host+path, nil)
	if err := errors.Join(clientErr, err); err != nil {
		return nil, err
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	} else if response.StatusCode != http.StatusOK {
		return nil, errors.Join(fmt.Errorf("GET %s: HTTP %d", request.URL, response.StatusCode), response.Body.Close())
	}
	return response.Body, nil
}

// alternate fetches a path in two ways, in random order, and prints how the second compares with the first.
func (g *gatewayBench) alternate(
	ctx context.Context, what, target, path string, times int, direct, through *rest.Config,
) error {
	var latencies [2][]time.Duration
	var sizes [2]int64
	for round := -times / 5; round < times; round++ {
		for _, i := range rand.Perm(2) {
			start := time.Now()
			size, err := fetch(ctx, []*rest.Config{direct, through}[i], path)
			if err != nil {
				return err
			} else if round >= 0 {
				latencies[i], sizes[i] = append(latencies[i], time.Since(start)), size
			}
		}
	}
	if difference := sizes[0] - sizes[1]; max(difference, -difference) > 100 {
		return fmt.Errorf("%s: the replies have %d and %d bytes", what, sizes[0], sizes[1])
	}
	fmt.Printf("%s, %d bytes: p50 is %.2f ms directly, and %.2f ms through the gateway.\n\n", what, sizes[0],
		percentile(latencies[0], 50), percentile(latencies[1], 50))
	g.targets.add("gateway: "+what+", p50 against direct", target,
		percentile(latencies[1], 50)/percentile(latencies[0], 50))
	return nil
}

func (g *gatewayBench) passedThrough(ctx context.Context, owner person) error {
	return g.alternate(ctx, "get configmap", "1.5", "/api/v1/namespaces/lister-0/configmaps/settings", 500**rounds,
		owner.direct, owner.through)
}

// inEachNamespace calls create count times, spread over the namespaces of the tenant "lister".
func inEachNamespace(count int, create func(metav1.ObjectMeta) error) error {
	var group errgroup.Group
	group.SetLimit(16)
	for i := range count {
		group.Go(func() error {
			return create(metav1.ObjectMeta{
				Namespace: fmt.Sprint("lister-", i%listedNamespaces), Name: fmt.Sprint("object-", i),
				Labels: map[string]string{"bench": "listed"},
			})
		})
	}
	return group.Wait()
}

func (g *gatewayBench) podList(ctx context.Context, owner person) error {
	if err := inEachNamespace(listedPods, func(meta metav1.ObjectMeta) error {
		_, err := g.api.CoreV1().Pods(meta.Namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "web", Image: "example.com/web"}},
		}}, metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	return g.alternate(ctx, "list of 5,000 pods in 50 namespaces", "2", "/api/v1/pods?labelSelector=bench", 3**rounds,
		g.admin, owner.through)
}

func (g *gatewayBench) largeList(ctx context.Context, owner person) error {
	content := []byte(strings.Repeat("x", 750_000))
	if err := inEachNamespace(largeSecrets, func(meta metav1.ObjectMeta) error {
		secret := &corev1.Secret{ObjectMeta: meta, Data: map[string][]byte{"content": content}}
		_, err := g.api.CoreV1().Secrets(meta.Namespace).Create(ctx, secret, metav1.CreateOptions{})
		return err
	}); err != nil {
		return err
	}
	var size int64
	growth, err := g.growth(ctx, func() (err error) {
		size, err = fetch(ctx, owner.through, "/api/v1/secrets")
		return err
	})
	if err != nil || size < largeSecrets*1e6 {
		return errors.Join(fmt.Errorf("the large list has %d bytes", size), err)
	}
	fmt.Printf("A list of %d MB: %s.\n", size/1e6, growth)
	g.targets.add("gateway: memory for a 200 MB list, MiB", "100", float64(growth.peak-growth.before))
	return nil
}

type memoryGrowth struct{ before, peak int }

func (m memoryGrowth) String() string {
	return fmt.Sprintf("the gateway grows from %d MiB to a peak of %d", m.before, m.peak)
}

// growth restarts the gateway, so that memory left from earlier work cannot hide what this work needs.
func (g *gatewayBench) growth(ctx context.Context, work func() error) (m memoryGrowth, err error) {
	g.gateway.Kill()
	if err := g.gateway.Up(ctx); err != nil {
		return m, err
	}
	m.before = g.gateway.Memory("VmRSS")
	err = work()
	m.peak = g.gateway.Memory("VmHWM")
	return m, err
}
