package cluster

import (
	"context"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
)

// ReadTenants gets each named Tenant, which a member may do without permission to list. With no names, it lists all.
func ReadTenants(ctx context.Context, config *rest.Config, names []string) ([]v1alpha1.Tenant, error) {
	api, err := kube.NewClient(config)
	list := v1alpha1.TenantList{Items: make([]v1alpha1.Tenant, len(names))}
	if err == nil && len(names) == 0 {
		err = api.List(ctx, &list)
	}
	for i := 0; err == nil && i < len(names); i++ {
		err = api.Get(ctx, client.ObjectKey{Name: names[i]}, &list.Items[i])
	}
	return list.Items, err
}
