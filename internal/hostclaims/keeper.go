// Package hostclaims decides which tenant may use a host. It implements hosts.Keeper.
//
// Each replica keeps an index of the hosts that stored objects use. An index cannot show a write that is admitted but
// not yet stored, so the replicas also share a record of pending claims, which they change by compare-and-swap.
//
// One rule makes that safe: whoever drops a claim from the record also raises the record's Seen to a version that
// includes the claim's write, and no replica decides before its index has reached Seen. So a deciding replica finds
// each admitted host in the record or in its index.
package hostclaims

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// claimTimeout leaves half of the admission webhook's 10 seconds to quota.
	claimTimeout = 5 * time.Second
	// catchUpWait is how long a batch waits for the index.
	catchUpWait = 2 * time.Second
	// batchDelay is the pause between two batches in a cluster. Requests that arrive meanwhile form the next batch.
	batchDelay = 20 * time.Millisecond
)

// Callers see these errors, so they name no other tenant and no host.
var (
	errBehind     = fmt.Errorf("%w, because tenantgate has not read them all yet", hosts.ErrBusy)
	errCorrupt    = fmt.Errorf("%w, because the record of claims is being repaired", hosts.ErrBusy)
	errTenantFull = fmt.Errorf("%w, because the tenant has too many new hosts under way", hosts.ErrBusy)
	errRecordFull = fmt.Errorf("%w, because too many new hosts are under way", hosts.ErrBusy)
)

// backend holds the objects that use hosts. It is the cluster, or the policy files. All its reads are consistent.
type backend interface {
	// watch keeps an index up to date on one resource until ctx ends.
	watch(ctx context.Context, resource schema.GroupResource, into *index)
	// newest returns the version of the named object, or the highest of all objects if name is empty. It returns 0 if
	// there is no such object.
	newest(ctx context.Context, resource schema.GroupResource, namespace, name string) (uint64, error)
	// current returns the version that the resource's storage has reached, or 0 if the resource is not served.
	current(ctx context.Context, resource schema.GroupResource) (uint64, error)
}

// Keeper implements hosts.Keeper. Each replica must run Watch, and one replica must run Sweep.
type Keeper struct {
	storage  storage
	backend  backend
	index    *index
	snapshot func() (*tenancy.Snapshot, error)
	log      *slog.Logger
	// pause limits the rate of calls to the storage.
	pause time.Duration

	mu       sync.Mutex
	waiting  []*request
	draining bool
}

// request is one call of Claim that waits for its batch.
type request struct {
	ctx     context.Context
	claim   claim
	dryRun  bool
	verdict error
	done    chan error
}

// Watch keeps this replica's index up to date until ctx ends.
func (k *Keeper) Watch(ctx context.Context) error {
	var watches sync.WaitGroup
	for _, resource := range hosts.Resources() {
		watches.Go(func() { k.backend.watch(ctx, resource, k.index) })
	}
	watches.Wait()
	return nil
}

// Claim implements hosts.Keeper.
func (k *Keeper) Claim(ctx context.Context, wanted hosts.Claim, dryRun bool) error {
	ctx, cancel := context.WithTimeout(ctx, claimTimeout)
	defer cancel()
	r := &request{ctx: ctx, claim: newClaim(wanted), dryRun: dryRun, done: make(chan error, 1)}
	k.mu.Lock()
	k.waiting = append(k.waiting, r)
	if !k.draining {
		k.draining = true
		go k.drain()
	}
	k.mu.Unlock()
	select {
	case err := <-r.done:
		return err
	case <-ctx.Done():
		return hosts.ErrBusy
	}
}

// drain decides the waiting requests in batches, in order of arrival, until none are left.
func (k *Keeper) drain() {
	for batch := k.nextBatch(nil); len(batch) > 0; batch = k.nextBatch(batch) {
		err := k.decide(batch)
		if errors.Is(err, kube.ErrConflict) {
			time.Sleep(rand.N(batchDelay)) //nolint:gosec // jitter needs no secure random numbers
			continue
		}
		for _, r := range batch {
			if err != nil {
				r.verdict = err
			}
			r.done <- r.verdict
		}
		batch = nil
		time.Sleep(k.pause)
	}
}

// nextBatch adds the waiting requests to the undecided ones. If it returns none, the caller must stop draining.
func (k *Keeper) nextBatch(undecided []*request) []*request {
	k.mu.Lock()
	defer k.mu.Unlock()
	batch := slices.DeleteFunc(append(undecided, k.waiting...), func(r *request) bool { return r.ctx.Err() != nil })
	k.waiting, k.draining = nil, len(batch) > 0
	return batch
}

// decide gives each request a verdict, and stores the new claims. The verdicts hold only if it returns nil.
func (k *Keeper) decide(batch []*request) error {
	ctx, cancel := context.WithTimeout(context.Background(), claimTimeout)
	defer cancel()
	rec, err := k.storage.read(ctx)
	if err != nil {
		return err
	}
	if err := k.index.await(ctx, rec.Seen); err != nil {
		return err
	}
	inUse := k.index.settle(rec)
	snapshot, err := k.snapshot()
	if err != nil {
		return err
	}
	before, pending := len(rec.Claims), newPending(rec)
	for _, r := range batch {
		if r.verdict = check(r.claim, inUse, pending, snapshot); r.verdict == nil && !r.dryRun {
			pending.add(r.claim)
			rec.Claims = append(rec.Claims, r.claim)
		}
	}
	if len(rec.Claims) == before {
		return nil
	}
	return k.storage.compareAndSwap(ctx, rec)
}
