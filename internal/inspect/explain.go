package inspect

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Explanation shows how one request is decided.
type Explanation struct {
	User     string   `json:"user"`
	Groups   []string `json:"groups"`
	Provider string   `json:"provider,omitempty"`
	// Tenant is empty if the user has none. TenantBy is the rule that assigned the tenant.
	Tenant   string `json:"tenant"`
	TenantBy string `json:"tenantBy,omitempty"`

	Request string `json:"request"`
	Place   string `json:"place"`
	// Steps were tried in this order, and the last one decided.
	Steps    []string `json:"steps"`
	Decision string   `json:"decision"`
	Reason   string   `json:"reason"`
	// Code names the refusal in the manual, unless the request is allowed.
	Code  string `json:"code,omitempty"`
	Grant *Grant `json:"grant,omitempty"`
	// Allowed also takes the cluster's RBAC into account.
	Allowed bool   `json:"allowed"`
	Error   string `json:"error,omitempty"`
}

var decisions = map[authorizer.Decision]string{
	authorizer.DecisionAllow: "allow", authorizer.DecisionDeny: "deny", authorizer.DecisionNoOpinion: "no opinion",
}

// Explain decides one request.
func Explain(ctx context.Context, source Source, request authorizer.AttributesRecord) (*Explanation, error) {
	e, err := ask(ctx, source, request)
	if e == nil {
		return nil, err
	}
	who := request.User
	report := &Explanation{
		User: who.GetName(), Groups: who.GetGroups(),
		Provider: strings.Join(who.GetExtra()[v1alpha1.ProviderExtra], ","), TenantBy: e.Caller.PlacedBy,
		Request: rbac.Right{
			Verb: request.Verb, APIGroup: request.APIGroup, Resource: request.Resource,
			Subresource: request.Subresource,
			Path:        request.Path, Name: request.Name, Named: request.Name != "",
		}.String(),
		Place: describePlace(e.Place), Steps: e.Steps, Decision: decisions[e.Decision], Reason: e.Reason,
		Grant: describe(source, e), Allowed: allowed(e),
	}
	if e.Caller.Tenant != nil {
		report.Tenant = e.Caller.Tenant.Name
	}
	if e.Refusal != nil && !report.Allowed {
		report.Code = e.Refusal.Code.Name
	}
	if err != nil {
		report.Error = err.Error()
	}
	return report, nil
}

func describePlace(place tenancy.Place) string {
	switch {
	case place == tenancy.Cluster():
		return "the cluster, which is the system's"
	case place == tenancy.AllNamespaces():
		return "all namespaces"
	case place.Namespace == nil:
		return fmt.Sprintf("namespace %q, which does not exist", place.Name)
	case place.Tenant == nil:
		return fmt.Sprintf("namespace %q, which is in no tenant", place.Name)
	}
	return fmt.Sprintf("namespace %q of tenant %q", place.Name, place.Tenant.Name)
}

// Rows implements Report.
func (e *Explanation) Rows() [][]string {
	rows := [][]string{{"User", e.User}, {"Groups", strings.Join(e.Groups, ", ")}}
	if e.Provider != "" {
		rows = append(rows, []string{"Provider", e.Provider})
	}
	tenant := cmp.Or(e.Tenant, "none")
	if e.TenantBy != "" {
		tenant += ", by " + e.TenantBy
	}
	rows = append(rows, []string{"Tenant", tenant}, []string{"Request", e.Request}, []string{"Place", e.Place})
	for i, step := range e.Steps {
		outcome := "does not decide"
		if i == len(e.Steps)-1 {
			outcome = e.Decision + ": " + e.Reason
		}
		rows = append(rows, []string{fmt.Sprintf("%d. %s", i+1, step), outcome})
	}
	if e.Grant != nil {
		rows = append(rows, []string{"Decided by", e.Grant.String()})
	} else if e.Decision == decisions[authorizer.DecisionNoOpinion] {
		rows = append(rows, []string{"Then", "the cluster's RBAC has no binding that allows it"})
	}
	if e.Code != "" {
		rows = append(rows, []string{"Code", e.Code})
	}
	if e.Error != "" {
		rows = append(rows, []string{"Error", e.Error})
	}
	if e.Allowed {
		return append(rows, []string{"Result", "allowed"})
	}
	return append(rows, []string{"Result", "refused"})
}
