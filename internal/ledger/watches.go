package ledger

import (
	"cmp"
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
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// maxFirstList is how long settling waits for a resource's first list. Settling without the list leaves the resource
// uncounted, and writes to it are then refused.
const maxFirstList = 20 * time.Second

// watches feeds an observer during one term. It watches only the resources that some quota limits.
type watches struct {
	term     context.Context
	backend  backend
	observer *observer
	running  *sync.WaitGroup

	mu         sync.Mutex
	byResource map[string]*resourceWatch
	// own has the watched resources of each tenant's own CRDs.
	own map[string][]schema.GroupResource
}

// resourceWatch is a series of runs. Each run is a consistent list, followed by a watch.
type resourceWatch struct {
	// began is when the current run began. stop ends that run, which starts the next.
	began time.Time
	stop  context.CancelFunc
	// listed is the start time of the latest run whose list has reached the observer.
	listed  time.Time
	failure error
	// end stops the whole series. ended is closed after that.
	end   context.CancelFunc
	ended chan struct{}
}

// start watches the quota's resources, unless they are watched already. It reports whether the first list of each has
// succeeded, failed or timed out.
func (w *watches) start(limit quota.Amounts, devices quota.Devices) (ready bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	ready = true
	for _, resource := range resourcesOf(devices, slices.Collect(maps.Keys(limit))...) {
		watch := w.byResource[resource.String()]
		if watch == nil {
			series, end := context.WithCancel(w.term) // endUnused or the end of the term cancels it
			watch = &resourceWatch{began: time.Now(), stop: func() {}, end: end, ended: make(chan struct{})}
			w.byResource[resource.String()] = watch
			if owner := tenancy.OwnerOf(resource, ""); owner != "" {
				w.own[owner] = append(w.own[owner], resource)
			}
			w.running.Go(func() { w.run(series, resource, watch) })
		}
		ready = ready && (!watch.listed.IsZero() || watch.failure != nil || time.Since(watch.began) > maxFirstList)
	}
	return ready
}

// endUnused ends the watches of a tenant's own resources that its limits no longer name. A tenant can create and delete
// any number of CRDs.
func (w *watches) endUnused(tenant string, limit quota.Amounts) {
	unused := map[schema.GroupResource]*resourceWatch{}
	w.mu.Lock()
	w.own[tenant] = slices.DeleteFunc(w.own[tenant], func(resource schema.GroupResource) bool {
		if _, isLimited := limit[corev1.ResourceName("count/"+resource.String())]; !isLimited {
			unused[resource] = w.byResource[resource.String()]
		}
		return unused[resource] != nil
	})
	if len(w.own[tenant]) == 0 {
		delete(w.own, tenant)
	}
	w.mu.Unlock()
	for resource, watch := range unused {
		watch.end()
		<-watch.ended
		w.observer.end(resource)
		w.mu.Lock()
		delete(w.byResource, resource.String())
		w.mu.Unlock()
	}
}

// resourcesOf returns the resources whose objects count against those quota names. It may return duplicates.
func resourcesOf(devices quota.Devices, names ...corev1.ResourceName) (resources []schema.GroupResource) {
	for _, name := range names {
		for _, same := range append([]corev1.ResourceName{name}, devices[name]...) {
			resource, _ := v1alpha1.QuotaResource(same)
			resources = append(resources, resource)
		}
	}
	return resources
}

// withDevices adds the observed devices to the quota names that limit them. It returns the limit without the names that
// cannot be counted yet, because either the pods or the claims have not been listed.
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

func (w *watches) run(series context.Context, resource schema.GroupResource, watch *resourceWatch) {
	defer close(watch.ended)
	for series.Err() == nil {
		ctx, stop := context.WithCancel(series)
		began := time.Now()
		w.mu.Lock()
		watch.began, watch.stop = began, stop
		w.mu.Unlock()
		w.backend.watch(ctx, resource, w.observer, func(failure error) {
			w.mu.Lock()
			defer w.mu.Unlock()
			watch.failure = failure
			if failure == nil {
				watch.listed = began
			}
		})
		stop()
	}
}

// relist lists a resource again, unless a list is in progress or began after since.
func (w *watches) relist(resource string, since time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if watch := w.byResource[resource]; watch != nil && watch.listed.Equal(watch.began) && !watch.began.After(since) {
		watch.stop()
	}
}

// listed returns, for each resource, the start time of the latest list that has reached the observer.
func (w *watches) listed() map[string]time.Time {
	w.mu.Lock()
	defer w.mu.Unlock()
	listed := make(map[string]time.Time, len(w.byResource))
	for resource, watch := range w.byResource {
		listed[resource] = watch.listed
	}
	return listed
}

// problem returns a *problem for the first quota name whose resource exists but cannot be listed, or nil.
func (w *watches) problem(limit quota.Amounts, devices quota.Devices) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(limit)) {
		for _, resource := range resourcesOf(devices, name) {
			watch := cmp.Or(w.byResource[resource.String()], &resourceWatch{})
			if failure := watch.failure; failure != nil && !kube.IsAbsent(failure) {
				return &problem{"CannotCount", fmt.Sprintf(
					"%s cannot be listed, so %s is not counted: %.500v; "+
						"ask the cluster's operator to repair the API that serves them",
					resource, name, failure)}
			}
		}
	}
	return nil
}
