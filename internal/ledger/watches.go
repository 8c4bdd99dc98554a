package ledger

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
)

// maxFirstList is how long settling waits for a resource's first list. To settle without it would stop its writes.
const maxFirstList = 20 * time.Second

// watches feed an observer with whatever some quota limits, for one term. What no quota limits costs nothing.
type watches struct {
	term     context.Context
	world    world
	observer *observer
	running  *sync.WaitGroup

	mu         sync.Mutex
	byResource map[string]*resourceWatch
}

type resourceWatch struct {
	// began is when its present run did, with a consistent list. stop ends that run, and so starts the next.
	began time.Time
	stop  context.CancelFunc
	// listed is when the latest run that has delivered its list began.
	listed  time.Time
	failure error
}

// start reports whether every resource of the quota has been listed, has failed, or has had its time.
func (w *watches) start(limit quota.Amounts, devices quota.Devices) (ready bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ready = true
	for _, resource := range resourcesOf(devices, slices.Collect(maps.Keys(limit))...) {
		watch := w.byResource[resource.String()]
		if watch == nil {
			watch = &resourceWatch{began: time.Now(), stop: func() {}}
			w.byResource[resource.String()] = watch
			w.running.Go(func() { w.run(resource, watch) })
		}
		ready = ready && (!watch.listed.IsZero() || watch.failure != nil || time.Since(watch.began) > maxFirstList)
	}
	return ready
}

// resourcesOf returns those whose objects use some names of a quota. It may have one twice.
func resourcesOf(devices quota.Devices, names ...corev1.ResourceName) (resources []schema.GroupResource) {
	for _, name := range names {
		for _, same := range append([]corev1.ResourceName{name}, devices[name]...) {
			resource, _ := v1alpha1.QuotaResource(same)
			resources = append(resources, resource)
		}
	}
	return resources
}

// withDevices folds the observed devices into the limited names. It returns the limit without
// those names that cannot be counted yet, because only the pods or only the claims are known.
func withDevices(limit quota.Amounts, devices quota.Devices, seen quota.Observation) quota.Amounts {
	if devices == nil {
		return limit
	}
	for slot, object := range seen.Objects {
		object.Usage = devices.Fold(object.Usage)
		seen.Objects[slot] = object
	}
	countable := maps.Clone(limit)
	for name := range devices {
		for _, resource := range resourcesOf(devices, name) {
			if _, known := seen.Reached[resource.String()]; !known {
				delete(countable, name)
			}
		}
	}
	return countable
}

func (w *watches) run(resource schema.GroupResource, watch *resourceWatch) {
	for w.term.Err() == nil {
		ctx, stop := context.WithCancel(w.term)
		began := time.Now()
		w.mu.Lock()
		watch.began, watch.stop = began, stop
		w.mu.Unlock()
		w.world.watch(ctx, resource, w.observer, func(failure error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if watch.failure = failure; failure == nil {
				watch.listed = began
			}
		})
		stop()
	}
}

// relist has a resource listed again, unless a list has begun since then or one is still under way.
func (w *watches) relist(resource string, since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.byResource[resource]; watch.listed.Equal(watch.began) && !watch.began.After(since) {
		watch.stop()
	}
}

// listed returns, by resource, when the list began that the observer has at least.
func (w *watches) listed() map[string]time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	listed := make(map[string]time.Time, len(w.byResource))
	for resource, watch := range w.byResource {
		listed[resource] = watch.listed
	}
	return listed
}

// trouble returns one for the first name of a quota whose resource exists and cannot be listed, or nil.
func (w *watches) trouble(limit quota.Amounts, devices quota.Devices) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(limit)) {
		for _, resource := range resourcesOf(devices, name) {
			if failure := w.byResource[resource.String()].failure; failure != nil && !kube.IsAbsent(failure) {
				return &trouble{"CannotCount", fmt.Sprintf(
					"%s cannot be listed, so %s is not counted: %.500v; "+
						"ask the cluster's operator to mend what serves them",
					resource, name, failure)}
			}
		}
	}
	return nil
}
