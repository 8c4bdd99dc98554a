package hostclaims

import (
	"context"
	"encoding/json"
	"errors"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/internal/kube"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

const (
	// absentPoll is how often a resource that is not served is looked for.
	absentPoll = 5 * time.Second
	// The pause before a new list doubles with each failure in a row. It stays short, because claims wait for it.
	minRelistPause = 500 * time.Millisecond
	maxRelistPause = 8 * time.Second
	// healthyAfter is how long a watch must last to end a row of failures.
	healthyAfter = 2 * time.Minute
)

func (c *cluster) watch(ctx context.Context, resource schema.GroupResource, into *index) {
	for failures := 0; ; {
		pause, start := minRelistPause, time.Now()
		err := c.listAndWatch(ctx, resource, into)
		if err == nil || time.Since(start) > healthyAfter {
			failures = 0
		}
		switch {
		case ctx.Err() != nil:
			return
		case errors.Is(err, kube.ErrNotServed):
			into.replace(resource, nil, 0)
			failures, pause = 0, absentPoll
		case err != nil:
			into.fail(resource)
			// One failure is normal when the API server restarts, or a CRD is deleted.
			if failures++; failures == 2 {
				c.log.Warn("cannot read the hosts in use", "resource", resource.String(), "cause", err)
			}
			pause = min(minRelistPause<<min(failures-1, 8), maxRelistPause)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return
		}
	}
}

// listAndWatch returns when the watch cannot be resumed. It uses a new reflector each time, because only a reflector's
// first streamed list is consistent.
func (c *cluster) listAndWatch(ctx context.Context, resource schema.GroupResource, into *index) error {
	served, err := c.Resolver.ForResource(ctx, resource)
	if err != nil {
		return err
	}
	api := c.Untyped.Resource(served)
	err = forwarderTo(into, resource).Reflector(&cache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return api.List(ctx, options)
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			w, err := api.Watch(ctx, options)
			return w, watching.RelistAfterOutage(err)
		},
	}, &unstructured.Unstructured{}).ListAndWatchWithContext(ctx)
	c.Resolver.ForgetIfNotFound(served, err)
	return err
}

func forwarderTo(into *index, resource schema.GroupResource) watching.Forwarder[*object] {
	read := func(item metav1.Object) *object {
		raw, _ := json.Marshal(item) // cannot fail: the object came from JSON
		return newObject(resource, item, raw)
	}
	return watching.Forwarder[*object]{
		Shrink:   read,
		Replaced: func(objects []*object, at string) { into.replace(resource, objects, parseVersion(at)) },
		Changed:  func(item metav1.Object, exists bool) { into.update(read(item), exists) },
		Advanced: func(at string) { into.advance(resource, parseVersion(at)) },
	}
}
