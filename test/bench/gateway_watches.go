//go:build e2e

package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
)

const (
	watchingTenants   = 20
	watchersPerTenant = 50
)

// watchers opens 1,000 watches through the gateway, and one directly. It changes a ConfigMap of each tenant in turn,
// and times how much later than the direct watch each of that tenant's watchers gets the event.
func (g *gatewayBench) watchers(ctx context.Context, _ person) error {
	var owners []person
	for i := range watchingTenants {
		owner, err := g.newTenant(ctx, fmt.Sprint("watcher", i), 2)
		if err != nil {
			return err
		}
		owners = append(owners, owner)
	}
	var delays []time.Duration
	var upstream [3]int
	growth, err := g.growth(ctx, func() (err error) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		direct, through := make(chan time.Time, 1), make(chan time.Time, watchersPerTenant)
		// With this etcd, the API server cannot send both initial events and bookmarks.
		if err := watchMarks(ctx, g.admin, "", direct); err != nil {
			return err
		}
		for i := 0; i < watchingTenants*watchersPerTenant && err == nil; i++ {
			if i == 0 || i == 10 {
				upstream[i/10], err = g.configMapWatches(ctx)
			}
			err = errors.Join(
				err,
				watchMarks(ctx, owners[i%watchingTenants].through, "&allowWatchBookmarks=true", through),
			)
		}
		if err != nil {
			return err
		}
		if delays, err = g.timeEvents(ctx, direct, through); err == nil {
			upstream[2], err = g.configMapWatches(ctx)
		}
		return err
	})
	if err != nil {
		return err
	}
	fmt.Printf("1,000 watchers get an event %.2f ms after a direct watch at p50, and %.2f ms at p99; %s.\n",
		percentile(delays, 50), percentile(delays, 99), growth)
	fmt.Printf("The API server has %d watches of ConfigMaps with no watcher, %d with 10, and %d with 1,000.\n\n",
		upstream[0], upstream[1], upstream[2])
	g.targets.add("gateway: delay that a watch adds with 1,000 watchers, p99, ms", "20", percentile(delays, 99))
	g.targets.add("gateway: memory for 1,000 watchers, MiB", "100", float64(growth.peak-growth.before))
	g.targets.add("gateway: upstream watches for 1,000 watchers, against 10", "no growth",
		float64(upstream[2]-upstream[0])/float64(upstream[1]-upstream[0]))
	return nil
}

// timeEvents runs for long enough to include several of the gateway's periodic checks.
func (g *gatewayBench) timeEvents(
	ctx context.Context,
	direct, through <-chan time.Time,
) (delays []time.Duration, _ error) {
	for i := range 100 * *rounds {
		changed := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: fmt.Sprintf("watcher%d-0", i%watchingTenants), Name: "settings"},
			Data:       map[string]string{"mark": strconv.Itoa(i)},
		}
		_, err := g.api.CoreV1().ConfigMaps(changed.Namespace).Update(ctx, changed, metav1.UpdateOptions{})
		if err != nil {
			return nil, err
		}
		var reference time.Time
		for n, from := 0, direct; n <= watchersPerTenant; n, from = n+1, through {
			select {
			case at := <-from:
				if n == 0 {
					reference = at
				} else {
					delays = append(delays, at.Sub(reference))
				}
			case <-time.After(30 * time.Second):
				return nil, fmt.Errorf("watcher %d did not get event %d", n, i)
			}
		}
		time.Sleep(30 * time.Millisecond)
	}
	return delays, nil
}

// watchMarks sends the time at which each ConfigMap with the key "mark" arrives.
func watchMarks(ctx context.Context, config *rest.Config, options string, arrivals chan<- time.Time) error {
	events, err := open(ctx, config, "/api/v1/configmaps?watch=true"+options)
	if err != nil {
		return err
	}
	go func() {
		defer func() { _ = events.Close() }()
		for lines := bufio.NewReader(events); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil || bytes.HasPrefix(line, []byte(`{"type":"ERROR"`)) {
				if ctx.Err() == nil {
					fmt.Fprintf(os.Stderr, "a watch has ended: %v %s\n", err, line)
				}
				return
			} else if bytes.Contains(line, []byte(`"mark"`)) {
				arrivals <- time.Now()
			}
		}
	}()
	return nil
}

// configMapWatches reads from the API server's own metrics how many watches of ConfigMaps it serves.
func (g *gatewayBench) configMapWatches(ctx context.Context) (count int, _ error) {
	metrics, err := open(ctx, g.admin, "/metrics")
	if err != nil {
		return 0, err
	}
	defer func() { _ = metrics.Close() }()
	page, err := io.ReadAll(metrics)
	for line := range strings.Lines(string(page)) {
		if strings.HasPrefix(line, "apiserver_longrunning_requests{") &&
			strings.Contains(line, `resource="configmaps"`) {
			open, _ := strconv.Atoi(strings.Fields(line)[1])
			count += open
		}
	}
	return count, err
}
