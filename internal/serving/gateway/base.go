package gateway

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// base is the part of a path that chooses a space. The zero value is the root view.
type base struct {
	isSpace bool
	// tenant is as the client wrote it. It is empty for the caller's own.
	tenant string
	// isFullPath is set if the tenant comes after the API version.
	isFullPath bool
}

// cutBase takes /space or /tenants/<t> off the start of a path.
func cutBase(path string) (_ base, rest string) {
	switch parts := strings.Split(path, "/"); {
	case parts[1] == "space":
		return base{isSpace: true}, "/" + strings.Join(parts[2:], "/")
	case parts[1] == "tenants" && len(parts) > 2 && parts[2] != "":
		return base{isSpace: true, tenant: parts[2]}, "/" + strings.Join(parts[3:], "/")
	}
	return base{}, path
}

// cutFullPath takes tenants/<t> out of a path such as /api/v1/tenants/acme/pods.
func (g *Gateway) cutFullPath(r *request) error {
	parts, group := strings.Split(r.in.URL.Path, "/"), r.attributes.APIGroup
	at := len([]string{"", "api", "v1"})
	if group != "" {
		at++
	}
	if r.base.isSpace || !r.attributes.ResourceRequest || len(parts) < at+3 || parts[at] != "tenants" ||
		parts[at+2] == "" {
		return nil
	}
	// In some groups, such as tenantgate's and Capsule's, "tenants" is a resource.
	if !tenancy.IsBuiltIn(group) || group == v1alpha1.Group {
		served, err := g.catalog.resources(r.in.Context(), g.upstream)
		isResource := func(group string) bool {
			return served[target{group: group, resource: "tenants"}] != nil ||
				r.view.IsCustom(schema.GroupResource{Group: group, Resource: "tenants"})
		}
		if err != nil || group == v1alpha1.Group || isResource(group) ||
			isResource(v1alpha1.Qualify(group, r.tenant)) {
			return err
		}
	}
	r.base = base{isSpace: true, tenant: parts[at+1], isFullPath: true}
	return r.setPath(strings.Join(slices.Delete(parts, at, at+2), "/"))
}

// tenantOf returns the real name of the tenant that a space is for, or space.All.
func (g *Gateway) tenantOf(r *request) (tenant string, err error) {
	caller, called := r.view.Caller, r.base.tenant
	switch {
	case caller.Tenant == nil:
		return "", caller.NoTenant
	case called == space.All && caller.IsSystem():
		return space.All, nil
	case called == space.All:
		return "", refusal.AllTenantsIsForLists.With()
	case caller.IsSystem() && cmp.Or(called, v1alpha1.SystemTenant) == v1alpha1.SystemTenant:
		return "", refusal.SystemHasNoSpace.With()
	case called == "" || called == caller.Tenant.Name:
		return caller.Tenant.Name, nil
	}
	err = g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) error {
		found, err := tenantCalled(ctx, &r.view, called)
		if err == nil {
			tenant = found.Name
		}
		return err
	})
	return tenant, err
}

// tenantCalled finds a tenant that the caller may know of, by its real name or by a name that the caller chose.
//
// A name that somebody else chose must not count. Anybody can name an organization and add the caller to it, and the
// caller's next "kubectl apply" would go there.
func tenantCalled(ctx context.Context, view *tenancy.Resolver, name string) (*tenancy.Tenant, error) {
	caller := view.Caller
	isCalled := func(t *tenancy.Tenant) bool { return t.ChosenName() == name && view.IsMember(caller, t) }
	var created []*tenancy.Tenant
	for tenant := range view.CreatedBy(v1alpha1.Creator{Tenant: caller.Tenant.Name, Name: caller.User.GetName()}) {
		if isCalled(tenant) {
			created = append(created, tenant)
		}
	}
	if len(created) == 1 {
		return created[0], nil
	}
	isKnown, err := view.MayKnowOfTenant(ctx, view.Caller, view.Tenant(name))
	if err != nil || isKnown && created == nil {
		return view.Tenant(name), err
	}
	var realNames []string
	for tenant := range view.TenantsCalled(name) {
		if isCalled(tenant) {
			realNames = append(realNames, tenant.Name)
		}
	}
	if slices.Sort(realNames); realNames == nil {
		return nil, refusal.SpaceUnknown.With(name)
	}
	return nil, refusal.SpaceNeedsRealName.With(name, strings.Join(realNames[:min(len(realNames), 10)], ", "))
}
