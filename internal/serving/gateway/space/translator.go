// Package space translates between a tenant's own names and the real ones, in URLs and in JSON.
//
// names.go says what each kind of name means. table.go says where names are. The rest applies that table to objects,
// patches, selectors and errors. Nothing here decides access: the webhooks judge the translated request.
package space

import (
	"strings"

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
