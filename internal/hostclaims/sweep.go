package hostclaims

import (
	"context"
	"errors"
	"slices"
	"time"

	"golang.org/x/time/rate"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/internal/kube"
)

const (
	sweepInterval = time.Second
	// lapseAfter is longer than the 34 seconds after which the API server gives up on a write.
	lapseAfter = 45 * time.Second
	// recheckInterval is how often Seen is compared with the cluster even though the leader's index has reached it.
	recheckInterval = time.Minute
	// callsTimeout bounds the reads of one sweep, and again its writes.
	callsTimeout  = 10 * time.Second
	writeAttempts = 5
)

// sweeper is the state of one term of leadership. It measures ages by its own clock, so clocks need not agree.
type sweeper struct {
	*Keeper
	// firstSeen has the time at which this leader first read each claim.
	firstSeen map[string]time.Time
	rechecked time.Time
	// corruptSince is the time at which this leader first read corruptVersion.
	corruptVersion string
	corruptSince   time.Time
}

// findings are what a sweep has learned from the backend. They stay true if the record changes meanwhile.
type findings struct {
	// lapsed has the IDs of claims whose write can no longer be stored, each with its object's version or 0.
	lapsed map[string]uint64
	// unreachable has the entries of Seen that no index can reach, by resource.
	unreachable map[string]correction
}

type correction struct{ from, to uint64 }

// Sweep removes what the record no longer needs, and repairs it, until ctx ends. Only the leader runs it.
func (k *Keeper) Sweep(ctx context.Context) error {
	s, sometimes := &sweeper{Keeper: k, rechecked: time.Now()}, rate.Sometimes{Interval: time.Minute}
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		if err := s.sweep(ctx); err != nil && ctx.Err() == nil {
			sometimes.Do(func() { k.log.Warn("cannot sweep the host claims", "cause", err) })
		}
	}, sweepInterval)
	return nil
}

func (s *sweeper) sweep(ctx context.Context) error {
	reading, cancel := context.WithTimeout(ctx, callsTimeout)
	defer cancel()
	rec, err := s.storage.read(reading)
	if errors.Is(err, errCorrupt) {
		return s.reset(ctx, rec)
	} else if err != nil {
		return err
	}
	unreachable, seenErr := s.findUnreachable(reading, rec)
	lapsed, claimsErr := s.findLapsed(reading, rec)
	return errors.Join(seenErr, claimsErr, s.write(ctx, rec, findings{lapsed, unreachable}))
}

func (s *sweeper) findLapsed(ctx context.Context, rec *record) (lapsed map[string]uint64, failure error) {
	firstSeen, now := make(map[string]time.Time, len(rec.Claims)), time.Now()
	lapsed = map[string]uint64{}
	for _, c := range rec.Claims {
		since, known := s.firstSeen[c.ID]
		if !known {
			since = now
		}
		if firstSeen[c.ID] = since; now.Sub(since) <= lapseAfter {
			continue
		}
		// Bypass the index: if it lags, the claim is all that protects the hosts of a stored object.
		version, err := s.backend.newest(ctx, schema.ParseGroupResource(c.Resource), c.Namespace, c.Name)
		if err != nil {
			failure = err
		} else {
			lapsed[c.ID] = version
		}
	}
	s.firstSeen = firstSeen
	return lapsed, failure
}

// findUnreachable finds the entries of Seen that are ahead of the cluster, or whose resource is no longer served.
func (s *sweeper) findUnreachable(ctx context.Context, rec *record) (found map[string]correction, failure error) {
	all := time.Since(s.rechecked) > recheckInterval
	if all {
		s.rechecked = time.Now()
	}
	found = map[string]correction{}
	for name, seen := range rec.Seen {
		if !all && !s.index.isBehind(name, seen) {
			continue
		}
		resource := schema.ParseGroupResource(name)
		current, err := s.backend.current(ctx, resource)
		if err != nil {
			failure = err
		} else if seen > current {
			// The wrong entry may have stood in for a right one, so an index must still have each stored object.
			if newest, err := s.backend.newest(ctx, resource, "", ""); err != nil {
				failure = err
			} else {
				found[name] = correction{seen, newest}
			}
		}
	}
	return found, failure
}

// write applies the findings, and stores the record if that changes it.
func (s *sweeper) write(ctx context.Context, rec *record, found findings) (err error) {
	ctx, cancel := context.WithTimeout(ctx, callsTimeout)
	defer cancel()
	for range writeAttempts {
		if !s.apply(rec, found) {
			return nil
		}
		if err = s.storage.compareAndSwap(ctx, rec); !errors.Is(err, kube.ErrConflict) {
			return err
		}
		if rec, err = s.storage.read(ctx); err != nil {
			return err
		}
	}
	return nil // the next sweep tries again
}

func (s *sweeper) apply(rec *record, found findings) (changed bool) {
	for resource, correct := range found.unreachable {
		if rec.Seen[resource] == correct.from {
			delete(rec.Seen, resource)
			rec.raise(resource, correct.to)
			changed = true
		}
	}
	// The leader's own index may be what was ahead. It must not bring the wrong entry back.
	if changed {
		return true
	}
	claims := len(rec.Claims)
	s.index.settle(rec)
	rec.Claims = slices.DeleteFunc(rec.Claims, func(c claim) bool {
		version, lapsed := found.lapsed[c.ID]
		rec.raise(c.Resource, version)
		return lapsed
	})
	return len(rec.Claims) < claims
}

// reset replaces a corrupt record once the writes of its lost claims are stored or given up.
func (s *sweeper) reset(ctx context.Context, empty *record) error {
	if s.corruptVersion != empty.version {
		s.corruptVersion, s.corruptSince = empty.version, time.Now()
		s.log.Warn("the record of host claims is corrupt, and will be reset", "configmap", recordName, "in", lapseAfter)
	}
	if time.Since(s.corruptSince) <= lapseAfter {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, 2*callsTimeout)
	defer cancel()
	for _, resource := range hosts.Resources() {
		version, err := s.backend.newest(ctx, resource, "", "")
		if err != nil {
			return err
		}
		empty.raise(resource.String(), version)
	}
	return s.storage.compareAndSwap(ctx, empty)
}
