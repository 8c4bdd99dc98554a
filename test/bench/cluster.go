//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

// cluster fills the real API server with a tenth of the large world, and then with all of it.
func (b *bench) cluster(ctx context.Context) error {
	fmt.Println(
		"| Tenants | Start | Ready, s | Resident as the leader after load, MiB | Peak, MiB |\n|---|---|---|---|---|")
	var restarts [2]cost
	for size, tenants := range []int{*large / 10, *large} {
		if err := b.fillCluster(ctx, tenants); err != nil {
			return err
		}
		// The first start gives each Tenant its finalizer, status and ledger. The later starts have to read them.
		var ready, resident []float64
		for _, start := range []string{"first", restart, restart, restart, softLimit} {
			spent, err := b.lead(ctx, tenants, start)
			if err != nil {
				return err
			} else if start == restart {
				ready, resident = append(ready, spent.seconds), append(resident, spent.mebibytes)
			}
		}
		restarts[size] = cost{median(ready), median(resident)}
	}
	b.targets.add("the large world from a cluster, resident MiB", "600", restarts[1].mebibytes)
	b.targets.add("time to ready against a tenth of it", "12", restarts[1].seconds/restarts[0].seconds)
	b.targets.add("memory against a tenth of it", "12", restarts[1].mebibytes/restarts[0].mebibytes)
	return nil
}

// cost is a start's time to ready, and its resident memory after load.
type cost struct{ seconds, mebibytes float64 }

func median(samples []float64) float64 { return slices.Sorted(slices.Values(samples))[len(samples)/2] }

const restart, softLimit = "restart", "GOMEMLIMIT=520MiB"

// lead starts a replica, waits until it leads and is idle, and then gives it reviews.
func (b *bench) lead(ctx context.Context, tenants int, start string) (cost, error) {
	gate, err := b.newGate(fmt.Sprint("cluster-", tenants), "--kubeconfig=account.kubeconfig")
	if err != nil {
		return cost{}, err
	}
	if start == softLimit {
		gate.Args = append([]string{"env", softLimit}, gate.Args...)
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
	return cost{ready.Seconds(), float64(gate.Memory("VmRSS"))}, nil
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
	api, _, err := clientOf(b.Admin)
	if err != nil {
		return err
	}
	from := b.filled
	b.filled = tenants
	return fill(ctx, api, from, tenants)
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
