package cluster

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// watchPublished runs on every replica, since each must know the labels by which the objects pick namespaces.
func (c *Cluster) watchPublished(ctx context.Context, store *state.Store) (delivered []toolscache.InformerSynced) {
	for _, kind := range c.Publishable {
		inStore := map[string]bool{} // one informer delivers in turn
		delivered = append(delivered, c.WatchKind(ctx, kind, func(options *metav1.ListOptions) {
			options.FieldSelector, options.LabelSelector = "metadata.namespace="+v1alpha1.SystemHome, "!"+v1alpha1.LedgerLabel
		}, func(object *unstructured.Unstructured, exists bool) {
			name, published := object.GetName(), exists && tenancy.IsAnnotatedPublished(object)
			if published || inStore[name] {
				c.deliver(store, &tenancy.Published{Unstructured: object}, published)
			}
			if inStore[name] = true; !published {
				delete(inStore, name)
			}
		}))
	}
	return delivered
}
