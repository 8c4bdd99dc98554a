package admission

import (
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// validity refuses a broken object of our kinds, and a broken owner list.
func validity(r *request) error {
	if r.deletes() {
		return nil
	}
	switch r.resource {
	case tenants:
		return validTenant(r)
	case identityProviders:
		return validProvider(r)
	case accessPolicies:
		return validAccessPolicy(r)
	case roleTemplates:
		return validTemplate(r)
	case namespaces:
		return validOwnerList(r)
	case pods:
		// No other guard may read a resize, and the leader adds up every pod's quantities.
		if r.SubResource == "resize" {
			_, err := r.readWorkload()
			return err
		}
	}
	return nil
}

func validTenant(r *request) error {
	c, err := decodeOurs[v1alpha1.Tenant, v1alpha1.TenantSpec](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	if errs := c.new.Validate(); len(errs) > 0 {
		return invalid(errs)
	}
	r.warnOfIgnored(&c.new)
	before, _ := json.Marshal(c.old.Spec.Owners) // they have only strings
	after, _ := json.Marshal(c.new.Spec.Owners)
	if err := r.ownersFit(len(before), len(after)); err != nil {
		return err
	}
	if r.updates() && c.new.Spec.Creator != nil &&
		!equality.Semantic.DeepEqual(c.old.Spec.Creator, c.new.Spec.Creator) {
		return refuse("spec.creator cannot be added or changed: every binding in the tenant would name other people")
	}
	// Only a system caller gets to set identities, or to learn who else has them.
	if !r.view.Caller.IsSystem() || equality.Semantic.DeepEqual(c.old.Spec.Identities, c.new.Spec.Identities) {
		return nil
	}
	if i, rival := r.view.Contested(c.new.Name, c.new.Spec.Identities); rival != nil {
		return refuse("spec.identities[%d]: tenant %q already lists this identity: remove it there first", i,
			rival.Name)
	}
	return nil
}

func validProvider(r *request) error {
	if !r.view.Caller.IsSystem() {
		return refuse("only the cluster's operator can write IdentityProviders")
	}
	c, err := decodeOurs[v1alpha1.IdentityProvider, v1alpha1.IdentityProviderSpec](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	if errs := c.new.ValidateInCluster(); len(errs) > 0 {
		return invalid(errs)
	}
	if err := builtin.Clash(&c.new, r.view.Providers()); err != nil {
		return refuse("%v", err)
	}
	return nil
}

func validAccessPolicy(r *request) error {
	c, err := decodeOurs[v1alpha1.AccessPolicy, v1alpha1.AccessPolicySpec](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	if err := r.inHome("an AccessPolicy"); err != nil {
		return err
	}
	c.new.Namespace = r.namespace
	if errs := c.new.Validate(); len(errs) > 0 {
		return invalid(errs)
	}
	if expiry, _ := c.new.Spec.Expiry(); expiry != nil && expiry.Before(time.Now()) {
		r.warnings = append(r.warnings, "spec.expires has passed, so this policy grants nothing")
	}
	return nil
}

func validTemplate(r *request) error {
	c, err := decodeOurs[v1alpha1.RoleTemplate, v1alpha1.RoleTemplateSpec](r)
	if err != nil || r.updates() && equality.Semantic.DeepEqual(c.old.Spec, c.new.Spec) {
		return err
	}
	if err := r.inHome("a RoleTemplate"); err != nil {
		return err
	}
	c.new.Namespace = r.namespace
	if errs := c.new.Validate(); len(errs) > 0 {
		return invalid(errs)
	}
	if r.creates() && r.namespace != v1alpha1.SystemHome &&
		r.view.CountTemplates(r.namespace) >= v1alpha1.MaxRoleTemplates {
		return refuse("a tenant can have %d RoleTemplates: delete one", v1alpha1.MaxRoleTemplates)
	}
	return nil
}

func (r *request) inHome(what string) error {
	if r.namespace == v1alpha1.SystemHome || r.place.Namespace != nil && r.place.Namespace.IsHome() {
		return nil
	}
	return refuse("%s belongs in a home, such as %q", what, v1alpha1.Home(r.view.Caller.Tenant.Name))
}

func validOwnerList(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	list, listed := c.new.Annotations[v1alpha1.OwnersAnnotation]
	if !listed || list == c.old.Annotations[v1alpha1.OwnersAnnotation] {
		return nil
	}
	if _, err := v1alpha1.ParseOwners(list); err != nil {
		return refuse("annotation %s: %v", v1alpha1.OwnersAnnotation, err)
	}
	return r.ownersFit(len(c.old.Annotations[v1alpha1.OwnersAnnotation]), len(list))
}

// Each RoleTemplate copies an owner list into every namespace.
const maxOwnerBytes = 8 << 10

func (r *request) ownersFit(before, after int) error {
	if after > max(before, maxOwnerBytes) && !r.view.Caller.IsSystem() {
		return refuse("a list of owners can take %d KiB: name a group instead of its members", maxOwnerBytes>>10)
	}
	return nil
}

func (r *request) warnOfIgnored(object metav1.Object) {
	if r.options.Ignored != nil {
		r.warnings = append(r.warnings, r.options.Ignored(object)...)
	}
}

func (r *request) notInFiles(object metav1.Object) error {
	if r.creates() && r.options.InFiles != nil && r.options.InFiles(object) {
		return refuse(
			"a file in tenantgate's policy directory already defines %s %q: change it there, or remove it there first",
			r.Kind.Kind, object.GetName())
	}
	return nil
}

// decodeOurs is strict about the spec only: a newer API server may add to metadata.
func decodeOurs[Object, Spec any](r *request) (*change[Object], error) {
	c, err := decode[Object](r)
	if err != nil {
		return nil, err
	}
	if object, ok := any(&c.new).(metav1.Object); ok {
		if err := r.notInFiles(object); err != nil {
			return nil, err
		}
	}
	var outer struct {
		Spec jsontext.Value `json:"spec"`
	}
	if json.Unmarshal(r.Object.Raw, &outer) == nil && outer.Spec != nil {
		if err := json.Unmarshal(outer.Spec, new(Spec), json.RejectUnknownMembers(true)); err != nil {
			return nil, refuse("spec.%s", jsonfault.Of(err))
		}
	}
	return c, nil
}

func invalid(errs field.ErrorList) error { return refuse("%v", errs.ToAggregate()) }
