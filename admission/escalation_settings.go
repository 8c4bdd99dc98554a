package admission

import (
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The controller writes spec.objects and copies spec.secrets with its own rights. A system caller who may only edit
// classes or Tenants must not use that to bind itself to a role, or to read a Secret of tenantgate's.

func classEscalation(r *request) error {
	c, err := decode[v1alpha1.TenantClass](r)
	if err != nil {
		return err
	}
	return r.mayChange(c.new.Name, copiedField(&c.old.Spec, &c.new.Spec))
}

func tenantEscalation(r *request) error {
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil {
		return err
	}
	changed := copiedField(new(c.old.Spec.Settings()), new(c.new.Spec.Settings()))
	if r.updates() && c.new.Spec.MembersFrom != "" && c.new.Spec.MembersFrom != c.old.Spec.MembersFrom {
		changed = "spec.membersFrom" // every owner and binding would name other people
	}
	if err := r.mayChange(c.new.Name, changed); err != nil {
		return err
	}
	return tenantOwnerEscalation(r, c)
}

// copiedField returns the field that would make the controller copy something new, or "".
func copiedField(before, after *v1alpha1.Settings) string {
	switch {
	case len(added(before.Secrets, after.Secrets)) > 0:
		return "spec.secrets"
	case len(after.Objects) > 0 && !equality.Semantic.DeepEqual(before.Objects, after.Objects):
		return "spec.objects"
	}
	return ""
}

func (r *request) mayChange(name, field string) error {
	if field == "" {
		return nil
	}
	author := r.lastingAuthorIn(tenancy.Place{})
	if author.holds(everything) || author.holds(rbac.Right{
		Verb: "escalate", APIGroup: r.resource.Group, Resource: r.resource.Resource, Name: name, Named: true,
	}) {
		return nil
	}
	return refusal.SettingsEscalation.With(field)
}
