package cluster

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// maxExtraWait is how long readiness waits for the other kinds once the vital ones are listed.
const maxExtraWait = 5 * time.Second

// Current implements state.Cluster.
func (c *Cluster) Current() error {
	if !c.synced.Load() {
		return fmt.Errorf(
			`%w: still reading the cluster (%s); is the API server up, and "tenantgate manifests" applied?`,
			tenancy.ErrNotLoaded, c.contact.unsynced())
	}
	return c.contact.check()
}

// supervise makes the cluster current, and from then on tells the store which kinds cannot be trusted.
func (c *Cluster) supervise(ctx context.Context, store *state.Store) {
	var vitalSince time.Time
	if wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		if c.contact.unsynced() != "" {
			vitalSince = time.Now()
			return false, nil
		}
		isUnderWay := func(h *health) bool { return !h.isSynced() && h.read().failure == nil }
		return !slices.ContainsFunc(c.contact.all(), isUnderWay) || time.Since(vitalSince) > maxExtraWait, nil
	}) != nil {
		return
	}
	for _, h := range c.contact.all() {
		h.count(0) // a long first list is no gap
	}
	reported := map[*health]string{}
	c.reportFaults(store, reported)
	c.synced.Store(true)
	c.log.Info("read the cluster", "admissionActive", store.Latest().AdmissionActive())
	debug.FreeOSMemory() // the first lists are far larger than what is kept of them
	wait.UntilWithContext(ctx, func(context.Context) { c.reportFaults(store, reported) }, time.Second/2)
}

func (c *Cluster) reportFaults(store *state.Store, reported map[*health]string) {
	for _, h := range c.contact.all() {
		if h.sample == nil {
			continue
		}
		fault, text := h.fault(), ""
		if fault != nil {
			text = fault.Error()
		}
		if text == reported[h] {
			continue
		}
		reported[h] = text
		if fault != nil {
			c.log.Error("a kind cannot be read, so what depends on it is refused", "kind", h.name, "cause", fault)
		} else {
			c.log.Info("a kind can be read again", "kind", h.name)
		}
		store.SetUnreadable(h.sample, fault)
		if _, isWebhooks := h.sample.(*admissionregistrationv1.ValidatingWebhookConfiguration); isWebhooks {
			c.setWebhooks(store, func(w *webhookState) { w.unreadable = fault })
		}
	}
}

// Absent names the kinds that we read and the API server does not have.
func (c *Cluster) Absent() (names []string) {
	for _, h := range c.contact.all() {
		if h.read().absent {
			names = append(names, h.name)
		}
	}
	return names
}
