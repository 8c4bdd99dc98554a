//go:build e2e

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/test/stack"
)

// changes times the store alone, in this process. One world at a time is in
// memory, so that each pays for collecting its own garbage.
func (*bench) changes(context.Context) error {
	const each = 100_000
	sizes, spent := []int{10, *large}, [2][2]time.Duration{}
	for range 2 {
		for size, tenants := range sizes {
			store, random := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler)), rand.New(rand.NewPCG(1, 2))
			var kinds [2][]metav1.Object
			for _, object := range generate(tenants) {
				switch store.Put(object); object.(type) {
				case *rbacv1.RoleBinding:
					kinds[0] = append(kinds[0], object)
				case *corev1.Namespace:
					kinds[1] = append(kinds[1], object)
				}
			}
			runtime.GC()
			for kind, objects := range kinds {
				for i := range each {
					// The new object has just been decoded, which is not timed.
					var changed metav1.Object
					switch old := objects[random.IntN(len(objects))].(type) {
					case *rbacv1.RoleBinding:
						changed = testworld.NewBinding(strings.Clone(old.Namespace), strings.Clone(old.Name), "reader", rbacv1.UserKind, strconv.Itoa(i))
					case *corev1.Namespace:
						changed = old.DeepCopy()
						changed.GetLabels()["round"] = strconv.Itoa(i)
					}
					start := time.Now()
					store.Put(changed)
					spent[size][kind] += time.Since(start)
				}
			}
		}
	}
	fmt.Printf("| One changed | 10 tenants | %d tenants | Ratio |\n|---|---|---|---|\n", *large)
	for kind, name := range []string{"binding", "namespace"} {
		fmt.Printf("| %s | %v | %v | %.2f |\n", name, spent[0][kind]/each/2, spent[1][kind]/each/2, spent[1][kind].Seconds()/spent[0][kind].Seconds())
	}
	return nil
}

func (b *bench) startAPIServer(ctx context.Context, flags ...string) (*rest.Config, error) {
	process, config, err := b.NewAPIServer(flags...)
	if err == nil {
		_, err = b.start(ctx, process, "")
	}
	return config, err
}

// apiServer has one client ask three API servers on the same etcd in turn, a request at a time.
func (b *bench) apiServer(ctx context.Context) error {
	b.stopServers()
	defer b.stopServers()
	generated, readErr := os.ReadFile(filepath.Join(b.Dir, "apiserver", "authorization-config.yaml"))
	writeErr := os.WriteFile(filepath.Join(b.Dir, "uncached.yaml"), bytes.Replace(generated, []byte(" authorizedTTL: 10s"), []byte(" authorizedTTL: 1ns"), 1), 0o600)
	carl, userErr := b.CertificateUser("carl", "carl", "tenant:acme")
	_, createErr := b.Admin.Kubectl(ctx, "-n", "acme-web", "create", "configmap", "settings", "--from-literal=a=b")
	if err := errors.Join(readErr, writeErr, userErr, createErr); err != nil {
		return err
	}
	names := []string{"RBAC alone", "tenantgate, as generated", "tenantgate, no cache"}
	var apis []kubernetes.Interface
	for _, flag := range []string{"--authorization-mode=Node,RBAC", "--authorization-config=apiserver/authorization-config.yaml", "--authorization-config=uncached.yaml"} {
		admin, err := b.startAPIServer(ctx, flag)
		if err != nil {
			return err
		}
		config, err := clientcmd.BuildConfigFromFlags(admin.Host, carl.Kubeconfig)
		if err != nil {
			return err
		}
		config.QPS = -1
		apis = append(apis, kubernetes.NewForConfigOrDie(config))
	}
	latencies := make([][]time.Duration, len(apis))
	for round := -200; round < 500**rounds; round++ {
		for _, i := range rand.Perm(len(apis)) {
			start := time.Now()
			if got, err := apis[i].CoreV1().ConfigMaps("acme-web").Get(ctx, "settings", metav1.GetOptions{}); err != nil || got.Data["a"] != "b" {
				return errors.Join(errors.New(names[i]), err)
			}
			if round >= 0 {
				latencies[i] = append(latencies[i], time.Since(start))
			}
		}
	}
	fmt.Println("| get configmap | p50, ms | x RBAC | p99, ms |\n|---|---|---|---|")
	for i, name := range names {
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", name, percentile(latencies[i], 50), percentile(latencies[i], 50)/percentile(latencies[0], 50), percentile(latencies[i], 99))
	}
	return nil
}

// cluster fills the real API server with a tenth of the large world, and then with all of it.
func (b *bench) cluster(ctx context.Context) error {
	b.stopServers()
	b.Gate.Terminate()
	b.Keystone.Kill()
	if _, err := b.Admin.Kubectl(ctx, "delete", "validatingwebhookconfiguration,mutatingwebhookconfiguration", "tenantgate"); err != nil {
		return err
	}
	config, configErr := clientcmd.BuildConfigFromFlags("", b.Admin.Kubeconfig)
	if err := errors.Join(configErr, v1alpha1.AddToScheme(scheme.Scheme)); err != nil {
		return err
	}
	config.QPS = -1
	api, err := client.New(config, client.Options{})
	if err != nil {
		return err
	}
	fmt.Println("| Tenants | Ready, s | Resident when ready, MiB | As the leader, settled | Peak |\n|---|---|---|---|---|")
	from := 0
	for _, tenants := range []int{*large / 10, *large} {
		if err := fill(ctx, api, from, tenants); err != nil {
			return err
		}
		from = tenants
		start := time.Now()
		gate, _, err := b.gate(ctx, fmt.Sprint("cluster-", tenants), "--kubeconfig=account.kubeconfig")
		if err != nil {
			return err
		}
		ready, atReady := time.Since(start), gate.Memory("VmRSS")
		// It gives each Tenant its finalizer, status and ledger.
		if err := errors.Join(stack.Eventually(ctx, time.Minute, func() error { return gate.HasMetric(ctx, "tenantgate_quota_limit") }), untilQuiet(ctx, gate.Process)); err != nil {
			return err
		}
		fmt.Printf("| %d | %.1f | %d | %d | %d |\n", tenants, ready.Seconds(), atReady, gate.Memory("VmRSS"), gate.Memory("VmHWM"))
		gate.Terminate()
	}
	return nil
}

func fill(ctx context.Context, api client.Client, from, to int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := from; i < to; i++ {
		group.Go(func() error {
			objects := testworld.Generated(i)
			if i == 0 {
				objects = append(objects, testworld.Roles()...)
			}
			for _, object := range objects {
				typed, _ := object.(client.Object)
				if err := api.Create(ctx, typed); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
}
