package service

import (
	"context"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// followTenants compiles a tenant's Rego when it changes, and drops the budgets of a deleted tenant.
func (s *State) followTenants(ctx context.Context) {
	prepare := func(snapshot *tenancy.Snapshot, tenant string) {
		if tenant == "" || tenant == v1alpha1.SystemTenant {
			return
		}
		for _, job := range snapshot.Rego().CompileJobs(v1alpha1.Home(tenant)) {
			s.pool.Prepare(tenant, job)
		}
	}
	s.Watch(ctx, func(change state.Change) {
		switch key := change.Key; {
		case key.Kind == state.RegoKind:
			prepare(change.After, tenancy.Author(key.Namespace))
		case key.Kind == state.TenantKind && change.After.Tenant(key.Name) == nil:
			s.accounts.forget(key.Name)
		}
	})
	// The watches have not started, so these are the Tenants of the policy files.
	for tenant := range s.Latest().Tenants() {
		prepare(s.Latest(), tenant.Name)
	}
}
