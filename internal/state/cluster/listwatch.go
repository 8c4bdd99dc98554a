package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const absentPoll = 2 * time.Second

// instrument wraps an informer's source, and records the results of its lists and watches. isAbsent recognizes the
// error for a kind that does not exist. Such a kind is treated as empty, and not as unreadable.
func (h *kindHealth) instrument(
	source toolscache.ListerWatcherWithContext, isAbsent func(context.Context, error) bool,
) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			return throughOutage(ctx, func() (runtime.Object, error) {
				list, err := source.ListWithContext(ctx, options)
				absent := err != nil && isAbsent(ctx, err)
				if absent {
					list, err = &metav1.List{}, nil
				}
				h.update(func() { h.absent, h.failure = absent, err })
				return list, err
			})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if h.read().absent && options.SendInitialEvents == nil {
				return h.track(placeholderWatch(ctx, source, isAbsent)), nil
			}
			w, err := h.openWatch(ctx, source, options)
			if err != nil {
				return nil, RelistAfterOutage(err)
			}
			h.update(func() { h.absent, h.failure = false, nil })
			return h.track(w), nil
		},
	}
}

// openWatch waits for the end of an outage only if the watch begins with a list. Any other watch must fail.
func (h *kindHealth) openWatch(
	ctx context.Context, source toolscache.WatcherWithContext, options metav1.ListOptions,
) (watch.Interface, error) {
	if options.SendInitialEvents == nil {
		return source.WatchWithContext(ctx, options)
	}
	return throughOutage(ctx, func() (watch.Interface, error) {
		w, err := source.WatchWithContext(ctx, options)
		if isAway(err) {
			h.update(func() { h.failure = err })
		}
		return w, err
	})
}

// RelistAfterOutage hides a "connection refused" error from a reflector, which then lists again instead of resuming its
// watch. The API server may come back with a restored etcd. A watch that resumed from a newer version would then
// receive no events.
func RelistAfterOutage(err error) error {
	if utilnet.IsConnectionRefused(err) {
		return errors.New(err.Error())
	}
	return err
}

// placeholderWatch replaces the watch on an absent kind. It polls until the kind may exist, and then ends with an error
// that makes the reflector list again.
func placeholderWatch(
	ctx context.Context, source toolscache.ListerWithContext, isAbsent func(context.Context, error) bool,
) watch.Interface {
	events := make(chan watch.Event, 1)
	proxy := watch.NewProxyWatcher(events)
	go func() {
		defer close(events)
		_ = wait.PollUntilContextCancel(wait.ContextForChannel(proxy.StopChan()), absentPoll, false,
			func(context.Context) (bool, error) {
				_, err := source.ListWithContext(ctx, metav1.ListOptions{Limit: 1})
				return err == nil || !isAbsent(ctx, err), nil
			})
		events <- watch.Event{
			Type: watch.Error, Object: &apierrors.NewResourceExpired("the kind may exist now").ErrStatus,
		}
	}()
	return proxy
}

// ListWatchOf takes a kind that the client knows.
func ListWatchOf(api client.WithWatch, kind schema.GroupVersionKind) *toolscache.ListWatch {
	newList := func() client.ObjectList {
		empty, _ := api.Scheme().New(kind.GroupVersion().WithKind(kind.Kind + "List"))
		list, _ := empty.(client.ObjectList)
		return list
	}
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list := newList()
			return list, api.List(ctx, list,
				&client.ListOptions{Raw: &options, Limit: options.Limit, Continue: options.Continue})
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			return api.Watch(ctx, newList(), &client.ListOptions{Raw: &options})
		},
	}
}
