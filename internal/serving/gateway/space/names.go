package space

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var namespaceNames = &mapping{
	applies: hasOwnNamespaces,
	real:    realNamespace,
	guess: func(t *Translator, realName string) string {
		if existing := t.Snapshot().Namespace(realName); existing != nil {
			return existing.OwnName()
		}
		rest := strings.TrimPrefix(realName, t.current+"-")
		if _, afterHash, _ := strings.Cut(rest, "-"); afterHash != "" && realNamespace(t, afterHash) == realName {
			return afterHash
		}
		return rest
	},
}

func hasOwnNamespaces(t *Translator) bool {
	return t.OwnNamespaces && t.current != All && t.current != v1alpha1.SystemTenant
}

func isLabel(text string) bool { return len(validation.IsDNS1123Label(text)) == 0 }

// realNamespace gives a missing namespace the name that it gets when it is created. So a reference may come first.
func realNamespace(t *Translator, own string) string {
	snapshot := t.Snapshot()
	if existing := snapshot.NamespaceCalled(t.current, own); existing != nil {
		return existing.Name
	} else if !isLabel(own) || own == v1alpha1.Home(t.current) {
		return own // no other tenant's namespace can have this name
	}
	realName := t.current + "-" + own
	for attempt := range maxAttempts {
		if len(realName) <= validation.DNS1123LabelMaxLength && snapshot.Namespace(realName) == nil &&
			snapshot.PrefixOf(realName) == t.current {
			return realName
		}
		hash := sha256.Sum256(fmt.Append(nil, own, " ", attempt))
		realName = fmt.Sprintf("%s-%x-%s", t.current, hash[:3], own)
		realName = strings.TrimRight(realName[:min(len(realName), validation.DNS1123LabelMaxLength)], "-")
	}
	return t.current + "_" + own // the tenant is gone, so no valid name is its own
}

const maxAttempts = 8

// namespacePatterns are those of a RegoPolicy, which may start or end with "*".
var namespacePatterns = &mapping{
	applies: hasOwnNamespaces,
	real: func(t *Translator, own string) string {
		if strings.HasSuffix(own, "*") && !strings.HasPrefix(own, "*") {
			return t.current + "-" + own
		}
		return realNamespace(t, own)
	},
	guess: namespaceNames.guess,
}

func unqualified(t *Translator, realName string) string {
	if own, tenant := v1alpha1.Unqualify(realName); tenant == t.current {
		return own
	}
	return realName
}

func isOneTenant(t *Translator) bool { return t.Tenant != All }

func (t *Translator) mayOwn(resource schema.GroupResource) bool {
	tenant := t.Snapshot().Tenant(t.Tenant)
	return tenant != nil && tenant.CheckMayOwn(resource) == nil
}

// groupNames are API groups. The tenant's own wins over the cluster's as soon as it has a CRD.
var groupNames = &mapping{
	applies: isOneTenant, guess: unqualified,
	real: func(t *Translator, own string) string {
		if t.HasOwnGroup(own) {
			return v1alpha1.Qualify(own, t.current)
		}
		return own
	},
}

// HasOwnGroup reports whether the tenant has a CRD in the API group of that own name.
func (t *Translator) HasOwnGroup(group string) bool {
	if tenancy.IsBuiltIn(group) {
		return false
	}
	for resource := range t.Snapshot().OwnResources(t.current) {
		if own, _ := v1alpha1.Unqualify(resource.Group); own == group {
			return true
		}
	}
	return false
}

// crdNames are the names and the groups of CRDs. They mean the tenant's own even before it exists. Otherwise
// "kubectl apply" would find the cluster's CRD of that name, and try to change it.
var crdNames = &mapping{
	applies: func(t *Translator) bool { return t.mayOwn(crds) }, guess: unqualified,
	real: func(t *Translator, own string) string {
		if strings.HasSuffix("."+own, "."+v1alpha1.Group) {
			return own
		}
		return v1alpha1.Qualify(own, t.current)
	},
}

// volumeNames leave a provisioned volume its name, which is "pvc-" and a UID.
var volumeNames = &mapping{
	applies: func(t *Translator) bool { return t.mayOwn(volumes) }, guess: unqualified,
	real: func(t *Translator, own string) string {
		if strings.HasPrefix(own, "pvc-") && len(own) == len("pvc-")+36 || strings.HasSuffix(own, v1alpha1.OwnSuffix) {
			return own
		}
		return v1alpha1.Qualify(own, t.current)
	},
}

// roleNames are the ClusterRoles that bindings refer to. The tenant's own wins. In a space, a missing one is the
// tenant's too, because a binding may come before its role.
var roleNames = &mapping{
	applies: isOneTenant, guess: unqualified,
	real: func(t *Translator, own string) string {
		if strings.HasSuffix(own, v1alpha1.OwnSuffix) || isPublicRole(own) ||
			!t.hasOwnRole(own) && t.isClustersRole(own) {
			return own
		}
		return v1alpha1.Qualify(own, t.current)
	},
}

func isPublicRole(name string) bool { return slices.Contains(tenancy.PublicRoles(), name) }

func (t *Translator) isClustersRole(name string) bool {
	return !t.OwnNamespaces || t.Snapshot().Role("", name) != nil
}

func (t *Translator) hasOwnRole(name string) bool {
	return name == t.newRole || t.Snapshot().Role(v1alpha1.Home(t.current), name) != nil
}
