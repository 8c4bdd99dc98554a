package service

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The methods in this file are the only calls that an access or admission review can wait for. Each call has its own
// limit per tenant. So the review releases its slot while it waits, and the tenant is not charged for the wait.

// LookUpNamespace implements tenancy.Source.
func (s *State) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	defer budget.Pause(ctx)()
	return s.Store.LookUpNamespace(ctx, lookup)
}

// LookUpRole implements tenancy.Source.
func (s *State) LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	defer budget.Pause(ctx)()
	return s.Store.LookUpRole(ctx, lookup, name)
}

// LookUpObjects implements tenancy.Source.
func (s *State) LookUpObjects(
	ctx context.Context, lookup tenancy.Lookup, resource schema.GroupResource, name string,
) ([][]byte, error) {
	defer budget.Pause(ctx)()
	return s.Store.LookUpObjects(ctx, lookup, resource, name)
}

// LookUpKeystoneRoles implements tenancy.Source.
func (s *State) LookUpKeystoneRoles(ctx context.Context, lookup tenancy.RoleLookup) ([]string, error) {
	defer budget.Pause(ctx)()
	return s.roles.LookUpKeystoneRoles(ctx, lookup)
}

// RunJob implements tenancy.Source.
func (s *State) RunJob(ctx context.Context, tenant string, job *rego.Job) ([]rego.Outcome, error) {
	defer budget.Pause(ctx)()
	return s.pool.RunJob(ctx, tenant, job)
}

type pausingLedgers struct{ quota.Keeper }

func (l pausingLedgers) Reserve(
	ctx context.Context, tenant string, limit quota.Amounts, r quota.Reservation, dryRun bool,
) error {
	defer budget.Pause(ctx)()
	return l.Keeper.Reserve(ctx, tenant, limit, r, dryRun)
}

type pausingHosts struct{ hosts.Keeper }

func (h pausingHosts) Claim(ctx context.Context, claim hosts.Claim, dryRun bool) error {
	defer budget.Pause(ctx)()
	return h.Keeper.Claim(ctx, claim, dryRun)
}
