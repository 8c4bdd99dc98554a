package hostclaims

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/hosts"
)

// storage holds the one record that all replicas share.
type storage interface {
	// read is a consistent read. A record that does not exist is empty. A record that cannot be decoded is returned
	// empty too, with its version and errCorrupt.
	read(ctx context.Context) (*record, error)
	// compareAndSwap returns kube.ErrConflict if the stored record has changed since rec was read.
	compareAndSwap(ctx context.Context, rec *record) error
}

// record holds the claims that an index may not show yet.
type record struct {
	Claims []claim `json:"claims,omitempty"`
	// Seen has, for each resource, the version that an index must reach before it is used with this record.
	Seen map[string]uint64 `json:"seen,omitempty"`

	// version is empty if the record is not stored yet.
	version string
}

// claim is a hosts.Claim whose write was admitted, and may or may not be stored.
type claim struct {
	ID        string    `json:"id"`
	Tenant    string    `json:"tenant"`
	Hosts     []string  `json:"hosts"`
	Resource  string    `json:"resource"`
	Namespace string    `json:"namespace"`
	Name      string    `json:"name"`
	UID       types.UID `json:"uid,omitempty"`
	Base      uint64    `json:"base,omitempty"`
}

func newClaim(c hosts.Claim) claim {
	return claim{
		ID: rand.Text()[:12], Tenant: c.Tenant, Hosts: c.Hosts,
		Resource: c.Resource.String(), Namespace: c.Namespace, Name: c.Name, UID: c.UID, Base: c.Base,
	}
}

func decodeRecord(content, version string) (*record, error) {
	rec := &record{version: version}
	incomplete := func(c claim) bool { return c.ID == "" || c.Tenant == "" || c.Resource == "" }
	if json.Unmarshal([]byte(content), rec) != nil || slices.ContainsFunc(rec.Claims, incomplete) {
		return &record{version: version}, errCorrupt
	}
	return rec, nil
}

func encode[T *record | claim](value T) string {
	encoded, _ := json.Marshal(value) // cannot fail: it has only strings and numbers
	return string(encoded)
}

func (r *record) raise(resource string, version uint64) {
	if version <= r.Seen[resource] {
		return
	}
	if r.Seen == nil {
		r.Seen = map[string]uint64{}
	}
	r.Seen[resource] = version
}
