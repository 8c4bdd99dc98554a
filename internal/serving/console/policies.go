package console

import "github.com/tenantgate/tenantgate/api/v1alpha1"

// policiesData has nil for a kind that the user may not list.
type policiesData struct {
	Rego      *listing[v1alpha1.RegoPolicy]
	Templates *listing[v1alpha1.RoleTemplate]
}

func (v *visit) policies() (err error) {
	var data policiesData
	may, home := v.Org.May, v.homeNamespace()
	if !may.ListPolicies && !may.ListTemplates {
		return errNotOffered
	}
	if may.ListPolicies {
		data.Rego, err = list[v1alpha1.RegoPolicy](v, inNamespace(ourAPI, home, "regopolicies"))
	}
	if may.ListTemplates && err == nil {
		data.Templates, err = list[v1alpha1.RoleTemplate](v, inNamespace(ourAPI, home, "roletemplates"))
	}
	if err != nil {
		return err
	}
	return render(v, "policies", "Policies", data)
}
