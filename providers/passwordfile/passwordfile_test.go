package passwordfile

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

func hash(t testing.TB, password string) string {
	t.Helper()
	hashed, err := bcrypt.GenerateFromPassword([]byte(password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Replace(string(hashed), "$2a$", "$2y$", 1) // as htpasswd writes it
}

func load(content string) (*provider, error) {
	built, err := New(
		providertest.Config(v1alpha1.IdentityProviderSpec{PasswordFile: &v1alpha1.Input{File: "p.csv"}},
			map[string]string{"p.csv": content}))
	p, _ := built.(*provider)
	return p, err
}

func mustLoad(t *testing.T, rows ...string) *provider {
	t.Helper()
	p, err := load(strings.Join(rows, "\n"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T, _ *providertest.Upstream) providertest.Fixture {
		return providertest.Fixture{
			Provider:  mustLoad(t, hash(t, "s3cret")+",bob,2,devs,,acme"),
			GoodLogin: &providers.Credentials{Username: "bob", Password: "s3cret"},
			BadLogin:  &providers.Credentials{Username: "bob", Password: "s3cre"},
			Want:      providers.Identity{Name: "bob", UID: "2", Groups: []string{"devs"}, Tenant: "acme"},
		}
	})
}

func TestNamesakes(t *testing.T) {
	hashed := hash(t, "one")
	rows := []string{
		hashed + ",alice,1,,acme", "two,alice,2,,globex", "same,bob,3,,acme", hash(t, "same") + ",bob,4,,globex",
	}
	for i := range maxUsersPerName + 1 {
		rows = append(rows, fmt.Sprintf("pw%d,admin,5,,t%[1]d", i))
	}
	p := mustLoad(t, rows...)
	for _, c := range []struct{ user, password, tenant, want string }{
		{"alice", "one", "", "acme"},
		{"alice", "two", "", "globex"},
		{"alice", "two", "acme", ""},
		{"alice", hashed, "", ""},
		{"alice", "", "", ""},
		{"Alice", "one", "", ""},
		{"nobody", "one", "", ""}, // the decoy's password
		{"bob", "same", "", ""},
		{"bob", "same", "globex", "globex"},
		{"admin", "pw1", "", ""},
		{"admin", "pw1", "t1", "t1"},
	} {
		got, ok, err := p.LogIn(t.Context(), providers.Credentials{
			Username: c.user, Password: c.password, Tenant: c.tenant,
		})
		if got.Tenant != c.want || ok != (c.want != "") || err != nil {
			t.Errorf("%+v: got %q, %v, %v", c, got.Tenant, ok, err)
		}
	}
	if _, ok, _ := p.Authenticate(t.Context(), "two"); ok {
		t.Error("a password works as a token")
	}
}

func TestBadRows(t *testing.T) {
	for content, want := range map[string]string{
		"s3cret,u,1,,acme\nother,u,2,,acme":                   "p.csv:2: repeats the user and tenant of line 1",
		"$apr1$s3cret$abc,u,1":                                "p.csv:1: has what looks like a hash",
		"u:" + hash(t, "x") + ",u,1":                          "not bcrypt",
		"pbkdf2_sha256$1$s3cret,u,1":                          "not bcrypt",
		strings.Repeat("ab", 32) + ",u,1":                     "not bcrypt",
		"{SHA}s3cret=,u,1":                                    "not bcrypt",
		hash(t, "x")[:59] + ",u,1":                            "not bcrypt",
		strings.Replace(hash(t, "x"), "04", "31", 1) + ",u,1": "cost 14 or less",
		"s3cret,u,,acme":                                      "p.csv:1: has an empty uid",
	} {
		if _, err := load(content); !strings.Contains(fmt.Sprint(err), want) ||
			strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%q: got %v, want %q", content, err, want)
		}
	}
}

func FuzzPasswordFile(f *testing.F) {
	f.Add(hash(f, "x") + ",u,1,,acme\nplain;u;2")
	f.Add("password,user,uid\nplain,u,2")
	f.Fuzz(func(t *testing.T, content string) {
		if p, err := load(content); err == nil {
			if _, ok, _ := p.LogIn(t.Context(), providers.Credentials{Username: "u"}); ok {
				t.Error("the empty password is good")
			}
		}
	})
}
