// Package space translates between a tenant's own names and the real ones, in URLs and in JSON.
//
// names.go says what each kind of name means. table.go says where names are. The rest applies that table to objects,
// patches, selectors and errors. Nothing here decides access: the webhooks judge the translated request.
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

const (
	// All stands for every tenant. Each object is then shown under the namespace names of its own tenant.
	All = "all"
	// RealSuffix marks a name as the cluster's, as in kube-system.real. It is the only way out of a space.
	RealSuffix = ".real"

	maxRemembered = 1000
)

// Options describe the view that a request is made in.
type Options struct {
	// Tenant is a real name, or All. CalledAs is the name by which the client has addressed it.
	Tenant, CalledAs string
	// OwnNamespaces is false for the root view, where pods see the real names.
	OwnNamespaces bool
	// MarksTenant adds metadata.tenant to replies.
	MarksTenant bool
	// Snapshot returns the latest state. A watch outlives any one snapshot.
	Snapshot func() *tenancy.Snapshot
	// HasRole asks the API server whether the tenant's home has a Role.
	HasRole func(name string) (bool, error)
}

// Translator serves one request. It is not safe for concurrent use.
type Translator struct {
	Options
	// current is the tenant whose names apply. It differs from Tenant only for All.
	current string
	// used has the own name for each real one that the request has used. The reply must use the same, even if the
	// snapshot does not have that object yet, or no longer.
	used map[name]string
	// last saves most of the look-ups for a list, whose objects come in the order of their namespaces.
	last struct {
		name
		own string
		in  *tenancy.Snapshot
	}
	// newRole is a Role of the home that the snapshot lacks.
	newRole string
	target  target
}

// New does no I/O.
func New(options Options) *Translator { return &Translator{Options: options, current: options.Tenant} }

type name struct {
	of   *mapping
	text string
}

// A mapping translates one kind of name.
type mapping struct {
	applies func(*Translator) bool
	real    func(t *Translator, own string) string
	// guess proposes the own name. It is used only if real leads back, so every stored name survives a round trip.
	guess func(t *Translator, realName string) string
}

func (t *Translator) toReal(m *mapping, own string) string {
	if !m.applies(t) {
		return own
	}
	realName := t.resolve(m, own)
	t.remember(m, realName, own)
	return realName
}

func (t *Translator) resolve(m *mapping, own string) string {
	if realName, isReal := strings.CutSuffix(own, RealSuffix); isReal && realName != "" {
		return realName
	} else if own == "" {
		return ""
	}
	return m.real(t, own)
}

func (t *Translator) remember(m *mapping, realName, own string) {
	if t.used == nil {
		t.used = map[name]string{}
	}
	if realName != own && len(t.used) < maxRemembered {
		t.used[name{m, realName}] = own
	}
}

func (t *Translator) toOwn(m *mapping, realName string) string {
	key, snapshot := name{m, realName}, t.Snapshot()
	if own, isUsed := t.used[key]; isUsed {
		return own
	} else if t.last.name == key && t.last.in == snapshot {
		return t.last.own
	} else if !m.applies(t) {
		return realName
	}
	own := m.guess(t, realName)
	for _, fallback := range [...]string{"", RealSuffix} {
		if t.resolve(m, own) == realName {
			break
		}
		own = realName + fallback
	}
	t.last.name, t.last.own, t.last.in = key, own, snapshot
	return own
}

// RealNamespace never returns a namespace outside the tenant, unless the name ends in RealSuffix.
func (t *Translator) RealNamespace(own string) string { return t.toReal(namespaceNames, own) }

// OwnNamespace reverses RealNamespace.
func (t *Translator) OwnNamespace(realName string) string { return t.toOwn(namespaceNames, realName) }

// RealAccount translates the user name or the group of a service account. It returns any other name as it is.
func (t *Translator) RealAccount(own string) string { return account(t.going(inward), own) }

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
