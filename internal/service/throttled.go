package service

import (
	"context"
	"encoding/json"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// reportThrottled records in a Tenant's status that this replica has throttled it. The leader turns that record into
// a condition.
func (s *State) reportThrottled(ctx context.Context, cfg Config) error {
	log := cfg.Log
	for {
		var n notice
		select {
		case <-ctx.Done():
			return nil
		case n = <-s.accounts.throttled:
		}
		log.Warn("a tenant has used up a time budget, and is throttled", "tenant", n.tenant, "share", n.share)
		if s.cluster == nil || cfg.Serving.IsGatewayAlone() {
			continue
		}
		tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: n.tenant}}
		patch, _ := json.Marshal(struct { // strings and a time always encode
			Status v1alpha1.TenantStatus `json:"status"`
		}{v1alpha1.TenantStatus{LastThrottled: &v1alpha1.Throttling{Time: metav1.Now(), Share: n.share}}})
		call, cancel := context.WithTimeout(ctx, 10*time.Second)
		// A Tenant from a policy file is not found in the cluster.
		if err := client.IgnoreNotFound(
			s.cluster.Client.Status().Patch(call, tenant, client.RawPatch(types.MergePatchType, patch))); err != nil {
			log.Warn("could not record throttling in the Tenant's status", "tenant", n.tenant, "cause", err)
		}
		cancel()
	}
}
