package capsule

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// deleterRole and admin are the roles that Capsule gives to an owner by default.
const deleterRole = "capsule-namespace-deleter"

// ownerEntry is a person with all the roles that the Tenant and its TenantOwners give to it.
type ownerEntry struct {
	owner
	path *field.Path
}

func (c *conversion) owners() {
	var entries []ownerEntry
	for _, entry := range append(c.listedOwners(), c.selectedOwners()...) {
		if entry.ClusterRoles == nil {
			entry.ClusterRoles = []string{"admin", deleterRole}
		}
		if i := slices.IndexFunc(entries, func(e ownerEntry) bool { return e.person == entry.person }); i >= 0 {
			entries[i].ClusterRoles = appendNew(slices.Clone(entries[i].ClusterRoles), entry.ClusterRoles...)
		} else {
			entries = append(entries, entry)
		}
	}
	for _, entry := range entries {
		c.addOwner(entry)
	}
	for i, observed := range c.status.Owners {
		if !slices.ContainsFunc(entries, func(e ownerEntry) bool { return e.person == observed }) {
			c.report(Stricter, field.NewPath("status", "owners").Index(i),
				"%s %q is no longer an owner: neither the spec nor a TenantOwner in the input names it",
				observed.Kind, observed.Name)
		}
	}
	for i, promoted := range c.status.Promotions {
		c.report(Stricter, field.NewPath("status", "promotions").Index(i),
			"%q loses its roles; bind it in the tenant's home", promoted.Name)
	}
	if isFalse(c.Spec.Permissions.AllowOwnerPromotion) {
		c.report(Looser, specPath.Child("permissions", "allowOwnerPromotion"), "an owner can always add owners")
	}
}

func (c *conversion) listedOwners() (entries []ownerEntry) {
	for i, listed := range c.Spec.Owners {
		path := specPath.Child("owners").Index(i)
		if isSet(listed.ProxySettings) {
			c.report(Stricter, path.Child("proxySettings"), "a tenant can read the storage, ingress, priority and "+
				"runtime classes, but cannot change them, or see nodes and volumes")
		}
		entries = append(entries, ownerEntry{listed, path})
	}
	return entries
}

func (c *conversion) selectedOwners() (entries []ownerEntry) {
	take := func(selector labels.Selector, path *field.Path) (found bool) {
		for _, o := range c.input.owners {
			if selector.Matches(labels.Set(o.Labels)) {
				o.used, found = true, true
				selected := owner{person: o.Spec.person, ClusterRoles: o.Spec.ClusterRoles}
				entries = append(entries, ownerEntry{selected, path})
			}
		}
		return found
	}
	take(labels.SelectorFromSet(labels.Set{newTenantLabel: c.Name}), field.NewPath("metadata", "name"))
	for i, written := range c.Spec.Permissions.MatchOwners {
		path := specPath.Child("permissions", "matchOwners").Index(i)
		if selector, err := metav1.LabelSelectorAsSelector(written); err != nil {
			c.fail(path, "%v", err)
		} else if take(selector, path) {
			c.report(Stricter, path, "replaced by the TenantOwners that it selects now; later ones are not added")
		} else {
			c.report(Stricter, path, "it selects no TenantOwner in the input")
		}
	}
	return entries
}

// addOwner makes an owner only of somebody who had at least Capsule's default roles, because an owner has every right.
func (c *conversion) addOwner(entry ownerEntry) {
	written, roles := rbacv1.Subject{Kind: entry.Kind, Name: entry.Name}, entry.ClusterRoles
	if entry.Kind == rbacv1.ServiceAccountKind {
		written.Kind = rbacv1.UserKind // Capsule writes an owner's service account as a user's name
		if !isAccountName(entry.Name) {
			c.fail(entry.path.Child("name"), "must be system:serviceaccount:<namespace>:<name>")
			return
		}
	}
	subject, ok := c.subject(entry.path, written)
	if !ok {
		return
	}
	if slices.Contains(roles, "cluster-admin") ||
		slices.Contains(roles, "admin") && slices.Contains(roles, deleterRole) {
		c.tenant.Spec.Owners = appendNew(c.tenant.Spec.Owners, subject)
		if len(entry.Labels)+len(entry.Annotations) > 0 {
			c.report(Dropped, entry.path, "an owner has no RoleBinding that could carry labels and annotations")
		}
		return
	}
	c.report(Stricter, entry.path.Child("clusterRoles"),
		"%s %q is bound to %q instead of being an owner, so it cannot create namespaces", entry.Kind, entry.Name, roles)
	for _, role := range roles {
		c.bind(entry.path, role, entry.keys, []v1alpha1.Subject{subject})
	}
}
