// Package providers is the contract between tenantgate and the sources of its
// identities. A provider decides whether a token is good and whose it is. It
// does not pick the tenant or the final names: package tokenreview does.
//
// Package builtin lists the implementations, and providertest checks one.
package providers

import (
	"context"
	"fmt"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Provider authenticates tokens. It is safe for concurrent use, and creating
// one does no I/O.
type Provider interface {
	// Authenticate answers in one of four ways:
	//
	//	identity, true, nil    the token is good
	//	_, false, nil          the token is not this provider's
	//	_, false, *Refusal     it is, and it is bad; this may be cached
	//	_, false, other error  no verdict could be had; this is never cached
	//
	// Errors are logged, so they hold neither the token nor an upstream's text.
	// Authenticate returns when ctx ends.
	Authenticate(ctx context.Context, token string) (Identity, bool, error)
}

// Traits say how a kind of provider is treated.
type Traits struct {
	// Shape is that of the tokens which an upstream is shown. A local provider
	// has none: it sends nothing anywhere, so it may see every token, and its
	// names are kept as written.
	Shape *Shape
	// OperatorsFile lets the provider give reserved names to the system's users.
	OperatorsFile bool
}

// Checker is a Provider that can try its upstream, for the Ready condition.
type Checker interface {
	Check(context.Context) error
}

// Identity is who a provider says that a token's bearer is.
type Identity struct {
	Name   string
	UID    string
	Groups []string

	// Claim is the value that a Tenant must list among its identities, if the
	// provider is configured to map tenants that way.
	Claim string
	// Tenant is a tenant's name that an operator wrote. No upstream may set it.
	Tenant string
	// Realm, if set, takes the tenant's place in the middle of names.
	Realm string
	// NamedByUID is set if another user of the realm may have the same Name.
	NamedByUID bool
	// RealmGroups are further groups, which need not be of the user's realm.
	RealmGroups []Group

	// Extra is passed on to the reviews that follow.
	Extra map[string][]string
	// Expires is the end of the token's life; zero if it has none.
	Expires time.Time
}

// Group is a group with its own realm. With no Realm, Name is the group's id.
type Group struct{ Realm, Name string }

// Refusal is a definite "no" to a token.
type Refusal struct{ Reason string }

func (r *Refusal) Error() string { return r.Reason }

// Refuse returns a *Refusal with a formatted reason.
func Refuse(format string, args ...any) error {
	return &Refusal{Reason: fmt.Sprintf(format, args...)}
}

// Config is what a provider is built from.
type Config struct {
	Spec *v1alpha1.IdentityProviderSpec
	// Read returns the content of one of the spec's inputs.
	Read func(*v1alpha1.Input) ([]byte, error)
	// IsTenant reports whether a tenant of that name exists now.
	IsTenant func(name string) bool
	// Observe, if set, hears of each call to an upstream. status is 0 if there was no reply.
	Observe func(status int, took time.Duration)
}

// InputError is a fault in the content of an input. It does not show that content.
type InputError struct {
	Input *v1alpha1.Input
	// Line counts from 1; 0 means the input as a whole.
	Line  int
	Cause string
}

func (e *InputError) Error() string {
	where := e.Input.File
	if secret := e.Input.Secret; secret != nil {
		where = fmt.Sprintf("Secret %s, key %s", secret.Name, secret.Key)
	}
	if e.Line > 0 {
		return fmt.Sprintf("%s:%d: %s", where, e.Line, e.Cause)
	}
	return where + ": " + e.Cause
}
