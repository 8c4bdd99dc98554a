package space

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// A tenant's ClusterRoles and ClusterRoleBindings are the Roles and RoleBindings of its home, which already hold in all
// of its namespaces.

// storedInHome returns the resource of the home that a request for a cluster-scoped one means, or "".
func (t *Translator) storedInHome(resource schema.GroupResource, name string) string {
	isPublic := resource == clusterRoles && isPublicRole(name)
	if resource != clusterRoles && resource != clusterRoleBindings || isPublic || t.Tenant == All {
		return ""
	}
	return strings.TrimPrefix(resource.Resource, "cluster")
}

var clusterKind text = func(d direction, kind string) string {
	if d.way == outward && strings.HasPrefix(kind, "Role") {
		return "Cluster" + kind
	} else if d.way == inward && strings.HasPrefix(kind, "ClusterRole") {
		return strings.TrimPrefix(kind, "Cluster")
	}
	return kind
}

// noNamespace leaves it to the URL to name the home.
var noNamespace = &edit{
	needs: []string{"namespace"},
	apply: func(_ direction, meta *object) error {
		meta.remove("namespace")
		return nil
	},
}

var plainClusterRole = &edit{
	needs: []string{"aggregationRule"}, when: isInward,
	apply: func(_ direction, clusterRole *object) error {
		if clusterRole.members["aggregationRule"].Kind() == '{' {
			return errors.New("a tenant's ClusterRole cannot have an aggregationRule: list its rules")
		} else if name := clusterRole.child("metadata").text("name"); isPublicRole(name) {
			return fmt.Errorf("the ClusterRole %q is the cluster's: choose another name", name)
		}
		return nil
	},
}

// The garbage collector would look for a real ClusterRole, find none, and delete the dependent.
var noClusterRoleAsOwner = &edit{
	when: isInward,
	apply: func(_ direction, owner *object) error {
		if strings.HasPrefix(owner.text("apiVersion"), rbacv1.GroupName+"/") &&
			strings.HasPrefix(owner.text("kind"), "ClusterRole") {
			return errors.New("a tenant's ClusterRole or ClusterRoleBinding cannot own other objects: " +
				"remove that entry of metadata.ownerReferences")
		}
		return nil
	},
}

// ruleNames translates the names in a rule that is only about namespaces.
var ruleNames = &edit{
	needs: []string{"resourceNames"},
	apply: func(d direction, rule *object) error {
		if !slices.Equal(rule.texts("resources"), []string{namespaces.Resource}) {
			return nil
		}
		return rule.translateEach(d, "resourceNames", namespace)
	},
}

// pathsGroup has no resources.
const pathsGroup = "paths." + v1alpha1.Group

// rulePaths stores a rule for URLs in a form that a Role can have. Charts bring such rules, which grant nothing.
var rulePaths = &edit{
	needs: []string{"nonResourceURLs"},
	apply: func(d direction, rule *object) error {
		switch {
		case d.way == inward && len(rule.texts("nonResourceURLs")) > 0 && rule.texts("resources") == nil:
			rule.put("resources", rule.members["nonResourceURLs"])
			rule.setTexts("apiGroups", []string{pathsGroup})
			rule.remove("nonResourceURLs")
		case d.way == outward && slices.Equal(rule.texts("apiGroups"), []string{pathsGroup}) && rule.has("resources"):
			rule.put("nonResourceURLs", rule.members["resources"])
			rule.remove("apiGroups")
			rule.remove("resources")
		}
		return nil
	},
}

// roleReference points a binding at the tenant's own ClusterRole. In the home, that is a plain Role. Elsewhere it is a
// qualified name, which tenancy.Snapshot.OwnRole resolves.
var roleReference = &edit{
	needs: []string{"kind", "name"}, when: func(d direction) bool { return isOneTenant(d.Translator) },
	apply: func(d direction, ref *object) error {
		kind, name := ref.text("kind"), ref.text("name")
		if d.way == inward && kind == "ClusterRole" {
			if err := d.lookForNewRole(name); err != nil {
				return err
			}
		}
		kind, name = translateRole(d, kind, name)
		ref.setText("kind", kind)
		ref.setText("name", name)
		return nil
	},
}

func translateRole(d direction, kind, name string) (string, string) {
	inHome := d.target.own == clusterRoleBindings
	if inHome && d.way == outward && kind == "Role" {
		kind, name = "ClusterRole", v1alpha1.Qualify(name, d.Tenant)
	}
	if kind != "ClusterRole" {
		return kind, name
	}
	name = role(d, name)
	if bare, tenant := v1alpha1.Unqualify(name); inHome && d.way == inward && tenant == d.Tenant {
		return "Role", bare
	}
	return kind, name
}

// lookForNewRole keeps a binding from the cluster's role if the tenant has just created one of the same name, as a
// chart does that the operator has installed too.
func (t *Translator) lookForNewRole(name string) error {
	if t.hasOwnRole(name) || !t.isClustersRole(name) || isPublicRole(name) {
		return nil
	}
	exists, err := t.HasRole(name)
	if exists {
		t.newRole = name
	}
	return err
}

// roleCell translates a cell such as "ClusterRole/view".
func roleCell(d direction, cell string) string {
	kind, name, _ := strings.Cut(cell, "/")
	kind, name = translateRole(d, kind, name)
	return kind + "/" + name
}
