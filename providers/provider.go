// Package providers is the contract between tenantgate and its identity sources. A provider decides whether a token is
// valid and which user it belongs to. Package tokenreview then picks the tenant and the final names.
//
// Package builtin lists the implementations. Package providertest checks that an implementation keeps the contract.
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
	//	identity, true, nil    the token is valid
	//	_, false, nil          the token does not belong to this provider
	//	_, false, *Refusal     the token belongs to this provider and is invalid; this may be cached
	//	_, false, other error  the token could not be checked; this is never cached
	//
	// Errors are logged, so they must not contain the token or any text from an upstream's reply.
	// Authenticate returns when ctx ends.
	Authenticate(ctx context.Context, token string) (Identity, bool, error)
}

// Traits tell package tokenreview how to treat a kind of provider.
type Traits struct {
	// Shape selects the tokens that are sent to an upstream provider. It is nil for a local provider. A local provider
	// sends tokens nowhere, so it may see all of them. Its user and group names get no prefix.
	Shape *Shape
	// OperatorsFile lets the provider give reserved names to users of the system tenant.
	OperatorsFile bool
}

// Checker is a Provider that can test its connection to the upstream. The result sets the Ready condition.
type Checker interface {
	Check(context.Context) error
}

// Identity is the user that a provider found for a token.
type Identity struct {
	Name   string
	UID    string
	Groups []string

	// Claim is the value that a Tenant must list in spec.identities. It is empty unless the provider is configured to
	// find tenants that way.
	Claim string
	// Tenant is a tenant name that an operator wrote. An upstream provider must not set it.
	Tenant string
	// Realm, if set, replaces the tenant in names of the form "<provider>:<tenant>:<name>".
	Realm string
	// NamedByUID names the user by its UID. Set it if another user of the realm may have the same Name.
	NamedByUID bool
	// RealmGroups are additional groups, which may belong to other realms than the user's.
	RealmGroups []Group

	// Extra becomes the user's extra fields, which authorization and admission reviews receive.
	Extra map[string][]string
	// Expires is when the token expires. It is zero if the token never does.
	Expires time.Time
}

// Group is a group with its own realm. With no Realm, Name is the group's id.
type Group struct{ Realm, Name string }

// Refusal is the error for a token or credential that is definitely invalid.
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
	// Observe, if set, is called after each request to an upstream. status is 0 if there was no reply.
	Observe func(status int, took time.Duration)
}

// InputError reports invalid content in a file or Secret. It never quotes the content.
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
