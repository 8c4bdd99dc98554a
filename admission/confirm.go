package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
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
		return refusal.TenantLabelInvalid.With(name, to, err.Error())
	}

	if r.updates() && !r.mayMove(name) {
		return refusal.MoveNeedsClusterGrant.With()
	}

	if labelled && r.view.Tenant(to) == nil {
		r.warnings = append(r.warnings,
			fmt.Sprintf("Tenant %q does not exist, so nothing can be written in this namespace until it does", to))
	}

	newTenant := cmp.Or(to, v1alpha1.SystemTenant)
	switch holder := r.expectedTenant(name); {
	case wasLabelled && name == v1alpha1.HomePrefix+from && r.view.Tenant(from) != nil:
		return refusal.HomeMoved.With(name, from)
	case labelled && r.updates() && keepsForeignOwners(c, to):
		return refusal.MoveKeepsForeignOwners.With(name, to)
	case wasLabelled:
		return unlessConfirmed(c.new.Annotations, newTenant, refusal.ConfirmMove.With(name, from, newTenant))
	case r.updates() && c.new.Annotations[v1alpha1.ConfirmAnnotation] != "":
		return unlessConfirmed(c.new.Annotations, newTenant, refusal.ConfirmStale.With(newTenant))
	case r.creates() && holder != "" && holder != to && !wouldHoldPrefix(to, holder, name):
		return unlessConfirmed(c.new.Annotations, newTenant, refusal.ConfirmPrefix.With(name, holder, newTenant))
	}
	return nil
}

// wouldHoldPrefix reports whether a tenant that is yet to be created has a longer prefix of a namespace's name than
// the tenant that holds the name now.
func wouldHoldPrefix(tenant, holder, namespace string) bool {
	return strings.HasPrefix(tenant, holder+"-") && strings.HasPrefix(namespace+"-", tenant+"-")
}

// mayMove requires a cluster-wide grant. Otherwise the admin of one system namespace, which may once have been a
// tenant's, could move it into any tenant and become a member there.
func (r *request) mayMove(namespace string) bool {
	return slices.ContainsFunc([]string{"update", "patch"}, func(verb string) bool {
		return r.isGranted(tenancy.Place{}, authorizer.AttributesRecord{
			ResourceRequest: true, Verb: verb, Resource: namespaces.Resource, Name: namespace,
		})
	}) || r.isMaster()
}

// keepsForeignOwners reports whether a move keeps owners from another tenant. The old tenant could have added them to
// keep its access.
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
		return nil // the API server refuses a duplicate, and the system and default tenants always exist
	}
	if risk := r.view.NameNeedsConfirming(name); risk != nil {
		return unlessConfirmed(c.new.Annotations, name, refusal.ConfirmTenantName.With(risk.Error(), name))
	}
	if effect := r.view.NameInUse(name); effect != nil {
		r.warnings = append(r.warnings, effect.Error())
	}
	return nil
}

// unlessConfirmed returns the refusal unless the object's confirm annotation names the tenant.
func unlessConfirmed(annotations map[string]string, tenant string, refused *refusal.Refusal) error {
	if annotations[v1alpha1.ConfirmAnnotation] == tenant {
		return nil
	}
	return refused
}
