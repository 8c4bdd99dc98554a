package insights

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const pageSize = 50

// Health is the most pressing fact about a tenant.
type Health string

// The values of Health. Troubled means that a condition of an otherwise active tenant is not as it should be.
const (
	Active      Health = "active"
	Troubled    Health = "troubled"
	Frozen      Health = "frozen"
	Suspended   Health = "suspended"
	Pending     Health = "pending"
	Terminating Health = "terminating"
)

// Tenants is one page of the tenants that match a search.
type Tenants struct {
	Items []TenantRow `json:"items"`
	// Page counts from 1.
	Page    int `json:"page"`
	Pages   int `json:"pages"`
	Matches int `json:"matches"`
	// These are about all tenants, whether or not they match.
	Total    int            `json:"total"`
	ByHealth map[Health]int `json:"byHealth"`
	Classes  []string       `json:"classes"`
}

// TenantRow is one tenant in the operator's list.
type TenantRow struct {
	Summary
	Class    string `json:"class,omitempty"`
	Projects int32  `json:"projects"`
	// Trouble is the message of the first condition that is not as it should be.
	Trouble string `json:"trouble,omitempty"`
	// Fullest is as in the Tenant's status. Share is how full that is, where 1 is the limit.
	Fullest string  `json:"fullest,omitempty"`
	Share   float64 `json:"share"`
}

func (*Tenants) isReport() {}

func stateOf(tenant *tenancy.Tenant) Health {
	switch {
	case tenant.Deleting:
		return Terminating
	case tenant.Pending:
		return Pending
	case tenant.Broken != nil:
		return Troubled
	case tenant.Inactive() != nil:
		return Suspended
	case tenant.Spec.ReadOnly:
		return Frozen
	}
	return Active
}

// tenants reads the replica's own copy, because listing 10,000 Tenants for each key stroke would take seconds.
func (a *Answerer) tenants(_ context.Context, q *Question) (Report, error) {
	gists := a.Source.Gists()
	search := strings.ToLower(strings.TrimSpace(q.Query.Get("q")))
	class, health := q.Query.Get("class"), Health(q.Query.Get("health"))
	report := &Tenants{ByHealth: map[Health]int{}}
	var matches []TenantRow
	for tenant := range q.View.Tenants() {
		if tenant.IsSystem() {
			continue
		}
		row := rowOf(tenant, gists[tenant.Name])
		report.Total++
		report.ByHealth[row.State]++
		if row.Class != "" && !slices.Contains(report.Classes, row.Class) {
			report.Classes = append(report.Classes, row.Class)
		}
		if (class == "" || class == row.Class) && (health == "" || health == row.State) && mentions(tenant, search) {
			matches = append(matches, row)
		}
	}
	byShare := q.Query.Get("sort") == "fullest"
	slices.SortFunc(matches, func(a, b TenantRow) int {
		if byShare && a.Share != b.Share {
			return cmp.Compare(b.Share, a.Share)
		}
		return strings.Compare(a.Name, b.Name)
	})
	slices.Sort(report.Classes)
	page, _ := strconv.Atoi(q.Query.Get("page")) // anything else is the first page
	report.Matches, report.Pages = len(matches), max(1, (len(matches)+pageSize-1)/pageSize)
	report.Page = min(max(page, 1), report.Pages)
	report.Items = matches[(report.Page-1)*pageSize : min(report.Page*pageSize, len(matches))]
	return report, nil
}

func mentions(tenant *tenancy.Tenant, search string) bool {
	return strings.Contains(tenant.Name, search) || strings.Contains(strings.ToLower(tenant.ChosenName()), search) ||
		slices.ContainsFunc(tenant.Spec.Owners, func(owner v1alpha1.Subject) bool {
			return strings.Contains(strings.ToLower(owner.Name), search)
		})
}

// rowOf takes a nil gist for a tenant that only a policy file defines.
func rowOf(tenant *tenancy.Tenant, gist *state.Gist) TenantRow {
	row := TenantRow{Summary: summaryOf(tenant, Operator), Class: tenant.Spec.Class}
	if gist == nil {
		return row
	}
	const farOver = 1000 // JSON has no infinity, which a huge amount can give
	row.Projects, row.Fullest, row.Share = gist.Namespaces, gist.Fullest, min(gist.Share, farOver)
	if gist.Trouble != nil && (row.State == Active || row.State == Troubled) {
		row.State, row.Trouble = Troubled, gist.Trouble.Message
	}
	return row
}
