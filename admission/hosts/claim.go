package hosts

import (
	"context"
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Claim asks for the hosts that one write adds to an object.
type Claim struct {
	// Tenant owns the object's namespace.
	Tenant string
	// Hosts are in the form that Of returns.
	Hosts []string

	Resource  schema.GroupResource
	Namespace string
	Name      string
	UID       types.UID
	// Base is the resourceVersion that an update starts from. It is 0 for a creation.
	Base uint64
}

// Keeper knows which tenant uses each host.
type Keeper interface {
	// Claim gives all of the claim's hosts to its tenant, or none. Of two tenants that claim overlapping hosts at the
	// same time, at most one succeeds. A dry run gets the same answer, and claims nothing.
	//
	// It returns a *Taken, an error that wraps ErrBusy, or another error if it could not decide.
	Claim(ctx context.Context, claim Claim, dryRun bool) error
}

// ErrBusy means that the same claim can be decided a moment later.
var ErrBusy = errors.New("the hosts in use cannot be checked right now")

// Taken is the error for a host that overlaps one that is used outside the tenant.
type Taken struct {
	// Host is one of the claim's own hosts. The error tells nothing of the other host or of its user.
	Host string
}

func (t *Taken) Error() string { return fmt.Sprintf("the host %q is taken", t.Host) }
