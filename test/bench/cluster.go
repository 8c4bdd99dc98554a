//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// cluster fills the real API server with a tenth of the large world, and then with all of it.
func (b *bench) cluster(ctx context.Context) error {
	fmt.Println(
		"| Tenants | Start | Ready, s | Resident as the leader after load, MiB | Peak, MiB |\n|---|---|---|---|---|")
	var restarts cost
	for _, tenants := range []int{*large / 10, *large} {
		if err := b.fillCluster(ctx, tenants); err != nil {
			return err
		}
		// The first start gives each Tenant its finalizer, status and ledger. The later starts have to read them.
		var resident, peak, heap []float64
		for _, start := range []string{"first", restart, restart, restart} {
			spent, err := b.lead(ctx, tenants, start)
			if err != nil {
				return err
			} else if start == restart {
				resident = append(resident, spent.mebibytes)
				peak, heap = append(peak, spent.peak), append(heap, spent.heap)
			}
		}
		restarts = cost{median(resident), median(peak), median(heap)}
	}
	b.targets.add("the large world from a cluster: resident and peak MiB", "300, 400",
		restarts.mebibytes, restarts.peak)
	return b.countedPods(ctx, restarts)
}

// countedPods compares the leader's heap before and after the cluster has pods.
func (b *bench) countedPods(ctx context.Context, without cost) error {
	const each = 10
	tenants := *large / 5
	if err := b.createForEach(ctx, 0, tenants, func(i int) (objects []metav1.Object) {
		meta := metav1.ObjectMeta{Namespace: fmt.Sprint("t", i, "-p0"), Name: "default"}
		objects = append(objects, &corev1.ServiceAccount{ObjectMeta: meta})
		for n := range each {
			meta.Name = fmt.Sprint("web-7c5ddbdf54-", 10_000+n)
			requests := corev1.ResourceList{
				"cpu":    resource.MustParse("100m"),
				"memory": *resource.NewScaledQuantity(int64(1+i%50), 7),
			}
			objects = append(objects, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{
				{Name: "web", Image: "web", Resources: corev1.ResourceRequirements{Requests: requests}},
			}}})
		}
		return objects
	}); err != nil {
		return err
	}
	_, countErr := b.lead(ctx, *large, "first with pods")
	with, err := b.lead(ctx, *large, restart+" with pods")
	used, usedErr := b.Admin.Kubectl(ctx, "get", "tenant", "t0", "-o=jsonpath={.status.used.pods}")
	if err = errors.Join(countErr, err, usedErr); err != nil || used != fmt.Sprint(each) {
		return errors.Join(fmt.Errorf("the leader has counted %q pods of a tenant", used), err)
	}
	b.targets.add(
		"the leader's memory for each counted pod, KiB",
		"1",
		(with.heap-without.heap)/1024/float64(each*tenants),
	)
	return nil
}

// cost is a start's memory after load. heap is the size in bytes up to which Go lets that grow.
type cost struct{ mebibytes, peak, heap float64 }

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

const restart = "restart"

// lead starts a replica, waits until it leads and is idle, and then gives it reviews.
func (b *bench) lead(ctx context.Context, tenants int, start string) (cost, error) {
	gate, err := b.newGate(fmt.Sprint("cluster-", tenants), "--kubeconfig=account.kubeconfig")
	if err != nil {
		return cost{}, err
	}
	gate.Pause = 10 * time.Millisecond
	began := time.Now()
	started, err := b.start(ctx, gate.Process, gate.URL)
	if err != nil {
		return cost{}, err
	}
	defer gate.Terminate()
	ready := time.Since(began)
	transport, err := b.transport("2")
	if err = errors.Join(err, untilLeadingAndQuiet(ctx, gate)); err != nil {
		return cost{}, err
	}
	defer transport.CloseIdleConnections()
	load, total := contender{server: started, route: "/authorize", questions: accessQuestions(tenants)}, &score{}
	for len(total.latencies) < len(load.questions) {
		if err := load.play(ctx, transport, "2", total); err != nil {
			return cost{}, err
		}
	}
	fmt.Printf("| %d | %s | %.2f | %d | %d |\n", tenants, start, ready.Seconds(), gate.Memory("VmRSS"),
		gate.Memory("VmHWM"))
	heap, err := gate.Metric(ctx, "go_memstats_next_gc_bytes")
	return cost{float64(gate.Memory("VmRSS")), float64(gate.Memory("VmHWM")), heap}, err
}

func untilLeadingAndQuiet(ctx context.Context, gate *stack.Gate) error {
	leaderErr := stack.Eventually(ctx, time.Minute, func() error {
		return gate.HasMetric(ctx, "tenantgate_quota_limit")
	})
	return errors.Join(leaderErr, untilQuiet(ctx, gate.Process))
}

// fillCluster adds tenants until there are that many. It first stops what would slow that down.
func (b *bench) fillCluster(ctx context.Context, tenants int) error {
	if b.stopServers(); b.filled == 0 {
		b.Gate.Terminate()
		b.Keystone.Kill()
		const webhookKinds = "validatingwebhookconfiguration,mutatingwebhookconfiguration"
		if _, err := b.Admin.Kubectl(ctx, "delete", webhookKinds, "tenantgate"); err != nil {
			return err
		}
	}
	from := b.filled
	b.filled = tenants
	return b.createForEach(ctx, from, tenants, func(i int) []metav1.Object {
		if i == 0 {
			return append(testworld.Generated(i), testworld.Roles()...)
		}
		return testworld.Generated(i)
	})
}

// createForEach creates the objects of some tenants, given by number.
func (b *bench) createForEach(ctx context.Context, from, to int, objectsOf func(int) []metav1.Object) error {
	api, _, err := clientOf(b.Admin)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(32)
	for i := from; i < to; i++ {
		group.Go(func() error {
			for _, object := range objectsOf(i) {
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
