package tokenreview_test

import (
	"context"
	"encoding/base64"
	"errors"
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

// stub gives one answer to every token.
type stub struct {
	identity providers.Identity
	err      error
	notMine  bool
	seen     []string
}

func (s *stub) Authenticate(_ context.Context, token string) (providers.Identity, bool, error) {
	s.seen = append(s.seen, token)
	return s.identity, s.err == nil && !s.notMine, s.err
}

type source struct {
	*testworld.World
	chain *tokenreview.Chain
}

func (s *source) Chain() *tokenreview.Chain { return s.chain }

var (
	opaque = shaped("", "")
	file   = providers.Traits{OperatorsFile: true}
)

func shaped(prefix, issuer string) providers.Traits {
	return providers.Traits{Shape: &providers.Shape{Prefix: prefix, Issuer: issuer}}
}

// gate returns a function that describes the outcome of a review.
func gate(t *testing.T, options tenancy.Options, links ...*tokenreview.Link) (func(token string) string, *source) {
	t.Helper()
	s := &source{testworld.New(t, options), tokenreview.NewChain(links...)}
	authenticator, err := tokenreview.New(s, tokenreview.Options{CacheTTL: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(authenticator.Close)
	return func(token string) string {
		response, ok, err := authenticator.AuthenticateToken(t.Context(), token)
		if !ok {
			return fmt.Sprint("nobody: ", err)
		}
		return fmt.Sprint(response.User.GetName(), " ", response.User.GetGroups(),
			response.User.GetExtra()["tenantgate.io/tenant"], response.Audiences)
	}, s
}

func TestNamesAndTenants(t *testing.T) {
	type id = providers.Identity
	for _, c := range []struct {
		traits          providers.Traits
		fixed, fallback string
		identity        id
		want            string
	}{
		{
			opaque, "", "", id{Name: "dana", Groups: []string{"devs", ""}, Claim: "acme-inc"},
			"corp:acme:dana [corp:acme:devs tenant:acme] [acme] []",
		},
		{
			opaque, "", "", id{
				Name: "dana", UID: "u1", NamedByUID: true, Realm: "d", Groups: []string{"a"}, Claim: "acme-inc",
				RealmGroups: []providers.Group{{Realm: "d", Name: "a"}, {Realm: "e", Name: "a"}, {Name: "g1"}},
			},
			"corp::u1 [corp:d:a corp:e:a corp::g1 tenant:acme]",
		},
		{opaque, "", "", id{Name: ":u1", Claim: "acme-inc"}, "corp:acme::u1 "},
		{opaque, "", "", id{Name: "a:b", Realm: "50%:x", Claim: "acme-inc"}, "corp:50%25%3Ax:a:b [tenant:acme]"},
		{
			opaque, "", "", id{Name: "system:admin", Groups: []string{"system:masters"}, Claim: "acme-inc"},
			"corp:acme:system:admin [corp:acme:system:masters tenant:acme]",
		},
		{
			opaque, "", "", id{
				Name: "dana", Claim: "acme-inc", Tenant: "system",
				Extra: map[string][]string{"tenantgate.io/tenant": {"system"}},
			}, "corp:acme:dana [tenant:acme] [acme]",
		},
		{opaque, "globex", "", id{Name: "dana", Claim: "acme-inc"}, "corp:globex:dana"},
		{opaque, "", "guests", id{Name: "dana"}, "corp:guests:dana"},
		{
			opaque, "", "guests", id{Name: "dana", Claim: "ACME-INC"},
			"nobody: provider \"corp\": exactly one Tenant must list",
		},
		{opaque, "", "", id{Name: "dana", Claim: "d-acme"}, "nobody"},
		{opaque, "", "", id{Name: "dana"}, "nobody"},
		{opaque, "gone", "guests", id{Name: "dana"}, "nobody"},
		{opaque, "", "", id{Claim: "acme-inc"}, "nobody"},
		{
			opaque, "system", "", id{Name: "root"},
			"nobody: provider \"corp\": the name \"corp:system:root\" is reserved",
		},
		{file, "", "", id{Name: "bob", Groups: []string{"devs"}, Tenant: "acme"}, "bob [devs tenant:acme] [acme]"},
		{
			file, "", "", id{Name: "ops", Groups: []string{"system:masters"}, Tenant: "system"},
			"ops [system:masters tenant:system] [system]",
		},
		{file, "", "", id{Name: "bob", Groups: []string{"kubeadm:cluster-admins"}, Tenant: "acme"}, "nobody"},
		{file, "", "", id{Name: "kube-apiserver-kubelet-client", Tenant: "acme"}, "nobody"},
		{providers.Traits{}, "", "", id{Name: "ops", Groups: []string{"system:masters"}, Tenant: "system"}, "nobody"},
		{providers.Traits{}, "acme", "", id{Name: "bob", Tenant: "globex"}, "nobody"},
		{file, "", "guests", id{Name: "bob", Tenant: "gone"}, "nobody"},
	} {
		options := tenancy.Options{DefaultTenant: c.fallback, SystemUsers: []string{"corp:system:root"}}
		review, _ := gate(t, options, tokenreview.NewLink("corp", c.fixed, c.traits, &stub{identity: c.identity}))
		if got := review("token"); !strings.HasPrefix(got, c.want) {
			t.Errorf("%+v:\n got %s\nwant %s", c.identity, got, c.want)
		}
	}
}

func jwt(payload string) string {
	return "eyJhbGciOiJSUzI1NiJ9." + base64.RawURLEncoding.EncodeToString([]byte(payload)) + ".c2ln"
}

func TestATokenGoesToOneUpstream(t *testing.T) {
	plain, issued, twice := &stub{notMine: true}, &stub{notMine: true}, &stub{notMine: true}
	review, _ := gate(t, tenancy.Options{},
		tokenreview.NewLink("plain", "", opaque, plain),
		tokenreview.NewLink("issued", "", shaped("", "a"), issued),
		tokenreview.NewLink("one", "", shaped("", "b"), twice),
		tokenreview.NewLink("two", "", shaped("", "b"), twice))
	for _, token := range []string{
		"x", jwt(`{"iss":"a"}`), jwt(`{"iss":"a/"}`), jwt(`{"iss":"b"}`), jwt(`{"iss":"c","iss":"a"}`),
		jwt(`{"iss":1}`), "",
	} {
		if got := review(token); got != "nobody: <nil>" {
			t.Errorf("%q: %s", token, got)
		}
	}
	if got, want := fmt.Sprint(plain.seen, issued.seen, twice.seen),
		fmt.Sprintf("[x] [%s] []", jwt(`{"iss":"a"}`)); got != want {
		t.Errorf("the upstreams saw %s, want %s", got, want)
	}
}

func TestLocalProvidersComeFirstInNameOrder(t *testing.T) {
	named := func(name string) *stub { return &stub{identity: providers.Identity{Name: name}} }
	upstream := named("upstream")
	review, _ := gate(t, tenancy.Options{}, tokenreview.NewLink("a", "acme", opaque, upstream),
		tokenreview.NewLink("z", "acme", file, named("z")), tokenreview.NewLink("m", "acme", file, named("m")))
	if got := review("x"); !strings.HasPrefix(got, "m ") || len(upstream.seen) > 0 {
		t.Errorf("got %s, and the upstream saw %q", got, upstream.seen)
	}
}

func TestHowLongAnswersAreKept(t *testing.T) {
	for name, c := range map[string]struct {
		lifetime time.Duration
		err      error
		wantKept time.Duration
	}{
		"a long-lived token":  {lifetime: time.Hour, wantKept: time.Minute},
		"a short-lived token": {lifetime: 2 * time.Second, wantKept: 2 * time.Second},
		"a refusal":           {err: providers.Refuse("no"), wantKept: 5 * time.Second},
		"an outage":           {err: errors.New("down")},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				start := time.Now()
				upstream := &stub{
					identity: providers.Identity{Name: "dana", Expires: start.Add(c.lifetime)}, err: c.err,
				}
				review, _ := gate(t, tenancy.Options{}, tokenreview.NewLink("corp", "acme", opaque, upstream))
				review("x")
				last := review("x")
				for ; len(upstream.seen) < 2; last = review("x") {
					time.Sleep(time.Second)
				}
				if kept := time.Since(start); kept != c.wantKept ||
					strings.HasPrefix(last, "nobody") != (c.lifetime < time.Hour) {
					t.Errorf("kept for %v, want %v; then %s", kept, c.wantKept, last)
				}
			})
		})
	}
}

