// Package ledger stores each tenant's quota ledger. Every replica adds a reservation to the ledger before it admits a
// write. The leader settles the ledger: it counts the objects that exist, and drops the reservations that are no longer
// needed. Package quota does the arithmetic.
package ledger

import (
	"context"
	"fmt"

	"github.com/tenantgate/tenantgate/admission/quota"
)

// errCorrupt is returned together with the stored version, so that the leader can overwrite the ledger.
var errCorrupt = fmt.Errorf("%w: its ledger is corrupt, and is being rebuilt", quota.ErrUnsettled)

// stored is a ledger at one version. A ledger that does not exist yet is empty and has no version.
type stored struct {
	*quota.Ledger
	version string
}

type storage interface {
	read(ctx context.Context, tenant string) (stored, error)
	// compareAndSwap stores the ledger and returns its new version. It returns kube.ErrConflict if the ledger changed
	// after it was read.
	compareAndSwap(ctx context.Context, tenant string, ledger stored) (version string, err error)
	remove(ctx context.Context, tenant string) error
}
