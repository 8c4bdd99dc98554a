package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// WhileLeading calls lead each time this replica acquires the Lease, until ctx ends. The context passed to lead is
// cancelled when ctx ends or the Lease is lost. The Lease is released only after lead has returned, and two calls of
// lead never overlap.
//
// controller-runtime's manager is not used, because losing the Lease would end the process and its webhooks.
func WhileLeading(ctx context.Context, config *rest.Config, log *slog.Logger, lead func(context.Context) error) error {
	host, _ := os.Hostname() // only a hint for whoever reads the Lease
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, v1alpha1.SystemHome, install.Name,
		resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()}, config, renewDeadline)
	if err != nil {
		return fmt.Errorf("creating the Lease client: %w", err)
	}
	return candidate{lock: lock, log: log, lead: lead}.run(ctx)
}

// candidate is this replica's part in the leader election.
type candidate struct {
	lock resourcelock.Interface
	log  *slog.Logger
	lead func(context.Context) error
}

func (c candidate) run(ctx context.Context) error {
	for {
		if err := c.runTerm(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(retryPeriod): // gives another replica a chance to acquire the Lease
		}
	}
}

// runTerm waits for the Lease, runs lead until it returns, and then releases the Lease.
func (c candidate) runTerm(ctx context.Context) error {
	// ReleaseOnCancel stays off. After a failed renewal, client-go would release the Lease first and cancel the work
	// only afterwards.
	elected := make(chan context.Context, 1)
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: c.lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(leading context.Context) { elected <- leading },
			OnStoppedLeading: func() {},
		},
	})
	if err != nil {
		return fmt.Errorf("setting up leader election: %w", err)
	}

	// The election has its own context, so that it keeps renewing the Lease while the work shuts down.
	election, stopElection := context.WithCancel(context.WithoutCancel(ctx))
	var electing sync.WaitGroup
	electing.Go(func() { elector.Run(election) })
	select {
	case leading := <-elected:
		c.work(ctx, leading)
	case <-ctx.Done():
	}
	stopElection()
	electing.Wait()

	if elector.IsLeader() {
		if err := c.release(context.WithoutCancel(ctx)); err != nil {
			c.log.Warn("could not release the Lease, so other replicas must wait until it expires", "cause", err)
		}
	}
	return nil
}

// work runs lead, and cancels it when either context ends.
func (c candidate) work(ctx, leading context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(leading, cancel)
	if err := c.lead(ctx); err != nil && ctx.Err() == nil {
		c.log.Error("the controller failed, so this replica releases the Lease", "cause", err)
	}
}

// release clears the holder of the Lease, unless another replica has acquired it in the meantime.
func (c candidate) release(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, renewDeadline)
	defer cancel()
	// A cancelled renewal may still reach the API server, and then causes a conflict.
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		record, _, err := c.lock.Get(ctx)
		if err != nil || record.HolderIdentity != c.lock.Identity() {
			return client.IgnoreNotFound(err)
		}
		record.HolderIdentity, record.LeaseDurationSeconds, record.RenewTime = "", 1, metav1.Now()
		return c.lock.Update(ctx, *record)
	})
}
