package console

import (
	"fmt"
	"slices"

	"github.com/go-chi/chi/v5"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

func (v *visit) settings() error {
	if v.Org.Standing != insights.Operator {
		return errNotOffered
	}
	tenant, err := v.tenant()
	if err != nil {
		return err
	}
	return render(v, "settings", "Settings", tenant)
}

func (v *visit) tenantToOperate() (*v1alpha1.Tenant, error) {
	if v.Org.Standing != insights.Operator || !v.Org.May.EditTenant {
		return nil, errNotOffered
	}
	return v.tenant()
}

// switches say in the address which way they go. So two operators who both freeze a tenant do not undo each other.
var switches = map[string]struct {
	verb, intro string
	isDanger    bool
	set         func(*v1alpha1.TenantSpec)
}{
	"freeze": {
		"Freeze", "The tenant's people can still read, and can change nothing. Its workloads keep running.", true,
		func(spec *v1alpha1.TenantSpec) { spec.ReadOnly = true },
	},
	"unfreeze": {
		"Unfreeze", "The tenant's people can make changes again.", false,
		func(spec *v1alpha1.TenantSpec) { spec.ReadOnly = false },
	},
	"suspend": {
		"Suspend", "All the tenant's requests and new pods are refused. Its running pods keep running. " +
			"Teams whose people sign in to it are suspended too.", true,
		func(spec *v1alpha1.TenantSpec) { spec.Suspended = true },
	},
	"resume": {
		"Resume", "The tenant's people and workloads can use the cluster again.", false,
		func(spec *v1alpha1.TenantSpec) { spec.Suspended = false },
	},
}

func (v *visit) switchTenant() error {
	chosen, exists := switches[chi.URLParam(v.in, "switch")]
	if !exists {
		return errNoSuchPage
	}
	before, err := v.tenantToOperate()
	if err != nil {
		return err
	}
	return v.serveForm(&form{
		Title: chosen.verb + " " + before.Name, Submit: chosen.verb, Intro: chosen.intro, IsDanger: chosen.isDanger,
		Cancel: v.In("settings"), notice: "saved",
		plan: func() ([]change, error) {
			after := before.DeepCopy()
			chosen.set(&after.Spec)
			return []change{editing(tenantsAPI, before, after)}, nil
		},
	})
}

// deletingProjects also returns a line about each.
func (v *visit) deletingProjects() (changes []change, facts []string) {
	for _, project := range v.Org.Projects {
		if !project.Terminating {
			changes, facts = append(changes, deletingProject(project)), append(facts, "Namespace "+project.Name)
		}
	}
	if left := v.Org.ProjectCount - len(v.Org.Projects); left > 0 {
		facts = append(facts, fmt.Sprintf("%s will be left. Delete those with kubectl.", count(left, "more namespace")))
	}
	return changes, facts
}

// offboard deletes the Tenant first. That shuts its people out, so that they cannot create a namespace meanwhile.
func (v *visit) offboard() error {
	if v.Org.Standing != insights.Operator || !v.Org.May.DeleteTenant {
		return errNotOffered
	}
	changes, facts := v.deletingProjects()
	return v.serveForm(&form{
		Title: "Offboard " + v.Org.Name, Submit: "Delete tenant", IsDanger: true, Facts: facts, confirm: v.Org.Name,
		Intro: "This deletes the Tenant and its namespaces, with everything in them. It cannot be undone. " +
			"Afterwards, withdraw the credentials and the other tenants' shares that name it.",
		Cancel: v.In("settings"), next: func(*reply) string { return root + "tenants" }, notice: "deleted",
		plan: func() ([]change, error) {
			return slices.Insert(changes, 0, deleting(tenantsAPI, "Tenant", v.Org.Name, nil)), nil
		},
	})
}
