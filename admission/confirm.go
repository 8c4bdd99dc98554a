package admission

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// confirm keeps an operator, or a tool with an operator's rights, from handing
// namespaces to another tenant by accident.
func confirm(r *request) error {
	if !r.view.Caller.IsSystem() {
		return nil
	}
	switch {
	case r.resource == namespaces:
		return confirmNamespace(r)
	case r.resource == tenants && r.creates():
		return confirmTenant(r)
	}
	return nil
}

func confirmNamespace(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	name := c.new.Name
	from, wasLabelled := c.old.Labels[v1alpha1.TenantKey]
	to, labelled := c.new.Labels[v1alpha1.TenantKey]
	if r.updates() && from == to && wasLabelled == labelled {
		return nil
	}
	if err := r.view.CheckLabel(name, to); labelled && err != nil {
		return refuse("namespace %q cannot have the label %s=%q: %v", name, v1alpha1.TenantKey, to, err)
	}

	if r.updates() && !r.mayMove(name) {
		return refuse("changing the label %s needs a ClusterRoleBinding that lets you update namespaces: "+
			"a grant inside the namespace is not enough", v1alpha1.TenantKey)
	}

	var risk string
	switch holder := r.expectedTenant(name); {
	case wasLabelled && name == v1alpha1.HomePrefix+from && r.view.Tenant(from) != nil:
		return refuse("namespace %q is the home of tenant %q: delete the Tenant instead", name, from)
	case labelled && r.updates() && keepsForeignOwners(c, to):
		return refuse(
			"namespace %q would keep owners from outside tenant %q: remove the annotation %s in the same change", name,
			to, v1alpha1.OwnersAnnotation)
	case wasLabelled:
		risk = fmt.Sprintf("this takes namespace %q, and all that is in it, from tenant %q; "+
			"its service accounts, their tokens and its bindings go with it", name, from)
	case r.updates() && c.new.Annotations[v1alpha1.ConfirmAnnotation] != "":
		risk = "the namespace still has the confirmation of an earlier move, which would confirm the next"
	case r.creates() && holder != "" && holder != to:
		risk = fmt.Sprintf("the name %q is one of tenant %q, but the label %s=%[2]s is missing", name, holder,
			v1alpha1.TenantKey)
	default:
		return nil
	}
	return confirmed(c.new.Annotations, cmp.Or(to, v1alpha1.SystemTenant), risk)
}

// mayMove keeps the admin of one system namespace, which may have been a
// tenant's, from labelling its way into any tenant.
func (r *request) mayMove(namespace string) bool {
	return slices.ContainsFunc([]string{"update", "patch"}, func(verb string) bool {
		_, ok := r.view.Granted(r.view.Caller, tenancy.Place{}, authorizer.AttributesRecord{
			ResourceRequest: true, Verb: verb, Resource: namespaces.Resource, Name: namespace,
		})
		return ok
	}) || r.isMaster()
}

// keepsForeignOwners finds the back door that a tenant could leave in a namespace before it is moved.
func keepsForeignOwners(c *change[corev1.Namespace], tenantToBe string) bool {
	list := c.new.Annotations[v1alpha1.OwnersAnnotation]
	owners, _ := v1alpha1.ParseOwners(list) // a broken list names nobody
	return list == c.old.Annotations[v1alpha1.OwnersAnnotation] &&
		slices.ContainsFunc(owners, func(owner v1alpha1.Subject) bool {
			return owner.Tenant != "" && owner.Tenant != tenantToBe
		})
}

// expectedTenant returns the tenant that a namespace's name suggests, if any.
func (r *request) expectedTenant(namespace string) string {
	if home := r.view.Tenant(tenancy.Author(namespace)); home != nil && !home.IsSystem() {
		return home.Name
	}
	return r.view.PrefixOf(namespace)
}

func confirmTenant(r *request) error {
	c, err := decode[v1alpha1.Tenant](r)
	if err != nil {
		return err
	}
	name := c.new.Name
	if r.view.Tenant(name) != nil {
		return nil // it always exists, or the API server will say that it does
	}
	if risk := r.view.NameInUse(name); risk != nil {
		return confirmed(c.new.Annotations, name, risk.Error())
	}
	return nil
}

func confirmed(annotations map[string]string, tenantToBe, risk string) error {
	if annotations[v1alpha1.ConfirmAnnotation] == tenantToBe {
		return nil
	}
	return refuse("%s; if that is meant, add the annotation %s=%s", risk, v1alpha1.ConfirmAnnotation, tenantToBe)
}
