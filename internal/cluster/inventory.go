package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (c *Cluster) watchInventory(ctx context.Context, store *state.Store) (delivered []toolscache.InformerSynced) {
	for _, kind := range c.Inventory {
		delivered = append(delivered, c.WatchKind(ctx, kind, func(*metav1.ListOptions) {}, func(object *unstructured.Unstructured, exists bool) {
			c.deliver(store, &tenancy.InventoryObject{Unstructured: object}, exists)
		}))
	}
	return delivered
}

func (c *Cluster) readInventory(ctx context.Context, store *state.Store) error {
	for _, kind := range c.Inventory {
		list, err := c.listKind(ctx, kind, metav1.ListOptions{})
		if err != nil {
			return fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
		for i := range list.Items {
			store.Put(&tenancy.InventoryObject{Unstructured: &list.Items[i]})
		}
	}
	return nil
}
