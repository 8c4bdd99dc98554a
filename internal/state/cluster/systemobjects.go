package cluster

import (
	"context"
	"fmt"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// systemObjects caches the objects of one kind that are outside tenant namespaces. It uses a watch, because a tenant
// could make every list slow by creating many objects.
type systemObjects struct {
	health *kindHealth
	byName sync.Map // client.ObjectKey -> []byte
}

// SystemObjects implements state.Cluster. The first call for a kind starts to watch it.
func (c *Cluster) SystemObjects(
	ctx context.Context, kind schema.GroupVersionKind, isSystemNamespace func(string) bool,
) (found [][]byte, _ error) {
	c.watching.Lock()
	objects := c.systemObjects[kind]
	if objects == nil {
		objects = &systemObjects{health: newWatchHealth(c.watchHealth.limit).add(kind.Kind, nil)}
		synced := c.watchKind(c.lifetime, KindWatch{
			Kind: kind,
			Trim: func(object *unstructured.Unstructured) {
				if !isSystemNamespace(object.GetNamespace()) {
					*object = *Stub(object)
				}
			},
			Deliver: func(object *unstructured.Unstructured, exists bool) {
				raw, err := object.MarshalJSON()
				if err == nil && exists && isSystemNamespace(object.GetNamespace()) {
					objects.byName.Store(client.ObjectKeyFromObject(object), raw)
				} else {
					objects.byName.Delete(client.ObjectKeyFromObject(object))
				}
			},
		}, objects.health)
		objects.health.update(func() { objects.health.synced = synced })
		c.systemObjects[kind] = objects
	}
	c.watching.Unlock()

	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if !objects.health.isSynced() {
		toolscache.WaitForCacheSync(ctx.Done(), objects.health.isSynced)
	}
	if err := objects.health.fault(); err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Kind, err)
	}
	for _, value := range objects.byName.Range {
		raw, _ := value.([]byte)
		found = append(found, raw)
	}
	return found, nil
}
