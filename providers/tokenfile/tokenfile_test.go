package tokenfile_test

import (
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/providertest"
	"github.com/tenantgate/tenantgate/providers/tokenfile"
)

const clean = "s3cret,bob,2,\"devs,oncall\",,acme\n"

var bob = providers.Identity{Name: "bob", UID: "2", Groups: []string{"devs", "oncall"}, Tenant: "acme"}

func config(content string) providers.Config {
	return providertest.Config(v1alpha1.IdentityProviderSpec{TokenFile: &v1alpha1.Input{File: "t.csv"}},
		map[string]string{"t.csv": content})
}

func load(t *testing.T, config providers.Config) providers.Provider {
	t.Helper()
	provider, err := tokenfile.New(config)
	if err != nil {
		t.Fatal(err)
	}
	return provider
}

func TestConformance(t *testing.T) {
	providertest.Run(t, func(t *testing.T, _ *providertest.Upstream) providertest.Fixture {
		return providertest.Fixture{Provider: load(t, config(clean)), Good: "s3cret", Bad: "s3cre", Want: bob}
	})
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	if err != nil {
		t.Fatal(err)
	}
	for name, content := range map[string]string{
		"BOM and CRLF":   "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"old Mac":        "# tokens\r" + clean,
		"UTF-16":         utf16,
		"blank rows":     "\n  \n,,,,\n# a \"comment\n" + clean + "\n",
		"header":         "Token,User Name,UID,Groups,,Tenant\n" + clean,
		"semicolons":     "s3cret;bob;2;devs,oncall;;acme",
		"tabs":           "s3cret\tbob\t2\tdevs,oncall\t\tacme",
		"separator hint": "sep=;\ns3cret;bob;2;devs,oncall,;;acme",
		"spaces":         ` s3cret , bob , 2 , "devs, oncall" , , acme `,
		"all quoted":     `"s3cret","bob","2","devs,oncall","","acme"`,
		"trailing cells": `s3cret,bob,2,"devs,oncall",,ACME,,,`,
		"other cells":    `s3cret,bob,2,"devs,oncall",a,b,,acme`,
	} {
		t.Run(name, func(t *testing.T) {
			provider := load(t, config(content))
			if got, _, err := provider.Authenticate(t.Context(), "s3cret"); err != nil || !reflect.DeepEqual(got, bob) {
				t.Errorf("got %+v, %v", got, err)
			}
			if _, ok, _ := provider.Authenticate(t.Context(), "Token"); ok {
				t.Error("the header is a credential")
			}
		})
	}
}

func TestTenantOfARow(t *testing.T) {
	for content, want := range map[string]string{
		"s3cret,u,1":                      "system",
		"s3cret,u,":                       "system",
		"s3cret,u,1,system:masters":       "system",
		"s3cret,u,1,devs,note":            "system",
		"s3cret,u,1,,acme":                "acme",
		"s3cret,u,,,acme":                 "acme",
		"s3cret,u,1,system:nodes,,system": "system",
	} {
		if got, _, err := load(t, config(content)).Authenticate(t.Context(), "s3cret"); err != nil ||
			got.Tenant != want {
			t.Errorf("%s: got %q, %v; want %q", content, got.Tenant, err, want)
		}
	}
}

func TestTyposAreRefusedByLine(t *testing.T) {
	for content, want := range map[string]string{
		"s3cret,u,,acme":                                       ":1: has an empty uid",
		"s3cret,u,1,devs,Acme":                                 `:1: ends in what may be a tenant, with no ",,"`,
		"s3cret,u,1,acme":                                      ":1: ends in",
		"s3cret,u,1,devs,globex\nb,u,2,,initech":               ":1: ends in",
		"token,user,uid,groups,tenant\ns3cret,u,1,devs,globex": ":2: ends in",
		"user,token,uid\nu,s3cret,1":                           ":1: is a header",
		"token,user,uid,tenant\ns3cret,u,1,acme":               ":1: is a header",
		clean + "token,user,uid":                               ":2: repeats the header",
		clean + "\ns3cret,eve,3":                               ":3: repeats the token of line 1",
		clean + "s3cret2;u;1;;acme":                            ":2: has fewer than",
		"s3cret,u,1;;acme":                                     ":1: more than one of",
		`s3cret,u,1,"devs,,acme"`:                              ":1: has two separators inside a cell",
		`s3cret,u,1,"devs,,acme`:                               ":1: has a quote",
		"s3cret,u":                                             ":1: has fewer than",
		"s3cret,,1":                                            ":1: has an empty secret or user",
		"x,u,1,,s3cret!":                                       ":1: ends in a cell that is not a tenant's name",
		"s3cret,u,1,system:masters,,acme":                      ":1: gives a tenant's user",
		"s3cret,Ren\xe9,1":                                     ":1: is not UTF-8",
	} {
		_, err := tokenfile.New(config(content))
		if err == nil || !strings.Contains(err.Error(), "t.csv"+want) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%q: got %v, want %q and no secret", content, err, want)
		}
	}
}

func TestStrayCellThatLaterNamesATenant(t *testing.T) {
	exists := false
	c := config("s3cret,u,1,devs,initech")
	c.IsTenant = func(string) bool { return exists }
	provider := load(t, c)
	exists = true
	if _, ok, err := provider.Authenticate(t.Context(), "s3cret"); ok || err == nil {
		t.Errorf("got %v, %v; want a refusal", ok, err)
	}
}

func TestProvidersOwnTenant(t *testing.T) {
	c := config("s3cret,u,1")
	c.Spec.Tenant = "globex"
	if got, _, _ := load(t, c).Authenticate(t.Context(), "s3cret"); got.Tenant != "globex" {
		t.Errorf("got %q", got.Tenant)
	}
	c = config(clean)
	c.Spec.Tenant = "globex"
	if _, err := tokenfile.New(c); err == nil {
		t.Error("a row of another tenant was accepted")
	}
}

func FuzzTokenFile(f *testing.F) {
	f.Add(clean)
	f.Add("sep=;\ns3cret;\"a\"\"b\";;x;;y\n#\n")
	f.Fuzz(func(t *testing.T, content string) {
		provider, err := tokenfile.New(config(content))
		if err != nil {
			return
		}
		if got, ok, _ := provider.Authenticate(t.Context(), "s3cret"); ok &&
			(got.Name == "" || v1alpha1.ValidateTenantName(got.Tenant) != nil) {
			t.Errorf("got %+v", got)
		}
		if _, ok, _ := provider.Authenticate(t.Context(), ""); ok {
			t.Error("the empty token is good")
		}
	})
}
