package tenancy

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// ErrNotLoaded means that there is no snapshot, or that it is too old to trust.
var ErrNotLoaded = errors.New("tenantgate's state is not loaded")

// Source gives reviews their state, and does their I/O. StaticSource is one that needs no cluster.
//
// Other programs implement it, so it never gains a method. A new ability is a separate, optional interface.
type Source interface {
	// Snapshot returns the current snapshot, or an error that wraps ErrNotLoaded.
	Snapshot() (*Snapshot, error)
	// LookUpNamespace asks the API server for a namespace that the snapshot
	// lacks. It returns nil, nil if there is none.
	LookUpNamespace(ctx context.Context, lookup Lookup) (*corev1.Namespace, error)
	// LookUpRole asks the API server for the rules of a Role that the snapshot lacks. Without a namespace it asks for
	// a ClusterRole. The rules are nil only if the role does not exist.
	LookUpRole(ctx context.Context, lookup Lookup, name string) (rbac.Rules, error)
	// LookUpObjects returns the JSON of the pod or the custom resource of that name. Without a name, it returns the
	// system's objects of a custom resource. It returns nothing if the CRD does not exist.
	LookUpObjects(ctx context.Context, lookup Lookup, resource schema.GroupResource, name string) ([][]byte, error)
	rego.Sandbox

	// LookUpKeystoneRoles asks a Keystone for the names of a user's effective roles on one project or domain.
	LookUpKeystoneRoles(ctx context.Context, lookup RoleLookup) ([]string, error)
}

// RoleLookup is a question for Source.LookUpKeystoneRoles.
type RoleLookup struct {
	Provider, User string
	// Group, if set, is the id of a group whose roles are asked for in place of the user's own.
	Group string
	// TokenDomain is known to be enabled, because the user has a valid token for it.
	TokenDomain string
	// Payer is the tenant whose budget of look-ups this spends.
	Payer string

	Scope v1alpha1.KeystoneScope
	ID    string
}

// Lookup is a question for the API server.
type Lookup struct {
	Namespace string
	// Payer is the tenant whose budget of look-ups this spends; empty if none is known.
	Payer string
	// Fresh forbids answering from a cached miss.
	Fresh bool
}

// Undecided is all that a caller is told of an internal error.
const Undecided = refusal.UndecidedMessage
