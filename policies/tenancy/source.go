package tenancy

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// ErrNotLoaded means that there is no snapshot, or only one too old to trust.
var ErrNotLoaded = errors.New("tenantgate's state is not loaded")

// Source gives reviews their state, and does the I/O that this package does not.
type Source interface {
	// Snapshot returns the current snapshot, or an error that wraps ErrNotLoaded.
	Snapshot() (*Snapshot, error)
	// LookUpNamespace asks the API server for a namespace that the snapshot
	// lacks. It returns nil, nil if there is none.
	LookUpNamespace(ctx context.Context, lookup Lookup) (*corev1.Namespace, error)
	// LookUpRole asks it for the rules of a Role, or with no namespace a
	// ClusterRole, that the snapshot lacks. They are nil only if there is none.
	LookUpRole(ctx context.Context, lookup Lookup, name string) (rbac.Rules, error)
	// LookUpObjects returns the JSON of the custom resource of that name, or with
	// none of the system's. It asks nobody if there is no such CRD. It also finds a pod by name.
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
	// TokenDomain is known to be enabled, since the user's token for it is good.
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

// View is the state by which one review is decided.
type View struct {
	*Snapshot
	Caller *Caller
	// Unsure is set if the request's namespace could not be looked up: its
	// absence from the snapshot then proves nothing.
	Unsure error
}

// Resolve gathers the state for a request by who in a namespace, which may be
// empty. Namespaces that the snapshot lacks are looked up, so that a new one
// works at once; with fresh set, a recent miss is not believed.
func Resolve(ctx context.Context, source Source, who user.Info, namespace string, fresh bool) (View, error) {
	snapshot, err := source.Snapshot()
	if err != nil {
		return View{}, err
	}
	view := View{Snapshot: snapshot}
	// A service account proves that its namespace existed, so a cached miss is out of date.
	if err := view.include(ctx, source, serviceAccountNamespace(who), nil, true); err != nil {
		return View{}, err
	}
	view.Caller = view.Snapshot.Caller(who)
	if view.Caller.Tenant != nil {
		if view.Caller.keystone.provider != nil {
			view.Caller.keystone.lookUp = func(lookup RoleLookup) ([]string, error) {
				return source.LookUpKeystoneRoles(ctx, lookup)
			}
		}
		view.Unsure = view.include(ctx, source, namespace, view.Caller.Tenant, fresh)
	}
	return view, nil
}

func (v *View) include(ctx context.Context, source Source, name string, payer *Tenant, fresh bool) error {
	if name == "" || v.Namespace(name) != nil || len(validation.IsDNS1123Label(name)) > 0 {
		return nil
	}
	lookup := Lookup{Namespace: name, Fresh: fresh}
	if payer == nil {
		payer = v.PrefixHolder(name)
	}
	if payer != nil {
		lookup.Payer = payer.Name
	}
	namespace, err := source.LookUpNamespace(ctx, lookup)
	if err != nil {
		return fmt.Errorf("looking up namespace %q: %w", name, err)
	}
	if namespace != nil {
		v.Snapshot = v.With(namespace)
	}
	return nil
}

// Undecided is all that a caller is told of an error.
const Undecided = "tenantgate could not decide: try again shortly"