func TestRebuiltProviderStartsAfresh(t *testing.T) {
	review, s := gate(t, tenancy.Options{},
		tokenreview.NewLink("corp", "acme", opaque, &stub{identity: providers.Identity{Name: "dana"}}))
	before := review("x")
	s.chain = tokenreview.NewChain(tokenreview.NewLink("corp", "acme", opaque, &stub{notMine: true}))
	if after := review("x"); !strings.HasPrefix(before, "corp:acme:dana") || after != "nobody: <nil>" {
		t.Errorf("got %s, then %s", before, after)
	}
}

func TestPrefixPicksTheUpstream(t *testing.T) {
	bare, east, farEast := &stub{}, &stub{}, &stub{}
	review, _ := gate(t, tenancy.Options{}, tokenreview.NewLink("bare", "", opaque, bare),
		tokenreview.NewLink("east", "", shaped("east:", ""), east),
		tokenreview.NewLink("far", "", shaped("east:far:", ""), farEast))
	for _, token := range []string{"a", "east:a", "east:far:b", "east:", "east:" + jwt(`{"iss":"x"}`)} {
		review(token)
	}
	if got := fmt.Sprint(bare.seen, east.seen, farEast.seen); got != "[a] [a] [b]" {
		t.Errorf("the upstreams saw %s", got)
	}
}
