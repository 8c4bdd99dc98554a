package console

import (
	"errors"
	"net/http"
	"net/url"
	"path"

	"github.com/go-chi/chi/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/gateway"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

const maxTries = 4

// visit is one request of a browser. The templates read its exported fields and methods.
type visit struct {
	console *console
	out     http.ResponseWriter
	in      *http.Request
	signIn  signIn
	// tries counts how often a form was started again, because its object changed while it was being saved.
	tries int

	// Self is nil before signing in. Org is nil on a page that is about no organization.
	Self *insights.Self
	Org  *insights.Organization
}

// open serves a page that needs no sign-in.
func (c *console) open(serve func(*visit) error) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		v := &visit{console: c, out: out, in: in}
		if err := serve(v); err != nil {
			v.fail(err)
		}
	}
}

// signedIn asks the gateway about the token for each page. So a sign-in ends as soon as its token is refused.
func (c *console) signedIn(serve func(*visit) error) http.HandlerFunc {
	return c.open(func(v *visit) (err error) {
		var ok bool
		if v.signIn, ok = c.currentSignIn(v.in); !ok {
			return v.askToSignIn("")
		}
		if err = v.renew(); err == nil {
			err = v.findPlace()
		}
		if err == nil {
			err = v.inTurn(serve)
		}
		if apierrors.IsUnauthorized(err) {
			c.signIns.Clear(v.out)
			return v.askToSignIn("ended")
		}
		return err
	})
}

func (v *visit) inTurn(serve func(*visit) error) error {
	var request budget.Request
	if v.Self.Tenant != v1alpha1.SystemTenant {
		request.Tenant = v.Self.Tenant
	}
	turn, err := v.console.turns.Begin(v.in.Context(), request)
	if err != nil {
		return apierrors.NewTooManyRequests(err.Error(), 1)
	}
	defer turn.End()
	for err = serve(v); errors.Is(err, errStale); err = serve(v) {
		v.tries++
	}
	return err
}

func (v *visit) findPlace() (err error) {
	if v.Self, err = ask[insights.Self](v, "self", nil); err != nil {
		return err
	}
	name, project := chi.URLParam(v.in, "organization"), chi.URLParam(v.in, "project")
	if name == "" {
		return nil
	}
	v.Org, err = ask[insights.Organization](v, "organization", url.Values{"organization": {name}, "project": {project}})
	if err == nil && project != "" && v.Org.Project == nil {
		return errNoSuchProject
	} else if cause, _ := apierrors.StatusCause(err, refusal.CodeCause); cause.Message == refusal.SpaceUnknown.Name {
		return errNoSuchOrganization
	}
	return err
}

func (v *visit) askToSignIn(notice string) error {
	query := url.Values{}
	if v.in.URL.Path != root {
		query.Set("next", v.in.URL.RequestURI())
	}
	return v.redirect(withQuery(root+"sign-in", query), notice)
}

// redirect takes an address that the console has made, and the key of a notice or "".
func (v *visit) redirect(address, notice string) error {
	target, err := url.Parse(address)
	if err != nil {
		return err
	}
	if query := target.Query(); notice != "" {
		query.Set("notice", notice)
		target.RawQuery = query.Encode()
	}
	v.out.Header().Set("Location", target.String())
	v.out.WriteHeader(http.StatusSeeOther)
	return nil
}

func withQuery(address string, query url.Values) string {
	return (&url.URL{Path: address, RawQuery: query.Encode()}).String()
}

func (v *visit) query(key string) string { return v.in.URL.Query().Get(key) }

// WithThisQuery asks another page the same question.
func (v *visit) WithThisQuery(address string) string { return withQuery(address, v.in.URL.Query()) }

// In returns the address of one of the organization's pages.
func (v *visit) In(parts ...string) string { return organizationURL(v.Org.Name, parts...) }

func organizationURL(name string, parts ...string) string {
	return path.Join(root, "o", name, path.Join(parts...))
}

// origin is the address at which the browser has reached the gateway.
func (v *visit) origin() string { return "https://" + v.in.Host }

func (v *visit) homeNamespace() string { return v1alpha1.Home(v.Org.Name) }

// events passes the gateway's stream of changes on.
func (c *console) events(out http.ResponseWriter, in *http.Request) {
	current, ok := c.currentSignIn(in)
	if !ok {
		http.Error(out, "sign in first", http.StatusUnauthorized)
		return
	}
	stream := in.Clone(in.Context())
	stream.URL = &url.URL{Path: gateway.ChangesPath, RawQuery: in.URL.RawQuery}
	stream.Header = http.Header{"Authorization": {"Bearer " + current.Token}}
	c.Gateway.ServeHTTP(out, stream)
}
