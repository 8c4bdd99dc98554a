package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	// outagePoll is the pause between two attempts while the API server is away. Jitter can double it.
	outagePoll = 300 * time.Millisecond
	// startUpTime is how long after an outage the API server may refuse a request only because it is still starting.
	startUpTime = 20 * time.Second
	// A watch is replaced every few minutes, and then counts after minWatchAge. That does not make a replica behind.
	behindAfter = 2 * minWatchAge
)

// throughOutage repeats a call for as long as the API server is away. A reflector would repeat it too, but with pauses
// that grow to a minute. The replica would miss revocations for that long after the API server's return.
func throughOutage[T any](ctx context.Context, call func() (T, error)) (T, error) {
	var lastAway time.Time
	for {
		result, err := call()
		if isAway(err) {
			lastAway = time.Now()
		} else if !mayBeStarting(err) || time.Since(lastAway) > startUpTime {
			return result, err
		}
		select {
		case <-ctx.Done():
			return result, err
		case <-time.After(wait.Jitter(outagePoll, 1)):
		}
	}
}

func isAway(err error) bool {
	_, hasNoAnswer := errors.AsType[*url.Error](err)
	return hasNoAnswer
}

// mayBeStarting recognizes the errors of an API server that has not yet read its storage, accounts or roles.
func mayBeStarting(err error) bool {
	return apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsInternalError(err) ||
		apierrors.IsUnauthorized(err) || apierrors.IsForbidden(err)
}

// Behind returns an error while the replica knows that it may be missing changes.
func (c *Cluster) Behind() error {
	if age := c.Age(); age > behindAfter {
		return fmt.Errorf("a watch on the cluster has been lost for %s, so changes may be missing",
			age.Round(time.Second))
	}
	return nil
}

// outageLogger returns a function to call regularly. It logs one line when an outage begins, and one when it ends.
func (c *Cluster) outageLogger() func() {
	var began time.Time
	return func() {
		switch oldest := c.watchHealth.oldest.Load(); {
		case began.IsZero() && oldest != nil && time.Since(oldest.since) > behindAfter:
			began = oldest.since
			c.log.Warn("lost a watch on the cluster, so decisions use the last known state",
				"kind", oldest.kind.name, "maxStaleness", c.watchHealth.limit)
		case !began.IsZero() && oldest == nil:
			c.log.Info("caught up with the cluster", "after", time.Since(began).Round(time.Second))
			began = time.Time{}
		}
	}
}
