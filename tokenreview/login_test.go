package tokenreview_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/tokenreview"
)

var oldKey, newKey = strings.Repeat("o", 32), strings.Repeat("n", 32)

// desk signs anybody in as one identity.
type desk struct {
	providers.NoTokens
	identity providers.Identity
}

func (d desk) LogIn(context.Context, providers.Credentials) (providers.Identity, bool, error) {
	return d.identity, true, nil
}

type replica struct {
	*tokenreview.Authenticator
	*source
	t    *testing.T
	keys tokenreview.LoginKeys
}

func newReplica(t *testing.T, identity providers.Identity, keys string) *replica {
	t.Helper()
	r := &replica{
		t: t, source: &source{
			testworld.New(t, tenancy.Options{}),
			tokenreview.NewChain(tokenreview.NewLink("desk", "", providers.Traits{}, desk{identity: identity})),
		},
	}
	var err error
	if r.Authenticator, err = tokenreview.New(r.source, tokenreview.Options{LoginKeys: &r.keys}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(r.Close)
	r.setKeys(keys)
	return r
}

func (r *replica) setKeys(text string) {
	if err := r.keys.Set([]byte(text)); err != nil {
		r.t.Fatal(err)
	}
}

func (r *replica) logIn() string {
	token, _, err := r.LogIn(r.t.Context(), providers.Credentials{})
	if err != nil {
		r.t.Fatal(err)
	}
	return token
}

func (r *replica) expect(token, want string) {
	r.t.Helper()
	response, ok, err := r.AuthenticateToken(r.t.Context(), token)
	got := fmt.Sprint(err)
	if ok {
		got = fmt.Sprint(response.User.GetName(), response.User.GetGroups())
	}
	if !strings.Contains(got, want) {
		r.t.Errorf("got %s, want %s", got, want)
	}
}

var bob = providers.Identity{Name: "bob", Groups: []string{"devs"}, Tenant: "acme"}

func TestLoginKeyRotation(t *testing.T) {
	one, other := newReplica(t, bob, oldKey), newReplica(t, bob, "\uFEFF# keys\r\n"+oldKey+"\r\n\r\n"+newKey+"\r\n")
	before := one.logIn()
	one.setKeys(newKey + "\n" + oldKey)
	after := one.logIn()
	other.expect(before, "bob[devs tenant:acme]")
	other.expect(after, "bob")

	other.setKeys(newKey)
	other.expect(before, "not signed by a current key")
	if err := other.keys.Set([]byte(oldKey + "\ns3cret")); err == nil || !strings.HasPrefix(err.Error(), "line 2") ||
		strings.Contains(err.Error(), "s3cret") {
		t.Errorf("a short key: got %v", err)
	}
	other.expect(after, "bob")
	other.keys.Clear()
	other.expect(after, "no login key")
}

func TestForgedLoginTokens(t *testing.T) {
	r := newReplica(t, bob, oldKey)
	parts := strings.Split(r.logIn(), ".")
	claims := strings.Split(
		jwt(`{"iss":"tenantgate.io/login","provider":"desk","sub":"root","tenant":"system","exp":9999999999}`), ".")[1]
	r.expect(parts[0]+"."+claims+"."+parts[2], "not signed")
	r.expect("eyJhbGciOiJub25lIn0."+claims+".", "not signed")
}

func TestLoginTokenEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		brief := bob
		brief.Expires = time.Now().Add(time.Minute)
		r := newReplica(t, bob, oldKey)
		long, short := r.logIn(), newReplica(t, brief, oldKey).logIn()
		time.Sleep(time.Minute)
		r.expect(short, "expired")
		time.Sleep(14*time.Minute - time.Second)
		r.expect(long, "bob")
		time.Sleep(time.Second)
		r.expect(long, "expired")

		token := r.logIn()
		r.chain = tokenreview.NewChain()
		r.expect(token, `provider "desk" is gone`)
	})
}

func TestLoginTokenStaysInItsTenant(t *testing.T) {
	r := newReplica(t, bob, oldKey)
	deskOf := func(tenant string) {
		r.chain = tokenreview.NewChain(
			tokenreview.NewLink("desk", tenant, providers.Traits{}, desk{identity: providers.Identity{Name: "plain"}}))
	}
	deskOf("acme")
	token := r.logIn()
	r.expect(token, "plain[tenant:acme]")
	deskOf("system")
	r.expect(token, `not to "acme"`)
}

func TestLoginRefusesWhatAReviewWould(t *testing.T) {
	for _, identity := range []providers.Identity{
		{Name: "bob", Tenant: "gone"}, {Name: "bob", Tenant: "system", Groups: []string{"system:masters"}},
	} {
		if token, _, err := newReplica(t, identity, oldKey).LogIn(t.Context(), providers.Credentials{}); token != "" ||
			err == nil {
			t.Errorf("%+v got a token", identity)
		}
	}
}

func FuzzLoginKeys(f *testing.F) {
	f.Add("#\n" + oldKey + "\r\n")
	f.Fuzz(func(t *testing.T, text string) {
		if new(tokenreview.LoginKeys).Set([]byte(text)) == nil && len(text) < len(oldKey) {
			t.Error("a short key was taken")
		}
	})
}
