package hostclaims

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

const pageSize = 500

// InCluster returns a Keeper whose claims all replicas share.
func InCluster(config *rest.Config, store *state.Store, log *slog.Logger) (*Keeper, error) {
	clients, err := kube.NewClients(config) // batching limits the rate
	if err != nil {
		return nil, fmt.Errorf("creating the clients for host claims: %w", err)
	}
	return &Keeper{
		storage: configMap{clients.Typed.CoreV1().ConfigMaps(v1alpha1.SystemHome)},
		backend: &cluster{clients, log},
		index:   newIndex(), snapshot: store.Snapshot, log: log, pause: batchDelay,
	}, nil
}

type cluster struct {
	kube.Clients
	log *slog.Logger
}

func (c *cluster) newest(
	ctx context.Context, resource schema.GroupResource, namespace, name string,
) (version uint64, _ error) {
	options := metav1.ListOptions{Limit: pageSize}
	if name != "" {
		// tenantgate may list every resource, but not get it.
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name).String()
	}
	for {
		page, err := c.list(ctx, resource, namespace, options)
		if err != nil {
			return 0, err
		}
		for i := range page.Items {
			version = max(version, parseVersion(page.Items[i].ResourceVersion))
		}
		if options.Continue = page.Continue; page.Continue == "" {
			return version, nil
		}
	}
}

func (c *cluster) current(ctx context.Context, resource schema.GroupResource) (uint64, error) {
	page, err := c.list(ctx, resource, metav1.NamespaceAll, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	return parseVersion(page.ResourceVersion), nil
}

// list returns an empty list without a version for a resource that is not served.
func (c *cluster) list(
	ctx context.Context, resource schema.GroupResource, namespace string, options metav1.ListOptions,
) (*metav1.PartialObjectMetadataList, error) {
	served, err := c.Resolver.ForResource(ctx, resource)
	if errors.Is(err, kube.ErrNotServed) {
		return &metav1.PartialObjectMetadataList{}, nil
	} else if err != nil {
		return nil, err
	}
	page, err := c.Partial.Resource(served).Namespace(namespace).List(ctx, options)
	// A 404 does not prove that the objects are gone. The resource may be served under another version now.
	c.Resolver.ForgetIfNotFound(served, err)
	return page, err
}
