package cluster

import (
	"cmp"
	"sync"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"

	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
)

// webhookState is the last known state of tenantgate's ValidatingWebhookConfiguration.
type webhookState struct {
	mu sync.Mutex
	// stored is nil if there is none.
	stored     *admissionregistrationv1.ValidatingWebhookConfiguration
	unreadable error
}

// setWebhooks applies a change, and tells the store what the API server now sends to admission.
func (c *Cluster) setWebhooks(store *state.Store, change func(*webhookState)) {
	w := &c.webhooks
	w.mu.Lock()
	defer w.mu.Unlock()
	change(w)
	if c.AssumeAdmission {
		return
	}
	inactive, evictions := cmp.Or(w.unreadable, c.Install.CheckWebhooks(w.stored)), c.Install.CheckEvictions(w.stored)
	store.SetAdmission(inactive == nil)
	store.SetEvictionsUnseen(cmp.Or(w.unreadable, evictions) != nil)
	store.SetOwnObjectsUnseen(cmp.Or(w.unreadable, c.Install.CheckOwnObjects(w.stored)) != nil)
	store.SetAskedEverywhere(w.stored == nil || install.AsksEverywhere(w.stored))
	if inactive != nil {
		c.log.Error("admission is not active, so tenants cannot write namespaces or policy", "cause", inactive)
	} else if evictions != nil {
		c.log.Error("admission is not sent evictions, so tenants cannot evict pods; apply the manifests again", "cause",
			evictions)
	}
}
