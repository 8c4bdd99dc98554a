package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/providers"
)

const maxSignIn = 8 * time.Hour

type method string

const (
	byPassword method = "password"
	byKeystone method = "keystone"
	byOIDC     method = "oidc"
	byToken    method = "token"
)

// signIn is what the cookie holds.
type signIn struct {
	ID      string    `json:"id"`
	Token   string    `json:"token"`
	Expires time.Time `json:"expires"`
	Method  method    `json:"method"`
	// Provider is empty for a password and for a pasted token.
	Provider string `json:"provider,omitempty"`
	// Refresh renews an OIDC token, from the time Renew on.
	Refresh string    `json:"refresh,omitempty"`
	Renew   time.Time `json:"renew,omitzero"`
	// Account is what a kubeconfig needs to sign in the same way.
	Account account `json:"account,omitzero"`
}

type account struct {
	Name string `json:"name,omitempty"`
	// Realm is a tenant or a Keystone domain.
	Realm   string                 `json:"realm,omitempty"`
	Scope   v1alpha1.KeystoneScope `json:"scope,omitempty"`
	Project string                 `json:"project,omitempty"`
}

func (c *console) currentSignIn(in *http.Request) (signIn, bool) {
	current, ok := c.signIns.Read(in)
	_, hasEnded := c.ended.Get(current.ID)
	return current, ok && !hasEnded
}

// way is one way to sign in. An issuer has no fields.
type way struct {
	Key, Text string
	Fields    []*field
	signIn    func() (signIn, error)
}

type signInData struct {
	Issuers, Ways []link
	Form          *form
}

func (v *visit) signInPage() error {
	next := safeNext(v.query("next"))
	var data signInData
	var ways []way
	for _, provider := range slices.SortedFunc(v.console.Providers.Latest().Providers(), byName) {
		switch spec := provider.Spec; {
		case spec.OIDC != nil && spec.OIDC.Console != nil:
			address := withQuery(root+"sign-in/"+provider.Name, url.Values{"next": {next}})
			data.Issuers = append(data.Issuers, link{Text: provider.Name, URL: address})
		case spec.Keystone != nil:
			ways = append(ways, v.keystoneWay(provider))
		case spec.PasswordFile != nil && (ways == nil || ways[0].Key != string(byPassword)):
			ways = slices.Insert(ways, 0, v.passwordWay())
		}
	}
	ways = append(ways, v.tokenWay())
	chosen := ways[max(0, slices.IndexFunc(ways, func(w way) bool { return w.Key == v.query("with") }))]
	for _, w := range ways {
		address := withQuery(root+"sign-in", url.Values{"with": {w.Key}, "next": {next}})
		data.Ways = append(data.Ways, link{w.Text, address, w.Key == chosen.Key})
	}
	data.Form = &form{Fields: chosen.Fields}
	if v.in.Method != http.MethodPost {
		return render(v, "sign-in", "Sign in", data)
	}
	err := v.tryWay(data.Form, chosen)
	if err == nil {
		return v.redirect(next, "")
	}
	v.blame(data.Form, err)
	return renderWith(v, http.StatusUnprocessableEntity, "sign-in", "Sign in", data)
}

func byName(a, b *v1alpha1.IdentityProvider) int { return strings.Compare(a.Name, b.Name) }

func (v *visit) tryWay(f *form, chosen way) error {
	if err := v.in.ParseForm(); err != nil {
		return errBrokenForm
	} else if err := f.read(v.in.PostForm); err != nil {
		return err
	}
	started, err := chosen.signIn()
	if err != nil {
		return err
	}
	return v.begin(started)
}

// begin sets the cookie, if the gateway accepts the token.
func (v *visit) begin(started signIn) error {
	started.ID, started.Expires = rand.Text(), cmp.Or(started.Expires, time.Now().Add(maxSignIn))
	v.signIn = started
	if _, err := ask[insights.Self](v, "self", nil); apierrors.IsUnauthorized(err) {
		return providers.Refuse("the cluster does not accept the token: it is wrong or has expired, " +
			"or its user belongs to no tenant")
	} else if err != nil {
		return err
	}
	return v.console.signIns.Write(v.out, started, started.Expires)
}

// safeNext returns one of the console's own addresses, whatever it is given.
func safeNext(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || !strings.HasPrefix(path.Clean(parsed.Path), root) {
		return root
	}
	return withQuery(path.Clean(parsed.Path), parsed.Query())
}

func userField() *field {
	return &field{Name: "username", Label: "User name", IsRequired: true, Autocomplete: "username"}
}

func passwordField() *field {
	return &field{
		Name: "password", Label: "Password", Type: "password", IsRequired: true, Autocomplete: "current-password",
		blames: []string{""},
	}
}

func (v *visit) passwordWay() way {
	name, password := userField(), passwordField()
	tenant := &field{Name: "tenant", Label: "Tenant", Hint: "Needed only if other tenants have a user of your name."}
	return way{string(byPassword), "Password", []*field{name, password, tenant}, func() (signIn, error) {
		who := account{Name: name.Value, Realm: v1alpha1.FoldTenantName(tenant.Value)}
		if !v.console.Login.Admits(v.in, who.Name, who.Realm) {
			return signIn{}, errTooManyAttempts
		}
		issued, err := v.console.Login.LogIn(v.in.Context(),
			providers.Credentials{Username: who.Name, Password: password.Value, Tenant: who.Realm})
		if isRefusal(err) {
			v.console.Log.Info("refused a login", "address", v.in.RemoteAddr, "cause", err)
			err = providers.Refuse("the user name or the password is wrong, or the user's tenant cannot sign in")
		}
		return signIn{Token: issued.Token, Expires: issued.Expires, Method: byPassword, Account: who}, err
	}}
}

func (v *visit) tokenWay() way {
	token := &field{
		Name: "token", Label: "Token", Type: "password", IsRequired: true, blames: []string{""},
		Hint: "Any bearer token that works with kubectl at this gateway.",
	}
	return way{string(byToken), "Token", []*field{token}, func() (signIn, error) {
		pasted := strings.TrimPrefix(strings.TrimSpace(token.Value), "Bearer ")
		if strings.ContainsFunc(pasted, func(r rune) bool { return r <= ' ' || r > '~' }) {
			return signIn{}, token.refuse("a token has no spaces, line breaks or accents")
		} else if !v.console.Login.Admits(v.in, "", "") {
			return signIn{}, errTooManyAttempts
		}
		return signIn{Token: pasted, Method: byToken}, nil
	}}
}

func (v *visit) signOut() error {
	if current, ok := v.console.currentSignIn(v.in); ok {
		v.console.ended.Add(current.ID, struct{}{}, time.Until(current.Expires))
		if current.Method == byKeystone {
			v.revokeAtKeystone(current)
		}
	}
	v.console.signIns.Clear(v.out)
	return v.redirect(root+"sign-in", "signed-out")
}
