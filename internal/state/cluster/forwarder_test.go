package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
)

func secret(namespace, version string) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "s", ResourceVersion: version}}
}

// twoSecrets lists two Secrets of one name, as a stream or in two pages.
func twoSecrets(t *testing.T, canStream bool, events *watch.FakeWatcher) *toolscache.ListWatch {
	return &toolscache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			if canStream || options.ResourceVersion != "" || options.Limit != pageSize {
				t.Errorf("it listed with %+v", options)
			}
			page := &corev1.SecretList{Items: []corev1.Secret{*secret("b", "2")}}
			if page.ResourceVersion = "3"; options.Continue == "" {
				page.Items[0], page.Continue = *secret("a", "1"), "more"
			}
			return page, nil
		},
		WatchFuncWithContext: func(_ context.Context, options metav1.ListOptions) (watch.Interface, error) {
			if options.SendInitialEvents == nil {
				return events, nil
			} else if !canStream {
				return nil, errors.New("no streamed lists")
			}
			end := secret("", "3")
			end.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
			events.Add(secret("a", "1"))
			events.Add(secret("b", "2"))
			events.Action(watch.Bookmark, end)
			return events, nil
		},
	}
}

func TestForwarderPassesOnAListAndItsEvents(t *testing.T) {
	for _, canStream := range []bool{true, false} {
		synctest.Test(t, func(t *testing.T) {
			var got []string
			note := func(parts ...any) { got = append(got, fmt.Sprintln(parts...)) }
			events := watch.NewFakeWithChanSize(10, false)
			go Forwarder[string]{
				Shrink:   metav1.Object.GetNamespace,
				Replaced: func(list []string, at string) { note(slices.Sorted(slices.Values(list)), at) },
				Changed:  func(object metav1.Object, exists bool) { note(object.GetNamespace(), exists) },
				Advanced: func(at string) { note(at) },
			}.Reflector(twoSecrets(t, canStream, events), &corev1.Secret{}).RunWithContext(t.Context())
			synctest.Wait()
			events.Add(secret("c", "4"))
			events.Delete(secret("a", "5"))
			events.Action(watch.Bookmark, secret("", "6"))
			synctest.Wait()
			if want := []string{"[a b] 3\n", "c true\n", "a false\n", "6\n"}; !slices.Equal(got, want) {
				t.Errorf("with streaming %t: got %q, want %q", canStream, got, want)
			}
		})
	}
}
