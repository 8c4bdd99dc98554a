package insights

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxOrganizations = 200

// Self describes the caller.
type Self struct {
	User        string   `json:"user"`
	DisplayName string   `json:"displayName,omitempty"`
	Groups      []string `json:"groups"`
	Provider    string   `json:"provider,omitempty"`
	Tenant      string   `json:"tenant,omitempty"`
	// Refusal says why the caller can do nothing, if that is so.
	Refusal string `json:"refusal,omitempty"`

	IsOperator            bool `json:"isOperator"`
	MayCreateOrganization bool `json:"mayCreateOrganization"`
	AuditOnly             bool `json:"auditOnly"`
	// Organizations is empty for a system caller. HasMore is set if it was cut short.
	Organizations []Summary `json:"organizations"`
	HasMore       bool      `json:"hasMore,omitempty"`
}

// Summary names an organization.
type Summary struct {
	Name string `json:"name"`
	// Title is the name that its creator chose, or else Name. It need not be unique.
	Title    string   `json:"title"`
	Standing Standing `json:"standing"`
	State    Health   `json:"state"`
}

func (*Self) isReport() {}

func summaryOf(tenant *tenancy.Tenant, standing Standing) Summary {
	summary := Summary{tenant.Name, cmp.Or(tenant.ChosenName(), tenant.Name), standing, stateOf(tenant)}
	if standing == Guest {
		summary.Title, summary.State = tenant.Name, Active // a stranger could choose any title
	}
	return summary
}

func (a *Answerer) self(ctx context.Context, q *Question) (_ Report, err error) {
	caller := q.View.Caller
	extra := caller.User.GetExtra()
	self := &Self{
		User: caller.User.GetName(), Groups: caller.User.GetGroups(), AuditOnly: a.AuditOnly,
		DisplayName: strings.Join(extra[v1alpha1.DisplayNameExtra], ", "),
		Provider:    strings.Join(extra[v1alpha1.ProviderExtra], ", "),
	}
	if caller.Tenant == nil {
		self.Refusal = caller.NoTenant.Error()
		return self, nil
	}
	self.Tenant = caller.Tenant.Name
	if inactive := caller.Tenant.Inactive(); inactive != nil {
		self.Refusal = inactive.Error()
		return self, nil
	}
	self.MayCreateOrganization = q.may(ctx, right("create", v1alpha1.Group, "tenants", ""))
	if caller.IsSystem() {
		self.IsOperator = q.may(ctx, listTenants)
		return self, nil
	}
	self.Organizations, err = q.organizations(ctx)
	self.HasMore = len(self.Organizations) >= maxOrganizations
	return self, err
}

// organizations finds those that the caller is a member of first, so that strangers' shares cannot crowd them out.
func (q *Question) organizations(ctx context.Context) (found []Summary, _ error) {
	caller, seen := q.View.Caller, map[string]bool{v1alpha1.SystemTenant: true}
	isWanted := func(name string) bool { return !seen[name] && len(found) < maxOrganizations }
	for tenant := range q.View.Memberships(caller) {
		if !isWanted(tenant.Name) {
			continue
		}
		standing, err := q.standingIn(ctx, tenant)
		if err != nil {
			return nil, err
		}
		seen[tenant.Name], found = true, append(found, summaryOf(tenant, standing))
	}
	isShown := func(name string) bool { return isWanted(name) && q.ShowsSharesOf(name) }
	for namespace, err := range q.View.KnownNamespaces(ctx, caller, isShown) {
		if err != nil {
			return nil, err
		}
		if tenant := q.View.Tenant(namespace.Space); isWanted(namespace.Space) && tenant != nil &&
			tenant.Inactive() == nil {
			seen[tenant.Name], found = true, append(found, summaryOf(tenant, Guest))
		}
	}
	order := []Standing{Owner, Member, Guest}
	slices.SortFunc(found, func(a, b Summary) int {
		return cmp.Or(slices.Index(order, a.Standing)-slices.Index(order, b.Standing),
			strings.Compare(a.Title, b.Title), strings.Compare(a.Name, b.Name))
	})
	return found, nil
}
