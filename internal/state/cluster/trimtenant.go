package cluster

import (
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// trimTenant saves memory on a cached Tenant. It keeps every field that the controller compares or patches.
func trimTenant(tenant *v1alpha1.Tenant) {
	tenant.ManagedFields = nil
	delete(tenant.Annotations, corev1.LastAppliedConfigAnnotation)
	status := &tenant.Status
	status.Members, status.Conditions = slices.Clone(status.Members), slices.Clone(status.Conditions)
	for i := range status.Members {
		intern((*string)(&status.Members[i].Kind))
	}
	for i := range status.Conditions {
		intern(&status.Conditions[i].Type, &status.Conditions[i].Reason)
	}
	commonAmounts.share(&tenant.Spec.Quota, &tenant.Spec.DefaultRequests, &status.Quota)
	if status.Settings != nil {
		commonAmounts.share(&status.Settings.Quota, &status.Settings.DefaultRequests)
	}
}

// amountsPool lets equal lists of amounts share one map. Most tenants have the quota of their class, or the default.
type amountsPool struct {
	mu     sync.Mutex
	byText map[string]corev1.ResourceList
}

const maxPooledAmounts = 1000

var commonAmounts amountsPool

func (p *amountsPool) share(lists ...*corev1.ResourceList) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, list := range lists {
		if len(*list) == 0 {
			continue
		}
		text := quota.Format(*list)
		if p.byText[text] == nil {
			if p.byText == nil || len(p.byText) >= maxPooledAmounts {
				p.byText = map[string]corev1.ResourceList{}
			}
			p.byText[text] = *list
		}
		*list = p.byText[text]
	}
}
