package cluster

import (
	"context"
	"errors"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/tools/pager"
)

// EachObject visits the objects of the wanted resources, in one namespace or in all. It continues after a resource that
// it cannot list, and returns all errors joined.
func (c *Cluster) EachObject(
	ctx context.Context, namespace string, wanted func(schema.GroupResource) bool,
	visit func(resource string, object *unstructured.Unstructured) error,
) error {
	groups, err := c.discovery.ServerPreferredResources()
	errs := []error{err}
	for _, group := range discovery.FilteredBy(discovery.SupportsAllVerbs{Verbs: []string{"list", "create"}}, groups) {
		version, _ := schema.ParseGroupVersion(group.GroupVersion)
		for _, resource := range group.APIResources {
			if !wanted(version.WithResource(resource.Name).GroupResource()) || namespace != "" && !resource.Namespaced {
				continue
			}
			api := c.dynamic.Resource(version.WithResource(resource.Name)).Namespace(namespace)
			list := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
				return api.List(ctx, options)
			})
			errs = append(errs, list.EachListItem(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
				object, _ := item.(*unstructured.Unstructured)
				return visit(resource.Name, object)
			}))
		}
	}
	return errors.Join(errs...)
}
