package inspect

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Subject is somebody who may make a request.
type Subject struct {
	Tenant string `json:"tenant"`
	Kind   string `json:"kind"`
	Name   string `json:"name"`
	// Grant is one grant that allows the request. There may be others.
	Grant *Grant `json:"grant,omitempty"`
}

// Subjects are sorted by tenant, kind and name.
type Subjects []Subject

// WhoCan tries the request as each subject that is named in an owner list, a binding or a policy.
func WhoCan(ctx context.Context, source Source, request authorizer.AttributesRecord) (Subjects, error) {
	request.User = &user.DefaultInfo{Name: user.APIServerUser}
	probe, err := ask(ctx, source, request)
	if err != nil {
		return nil, err
	}
	snapshot, err := source.Snapshot()
	if err != nil {
		return nil, err
	}
	places := []tenancy.Place{probe.Place}
	if request.Resource == "tenants" || request.Resource == "namespaces" && request.Name == "" {
		for tenant := range snapshot.Tenants() {
			places = append(places, tenancy.Place{Tenant: tenant})
		}
	}

	subjects, asked := Subjects{}, map[Subject]bool{}
	for _, candidate := range snapshot.Candidates(places...) {
		tenant := snapshot.Caller(candidate.User).Tenant
		if tenant == nil {
			continue
		}
		subject := Subject{Tenant: tenant.Name, Kind: candidate.Kind, Name: candidate.Name}
		if asked[subject] {
			continue
		}
		asked[subject], request.User = true, candidate.User
		e, err := ask(ctx, source, request)
		if err != nil {
			return nil, err
		}
		if allowed(e) {
			subject.Grant = describe(source, e)
			subjects = append(subjects, subject)
		}
	}
	slices.SortFunc(subjects, func(a, b Subject) int {
		return cmp.Or(strings.Compare(a.Tenant, b.Tenant), strings.Compare(a.Kind, b.Kind),
			strings.Compare(a.Name, b.Name))
	})
	return subjects, nil
}

// Rows implements Report.
func (subjects Subjects) Rows() [][]string {
	rows := [][]string{{"TENANT", "KIND", "NAME", "THROUGH"}}
	for _, s := range subjects {
		rows = append(rows, []string{s.Tenant, s.Kind, s.Name, s.Grant.String()})
	}
	return rows
}
