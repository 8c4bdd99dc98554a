package cluster

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

const absentPoll = 2 * time.Second

// follow wraps an informer's source, so that the health knows how it is doing. isAbsent tells
// the error for a kind that does not exist: such a kind has no objects, and that is no fault.
func (h *health) follow(source toolscache.ListerWatcherWithContext, isAbsent func(
	context.Context, error,
) bool) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
			list, err := source.ListWithContext(ctx, options)
			absent := err != nil && isAbsent(ctx, err)
			if absent {
				list, err = &metav1.List{}, nil
			}
			h.update(func() { h.absent, h.failure = absent, err })
			return list, err
		},
		WatchFuncWithContext: func(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if h.read().absent && options.SendInitialEvents == nil {
				return h.track(untilServed(ctx, source, isAbsent)), nil
			}
			w, err := source.WatchWithContext(ctx, options)
			if err != nil {
				return nil, RelistAfterOutage(err)
			}
			h.update(func() { h.absent = false })
			return h.track(w), nil
		},
	}
}

// RelistAfterOutage changes the error of a watch so that a reflector lists again, where it would resume.
// An API server that was away may be back on a restored etcd, and a watch from a later version hears nothing.
func RelistAfterOutage(err error) error {
	if utilnet.IsConnectionRefused(err) {
		return errors.New(err.Error())
	}
	return err
}

// untilServed stands in for the watch on an absent kind. It ends, and so has the reflector list, when that may have
// changed.
func untilServed(ctx context.Context, source toolscache.ListerWithContext, isAbsent func(
	context.Context, error,
) bool) watch.Interface {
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
