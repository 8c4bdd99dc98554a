package dropin

import (
	"context"
	"fmt"
	"log/slog"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/kubernetes"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/internal/reload"
	"github.com/tenantgate/tenantgate/internal/serving/listen"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

// Source locates a policy or a sync configuration. If both fields are set, the ConfigMap is used, as in
// k8s-keystone-auth.
type Source struct{ File, ConfigMap string }

// The keys in the ConfigMaps, which are in kube-system.
const (
	PolicyKey = "policies"
	SyncKey   = "syncConfig"
)

// Load calls apply with the source's content, and returns a task that calls it again after each change. It does nothing
// for an empty Source. If the ConfigMap is deleted, apply gets nil content. api is needed only for a ConfigMap.
func (s Source) Load(
	ctx context.Context, api kubernetes.Interface, key string, log *slog.Logger,
	apply func(name string, content []byte) error,
) (follow listen.Task, _ error) {
	if s.ConfigMap == "" && s.File == "" {
		return func(context.Context) error { return nil }, nil
	}
	if s.ConfigMap == "" {
		return reload.Files(log, func(contents [][]byte) error { return apply(s.File, contents[0]) }, s.File)
	}
	name := "ConfigMap kube-system/" + s.ConfigMap
	take := func(object *corev1.ConfigMap) error {
		content, present := object.Data[key]
		if !present {
			return fmt.Errorf("%s has no key %q", name, key)
		}
		return apply(name, append([]byte{}, content...))
	}
	object, err := api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, s.ConfigMap, metav1.GetOptions{})
	if err == nil {
		err = take(object)
	}
	if err != nil {
		return nil, err
	}
	_, informer := toolscache.NewInformerWithOptions(toolscache.InformerOptions{
		ListerWatcher: toolscache.NewListWatchFromClient(api.CoreV1().RESTClient(), "configmaps",
			metav1.NamespaceSystem, fields.OneTermEqualSelector("metadata.name", s.ConfigMap)),
		ObjectType: object,
		Handler: cluster.HandlerOf(func(event any, exists bool) {
			if changed, ok := event.(*corev1.ConfigMap); !ok || !exists {
				log.Warn("a ConfigMap was deleted, and no longer applies", "object", name, "cause", apply(name, nil))
			} else if err := take(changed); err != nil {
				log.Error("a changed ConfigMap is broken; keeping the last good one", "cause", err)
			}
		}),
	})
	return func(ctx context.Context) error {
		informer.RunWithContext(ctx)
		return nil
	}, nil
}
