// Package providertest checks that a provider keeps the contract of providers.Provider.
package providertest

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

// Fixture is a newly built provider, with credentials to test it.
type Fixture struct {
	Provider providers.Provider
	// Good is a valid token for the identity Want. Bad is an invalid token that has the provider's shape.
	Good, Bad string
	// GoodLogin and BadLogin replace Good and Bad for a providers.Login.
	GoodLogin, BadLogin *providers.Credentials
	Want                providers.Identity
}

// ask presents the good or the bad credential. It also returns the token or password that it sent.
func (f Fixture) ask(ctx context.Context, good bool) (_ providers.Identity, ok bool, secret string, _ error) {
	token, credentials := f.Bad, f.BadLogin
	if good {
		token, credentials = f.Good, f.GoodLogin
	}
	if login, isLogin := f.Provider.(providers.Login); isLogin {
		identity, ok, err := login.LogIn(ctx, *credentials)
		return identity, ok, credentials.Password, err
	}
	identity, ok, err := f.Provider.Authenticate(ctx, token)
	return identity, ok, token, err
}

// Config returns a configuration whose inputs are the given files, and in which only tenant "acme" exists.
func Config(spec v1alpha1.IdentityProviderSpec, files map[string]string) providers.Config {
	return providers.Config{
		Spec:     &spec,
		Read:     func(input *v1alpha1.Input) ([]byte, error) { return []byte(files[input.File]), nil },
		IsTenant: func(name string) bool { return name == "acme" },
	}
}

// Upstream is a loopback server that a test can break.
type Upstream struct {
	URL string
	// Calls counts its requests.
	Calls   atomic.Int64
	handler atomic.Pointer[http.Handler]
}

// NewUpstream returns a server that answers 404 until it is given a handler.
func NewUpstream(t testing.TB) *Upstream {
	u := &Upstream{}
	u.Handle(http.NotFoundHandler())
	server := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		u.Calls.Add(1)
		(*u.handler.Load()).ServeHTTP(out, in)
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	u.URL = server.URL
	return u
}

// Handle replaces the server's handler.
func (u *Upstream) Handle(handler http.Handler) { u.handler.Store(&handler) }

// Run checks a provider. It calls setUp once for each check. If the provider has an upstream, setUp must install its
// fake on the given Upstream and point the provider at it.
func Run(t *testing.T, setUp func(*testing.T, *Upstream) Fixture) {
	start := func(t *testing.T) (Fixture, *Upstream) {
		upstream := NewUpstream(t)
		return setUp(t, upstream), upstream
	}
	hasUpstream := false
	t.Run("a good credential", func(t *testing.T) {
		f, upstream := start(t)
		if calls := upstream.Calls.Load(); calls != 0 {
			t.Errorf("building the provider made %d calls", calls)
		}
		var reviews sync.WaitGroup
		for range 16 {
			reviews.Go(func() {
				got, ok, _, err := f.ask(t.Context(), true)
				if got.Expires.Equal(f.Want.Expires) {
					got.Expires = f.Want.Expires
				}
				if !ok || err != nil || !reflect.DeepEqual(got, f.Want) {
					t.Errorf("got %+v, %v, %v; want %+v", got, ok, err, f.Want)
				}
			})
		}
		reviews.Wait()
		hasUpstream = upstream.Calls.Load() > 0
	})
	t.Run("a bad credential", func(t *testing.T) {
		f, _ := start(t)
		_, ok, secret, err := f.ask(t.Context(), false)
		if ok || err != nil && (!isRefusal(err) || secret != "" && strings.Contains(err.Error(), secret)) {
			t.Errorf("got %v, %v; want a refusal without the token, or false and no error", ok, err)
		}
	})
	t.Run("others' tokens", func(t *testing.T) {
		f, upstream := start(t)
		account := "eyJhbGciOiJSUzI1NiJ9." +
			base64.RawURLEncoding.EncodeToString([]byte(`{"iss":"https://kubernetes.default.svc"}`)) + ".c2ln"
		for _, token := range []string{"", account, "eyJ.!.x"} {
			_, ok, err := f.Provider.Authenticate(t.Context(), token)
			if ok || err != nil || upstream.Calls.Load() != 0 {
				t.Errorf("%q: got %v, %v and %d calls", token, ok, err, upstream.Calls.Load())
			}
		}
		if login, ok := f.Provider.(providers.Login); ok {
			if _, ok, err := login.LogIn(t.Context(), providers.Credentials{}); ok || err != nil {
				t.Errorf("no credentials: got %v, %v", ok, err)
			}
		}
	})
	if hasUpstream {
		checkOutages(t, start)
	}
}

func checkOutages(t *testing.T, start func(*testing.T) (Fixture, *Upstream)) {
	const upstreamText = "upstream's own words"
	answer := func(code int) http.HandlerFunc {
		return func(out http.ResponseWriter, in *http.Request) {
			out.Header().Set("Location", "/elsewhere")
			out.WriteHeader(code)
			_, _ = fmt.Fprint(out, upstreamText, in.Header)
		}
	}
	for name, fault := range map[string]http.HandlerFunc{
		"HTTP 500":        answer(http.StatusInternalServerError),
		"HTTP 429":        answer(http.StatusTooManyRequests),
		"a redirect":      answer(http.StatusTemporaryRedirect),
		"not JSON":        answer(http.StatusOK),
		"a dropped reply": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"no reply": func(_ http.ResponseWriter, in *http.Request) {
			_, _ = io.Copy(io.Discard, in.Body) // the server notices a disconnect only after the body is read
			<-in.Context().Done()
		},
	} {
		t.Run(name, func(t *testing.T) {
			f, upstream := start(t)
			upstream.Handle(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
				if in.URL.Path == "/elsewhere" {
					t.Error("a redirect was followed")
				}
				fault(out, in)
			}))
			ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
			defer cancel()
			_, ok, err := f.Provider.Authenticate(ctx, f.Good)
			if ok || err == nil || isRefusal(err) || strings.Contains(err.Error(), f.Good) ||
				strings.Contains(err.Error(), upstreamText) {
				t.Errorf("got %v, %v; want an error that is not a refusal and quotes neither token nor reply", ok, err)
			}
		})
	}
}

func isRefusal(err error) bool {
	_, ok := errors.AsType[*providers.Refusal](err)
	return ok
}
