package cluster

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// watchHomeSources runs on every replica, because admission limits how many objects a tenant has copied.
func (c *Cluster) watchHomeSources(ctx context.Context, store *state.Store) {
	for _, name := range []string{"ConfigMap", state.SecretKind} {
		kind := corev1.SchemeGroupVersion.WithKind(name)
		c.watchAsPolicy(ctx, KindWatch{
			Kind: kind, LabelSelector: v1alpha1.CopyLabel,
			Trim: func(object *unstructured.Unstructured) {
				unstructured.RemoveNestedField(
					object.Object,
					"metadata",
					"annotations",
					corev1.LastAppliedConfigAnnotation,
				)
			},
			Deliver: func(object *unstructured.Unstructured, exists bool) {
				c.deliver(store, &tenancy.HomeSource{Unstructured: object}, exists)
			},
		}, &tenancy.HomeSource{Unstructured: emptyOf(kind)})
	}
}
