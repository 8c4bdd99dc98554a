package subjectaccessreview

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// tenantLevel answers the cluster-scoped requests that are about one tenant.
// It never leaves one to the cluster's RBAC, which cannot tell which tenant a request is about.
func tenantLevel(r *request) *answer {
	switch {
	case r.resource == tenants:
		return onTenant(r)
	case r.resource == tenantClasses:
		return onClass(r)
	case r.resource.Group == v1alpha1.ViewsGroup && r.reads() && r.GetSubresource() == "":
		return allow("everybody may read the organizations and projects that they are part of")
	case tenancy.IsOwnedByName(r.resource) && r.writes():
		return writeOwnObject(r)
	case r.resource != namespaces:
		return nil
	case r.verbIs("create"):
		return createNamespace(r)
	case r.verbIs("list", "watch") && r.GetName() == "":
		return listNamespaces(r)
	}
	return nil
}

func onTenant(r *request) *answer {
	caller, tenant := r.view.Caller, r.view.Tenant(r.GetName())
	ownership, owns := r.owns(tenant)
	cannotCreate := r.view.MayCreateTenants(caller)
	switch {
	case r.verbIs("create") && r.GetSubresource() == "":
		if cannotCreate != nil {
			return deny(cannotCreate)
		}
		return allow("members may create a Tenant; admission checks it")
	// A pending Tenant can be deleted too, since it may be over its creator's limit.
	case r.verbIs("delete") && r.GetSubresource() == "" && cannotCreate == nil && owns &&
		tenant.CreatorTenant() != "" && (tenant.Inactive() == nil || tenant.Pending):
		return allow("owners may delete a self-service Tenant")
	case r.reads() && r.GetSubresource() == "" && owns && tenant.Pending:
		return allow("owners may read their Tenant")
	case !r.isActiveMember(tenant) && cannotCreate == nil:
		return deny(refusal.OwnTenantOnlyUseCreate.With(caller.Tenant.Name))
	case !r.isActiveMember(tenant) || r.GetSubresource() != "":
		return deny(refusal.OwnTenantOnly.With(caller.Tenant.Name))
	case r.reads():
		return allow("members may read their Tenant")
	case !r.verbIs("update", "patch"):
		return deny(refusal.TenantDeletion.With())
	}
	if owns {
		return allow("owners may update their Tenant").by(ownership)
	}
	return deny(refusal.NotTenantOwner.With(tenant.Name))
}

func onClass(r *request) *answer {
	if r.reads() && r.GetSubresource() == "" && r.GetName() != "" {
		for tenant := range r.view.Memberships(r.view.Caller) {
			if tenant.Spec.Class == r.GetName() && tenant.Inactive() == nil {
				return allow("members may read their tenant's class")
			}
		}
	}
	return deny(refusal.OwnClassOnly.With())
}

// createNamespace allows a caller that may create namespaces in any tenant. The review does not have the new name, so
// admission checks the grant again for the tenant of the name's prefix.
func createNamespace(r *request) *answer {
	caller := r.view.Caller
	for tenant := range r.view.Memberships(caller) {
		if grant, ok := r.mayCreateNamespaces(tenant); ok {
			return allowBy(grant)
		}
	}
	if err := r.view.CheckCeiling(caller.Tenant, r.Attributes); err != nil {
		return deny(err)
	}
	if grant, ok := r.view.DeploysAnywhere(caller); ok {
		return allowDeployer(grant)
	}
	tenant := caller.Tenant.Name
	if teams := r.view.TeamsToSuggest(caller); len(teams) > 0 {
		tenant = teams[0]
	}
	return deny(refusal.NamespaceNeedsGrant.With(tenant, v1alpha1.Home(tenant)))
}

func listNamespaces(r *request) *answer {
	// Requirements are ANDed, so one that pins the label is enough.
	requirements, err := r.GetLabelSelector()
	if err == nil && r.GetSubresource() == "" && slices.ContainsFunc(requirements, r.pinsToOwnTenants) {
		return allow("members may list their tenant's namespaces")
	}
	if teams := r.view.TeamsToSuggest(r.view.Caller); len(teams) > 0 {
		return deny(refusal.ListByTeam.With(strings.Join(teams, ",")))
	}
	return r.outside()
}

func (r *request) pinsToOwnTenants(requirement labels.Requirement) bool {
	operators := []selection.Operator{selection.In, selection.Equals, selection.DoubleEquals}
	names := requirement.ValuesUnsorted()
	if requirement.Key() != v1alpha1.TenantKey || !slices.Contains(operators, requirement.Operator()) ||
		len(names) == 0 {
		return false
	}
	return !slices.ContainsFunc(names, func(name string) bool { return !r.isActiveMember(r.view.Tenant(name)) })
}

func (r *request) isActiveMember(tenant *tenancy.Tenant) bool {
	return r.view.IsMember(r.view.Caller, tenant) && tenant.Inactive() == nil
}
