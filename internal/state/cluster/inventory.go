package cluster

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (c *Cluster) watchInventory(ctx context.Context, store *state.Store) {
	for _, kind := range c.Inventory {
		c.watchAsPolicy(ctx, KindWatch{Kind: kind, Deliver: func(object *unstructured.Unstructured, exists bool) {
			c.deliver(store, &tenancy.InventoryObject{Unstructured: object}, exists)
		}}, &tenancy.InventoryObject{Unstructured: emptyOf(kind)})
	}
}

func (c *Cluster) readInventory(ctx context.Context, store *state.Store) error {
	for _, kind := range c.Inventory {
		sample := &tenancy.InventoryObject{Unstructured: emptyOf(kind)}
		switch list, err := c.listKind(ctx, kind, metav1.ListOptions{}); {
		case err == nil:
			for i := range list.Items {
				store.Put(&tenancy.InventoryObject{Unstructured: &list.Items[i]})
			}
		case !isAbsent(ctx, err) && c.tolerateUnreadable(store, sample, err) != nil:
			return fmt.Errorf("listing %s: %w", kind.Kind, err)
		}
	}
	return nil
}
