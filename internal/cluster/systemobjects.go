package cluster

import (
	"context"
	"fmt"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// systemObjects has the objects of one resource that lie outside tenants' spaces.
// They come from a watch: a list would take as long as any tenant cared to make it.
type systemObjects struct {
	synced toolscache.InformerSynced
	byName sync.Map // client.ObjectKey -> []byte
}

// SystemObjects implements state.Cluster. The first call for a kind starts to watch it.
func (c *Cluster) SystemObjects(ctx context.Context, kind schema.GroupVersionKind, isSystems func(namespace string) bool) (found [][]byte, _ error) {
	c.watching.Lock()
	objects := c.systemObjects[kind]
	if objects == nil {
		objects = &systemObjects{}
		objects.synced = c.WatchKind(c.lifetime, kind, func(*metav1.ListOptions) {}, func(object *unstructured.Unstructured, exists bool) {
			if raw, err := object.MarshalJSON(); err == nil && exists && isSystems(object.GetNamespace()) {
				objects.byName.Store(client.ObjectKeyFromObject(object), raw)
			} else {
				objects.byName.Delete(client.ObjectKeyFromObject(object))
			}
		})
		c.systemObjects[kind] = objects
	}
	c.watching.Unlock()

	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	if !objects.synced() && !toolscache.WaitForCacheSync(ctx.Done(), objects.synced) {
		return nil, fmt.Errorf("still reading %s", kind.Kind)
	}
	for _, value := range objects.byName.Range {
		raw, _ := value.([]byte)
		found = append(found, raw)
	}
	return found, nil
}
