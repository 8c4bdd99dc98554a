package keystone

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/gophercloud/gophercloud/v2"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"golang.org/x/sync/singleflight"

	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// minLoginInterval keeps a wrong password from being tried for every review, which could also lock the account.
const minLoginInterval = 2 * time.Second

// loginError means that the login with the service credential failed. Whatever its HTTP status, it says nothing about a
// user's token.
type loginError struct{ error }

func (e loginError) Unwrap() error { return e.error }

// serviceLogin keeps the token of the service credential.
type serviceLogin struct {
	client     *gophercloud.ServiceClient
	credential gophercloud.AuthOptions
	flight     singleflight.Group
	last       atomic.Pointer[login]
}

type login struct {
	token string
	err   error
	until time.Time
}

// token returns the service token. It logs in again if the token is about to expire, or equals rejected.
func (s *serviceLogin) token(ctx context.Context, rejected string) (string, error) {
	if last := s.current(rejected); last != nil {
		return last.token, last.err
	}
	flight := s.flight.DoChan("", func() (any, error) {
		if s.current(rejected) == nil {
			s.last.Store(s.logIn(context.WithoutCancel(ctx)))
		}
		return nil, nil
	})
	select {
	case <-flight:
		last := s.last.Load()
		return last.token, last.err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (s *serviceLogin) current(rejected string) *login {
	last := s.last.Load()
	if last == nil || time.Now().After(last.until) || rejected != "" && last.token == rejected {
		return nil
	}
	return last
}

func (s *serviceLogin) logIn(ctx context.Context) *login {
	credential := s.credential // gophercloud writes to it
	issued, err := tokens.Create(ctx, s.client, &credential).ExtractToken()
	if err == nil && issued.ID == "" {
		err = errors.New("no token")
	}
	if err != nil {
		err = upstream.Outage("logging in to Keystone with the service credential", err)
		return &login{err: loginError{upstream.Errorf("%w", err)}, until: time.Now().Add(minLoginInterval)}
	}
	// Renew the token before it expires, so that no review is delayed by a rejected call.
	return &login{token: issued.ID, until: time.Now().Add(max(time.Until(issued.ExpiresAt)*9/10, minLoginInterval))}
}

// isCallStatus reports whether Keystone answered the call itself with that status, as opposed to the service login.
func isCallStatus(err error, status int) bool {
	_, login := errors.AsType[loginError](err)
	return !login && upstream.Status(err) == status
}
