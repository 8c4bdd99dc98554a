package controller

import (
	"context"
	"crypto/rand"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
)

const (
	leaseDuration = 15 * time.Second
	renewDeadline = 10 * time.Second
	retryPeriod   = 2 * time.Second
)

// WhileLeading runs lead for each term that this replica holds the lease, until
// ctx ends. controller-runtime's manager would end the process with the first
// lost term, and with it the webhooks.
func WhileLeading(ctx context.Context, config *rest.Config, log *slog.Logger, lead func(context.Context) error) error {
	host, _ := os.Hostname() // only a hint for whoever reads the lease
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, v1alpha1.SystemHome, install.Name,
		resourcelock.ResourceLockConfig{Identity: host + "_" + rand.Text()}, config, renewDeadline)
	if err != nil {
		return fmt.Errorf("creating the lease client: %w", err)
	}
	// Terms are started in goroutines of their own, and must not overlap.
	var term sync.Mutex
	for ctx.Err() == nil {
		candidacy, resign := context.WithCancel(ctx)
		elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
			Lock: lock, LeaseDuration: leaseDuration, RenewDeadline: renewDeadline, RetryPeriod: retryPeriod,
			ReleaseOnCancel: true,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStoppedLeading: func() {},
				OnStartedLeading: func(ctx context.Context) {
					term.Lock()
					defer term.Unlock()
					defer resign()
					if err := lead(ctx); err != nil && ctx.Err() == nil {
						log.Error("the controller stopped; giving up the lease", "cause", err)
						time.Sleep(retryPeriod)
					}
				},
			},
		})
		if err != nil {
			resign()
			return fmt.Errorf("setting up leader election: %w", err)
		}
		elector.Run(candidacy)
		resign()
	}
	return nil
}
