package ledger

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

// InCluster returns ledgers that all replicas share.
func InCluster(config *rest.Config, api *watching.Cluster, store *state.Store, log *slog.Logger) (*Ledgers, error) {
	clients, err := kube.NewClients(config) // batching limits each tenant's rate
	if err != nil {
		return nil, fmt.Errorf("creating the quota clients: %w", err)
	}
	return &Ledgers{
		storage:   configMaps{clients.Typed.CoreV1().ConfigMaps(v1alpha1.SystemHome)},
		backend:   &cluster{clients, api.Client, store},
		mayLookUp: api.MayLookUp, store: store, log: log, waiting: map[string][]*request{},
	}, nil
}

type cluster struct {
	kube.Clients
	objects client.WithWatch
	store   *state.Store
}

func (c *cluster) fetch(ctx context.Context, slot quota.Slot) (quota.Object, error) {
	resource := schema.ParseGroupResource(slot.Resource)
	served, err := c.Resolver.ForResource(ctx, resource)
	var list *metav1.PartialObjectMetadataList
	if err == nil {
		// Use list, not get. Permission to get every resource would include nodes/proxy, which is the kubelet API.
		list, err = c.Partial.Resource(served).Namespace(slot.Namespace).List(ctx, metav1.ListOptions{
			FieldSelector: fields.OneTermEqualSelector("metadata.name", slot.Name).String(),
		})
	}
	// A 404 does not prove that the object is gone. Its resource may be served under another version now.
	c.Resolver.ForgetIfNotFound(served, err)
	if errors.Is(err, kube.ErrNotServed) || err == nil && len(list.Items) == 0 {
		return quota.Object{}, nil
	} else if err != nil {
		return quota.Object{}, err
	}
	return quota.Object{UID: list.Items[0].UID, Version: version(list.Items[0].ResourceVersion)}, nil
}
