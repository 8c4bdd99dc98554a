package hostclaims

import (
	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// maxPendingHosts keeps one tenant from filling the record.
	maxPendingHosts = 200
	// maxRecordSize is below the 1 MiB that a ConfigMap can hold.
	maxRecordSize = 900 << 10
)

// check returns nil if the claim can be granted.
func check(c claim, inUse uses[*object], pending *pending, snapshot *tenancy.Snapshot) error {
	for _, host := range c.Hosts {
		if pending.blocks(c.Tenant, host) || isUsedByOther(c, host, inUse, snapshot) {
			return &hosts.Taken{Host: host}
		}
	}
	switch {
	case pending.perTenant[c.Tenant]+len(c.Hosts) > maxPendingHosts:
		return errTenantFull
	case pending.size+len(encode(c)) > maxRecordSize:
		return errRecordFull
	}
	return nil
}

// isUsedByOther reports whether a stored object keeps the claim's tenant from using the host.
func isUsedByOther(c claim, host string, inUse uses[*object], snapshot *tenancy.Snapshot) bool {
	isOwn := func(o *object) bool {
		// The claim's own namespace may be too new for the snapshot.
		namespace := snapshot.Namespace(o.namespace)
		return o.namespace == c.Namespace || namespace != nil && namespace.Space == c.Tenant
	}
	// Tenants can share a host from a time when nothing checked it. It then belongs to the one with the oldest object.
	var oldest *object
	for _, o := range inUse.covering(host) {
		if isOwn(o) && (oldest == nil || o.isOlderThan(oldest)) {
			oldest = o
		}
	}
	for used, o := range inUse.overlapping(host) {
		if namespace := snapshot.Namespace(o.namespace); namespace != nil && namespace.IsSystem() {
			// The system's wildcards and listeners exist to serve tenants' hosts.
			if !isWildcard(used) && !o.hasListeners() {
				return true
			}
		} else if !isOwn(o) && (oldest == nil || !oldest.isOlderThan(o)) {
			return true
		}
	}
	return false
}

// pending sums up the claims of a record.
type pending struct {
	tenants   uses[string]
	perTenant map[string]int
	// size is at least that of the encoded record.
	size int
}

func newPending(rec *record) *pending {
	p := &pending{
		tenants: newUses[string](), perTenant: map[string]int{},
		size: len(encode(&record{Seen: rec.Seen})) + len(`"claims":[],`),
	}
	for _, c := range rec.Claims {
		p.add(c)
	}
	return p
}

func (p *pending) add(c claim) {
	for _, host := range c.Hosts {
		p.tenants = p.tenants.with(host, c.Tenant, c.Tenant)
	}
	p.perTenant[c.Tenant] += len(c.Hosts)
	p.size += len(encode(c)) + len(",")
}

func (p *pending) blocks(tenant, host string) bool {
	for _, claimant := range p.tenants.overlapping(host) {
		if claimant != tenant {
			return true
		}
	}
	return false
}
