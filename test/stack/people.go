//go:build e2e

package stack

import (
	"context"
	"errors"
)

// Person is one of the example's users.
type Person struct {
	User
	Name, About string
}

// People signs the example's users in.
func (s *Stack) People(ctx context.Context) ([]Person, error) {
	var people []Person
	var errs []error
	add := func(name, about string, user User, err error) {
		people, errs = append(people, Person{user, name, about}), append(errs, err)
	}
	bearer := func(name, about string) func(string, error) {
		return func(token string, err error) {
			user, writeErr := s.TokenUser(name, token)
			add(name, about, user, errors.Join(err, writeErr))
		}
	}
	add("admin", "the cluster's administrator", s.Admin, nil)
	bearer("acme-alice", "Keystone; admin of domain acme, and so its owner")(
		s.Keystone.Token(ctx, "acme/alice", "domain:acme"))
	bearer("acme-bob", "Keystone; has Keystone roles in acme's projects, and no binding")(
		s.Keystone.Token(ctx, "acme/bob", "project:acme/data"))
	bearer("globex-alice", "Keystone; admin of the project behind globex-web")(
		s.Keystone.Token(ctx, "globex/alice", "project:globex/web"))
	bearer("acme-dana", "OIDC; edits acme-web through her group")(s.Issuer.Token(ctx, "dana", "acme-inc", "devs"))
	bearer("globex-gina", "OIDC; owner of globex")(s.Issuer.Token(ctx, "gina", "globex-ltd"))
	carl, err := s.CertificateUser("acme-carl", "carl", "tenant:acme")
	add("acme-carl", "certificate with O=tenant:acme; edits acme-web", carl, err)
	return people, errors.Join(errs...)
}
