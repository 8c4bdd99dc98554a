package cluster

import (
	"context"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// watchPublished runs on every replica, not only on the leader. Each replica must know which namespace labels the
// published objects select by.
func (c *Cluster) watchPublished(ctx context.Context, store *state.Store) {
	for _, kind := range c.Publishable {
		inStore := map[string]bool{} // needs no lock: an informer delivers one event at a time
		c.watchAsPolicy(ctx, KindWatch{
			Kind: kind, FieldSelector: "metadata.namespace=" + v1alpha1.SystemHome,
			LabelSelector: "!" + v1alpha1.LedgerLabel,
			Deliver: func(object *unstructured.Unstructured, exists bool) {
				name, published := object.GetName(), exists && tenancy.IsAnnotatedPublished(object)
				if published || inStore[name] {
					c.deliver(store, &tenancy.Published{Unstructured: object}, published)
				}
				if published {
					inStore[name] = true
				} else {
					delete(inStore, name)
				}
			},
		}, &tenancy.Published{Unstructured: emptyOf(kind)})
	}
}
