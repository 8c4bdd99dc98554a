//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// cluster fills the real API server with a tenth of the large world, and then with all of it.
func (b *bench) cluster(ctx context.Context) (err error) {
	fmt.Println(startsHeader)
	var restarts cost
	for _, tenants := range []int{*large / 10, *large} {
		if err = b.fillCluster(ctx, tenants); err != nil {
			return err
		} else if restarts, err = b.restartLeader(ctx, tenants); err != nil {
			return err
		}
	}
	b.targets.add("the large world from a cluster: resident and peak MiB", "300, 400",
		restarts.mebibytes, restarts.peak)
	return nil
}

// cost is a start's memory after load. heap is the size in bytes up to which Go lets that grow.
type cost struct{ mebibytes, peak, heap float64 }

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

const startsHeader = "| Tenants | Start | Ready, s | Resident as the leader after load, MiB | Peak, MiB |\n" +
	"|---|---|---|---|---|"

// restartLeader returns the median of three restarts. The start before them gives each Tenant its finalizer, status and
// ledger, which the later starts have to read.
func (b *bench) restartLeader(ctx context.Context, tenants int) (cost, error) {
	if _, err := b.lead(ctx, tenants, "first"); err != nil {
		return cost{}, err
	}
	var resident, peak, heap []float64
	for range 3 {
		spent, err := b.lead(ctx, tenants, "restart")
		if err != nil {
			return cost{}, err
		}
		resident, peak, heap = append(resident, spent.mebibytes), append(peak, spent.peak), append(heap, spent.heap)
	}
	return cost{median(resident), median(peak), median(heap)}, nil
}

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
