package gateway

import (
	"context"
	"errors"
	"net/http"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
	"github.com/tenantgate/tenantgate/internal/serving/views"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// serveViews serves organizations and projects, whether or not the cluster has their APIService. Only the gateway lets
// a client write them, and shows them under the names that it chose.
func (g *Gateway) serveViews(r *request) error {
	if groupInPath(r.in.URL.Path) != v1alpha1.ViewsGroup {
		return errNotMine
	}
	if err := g.serveStoredView(r); !errors.Is(err, errNotMine) {
		return err
	}
	if err := g.checkAllowed(r.in.Context(), r.attributes); err != nil {
		return err
	}
	return g.serveWhileAllowed(r, http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		g.Views.ServeHTTP(out, in.WithContext(views.AtGateway(in.Context(), r.present)))
	}))
}

// present implements views.Presenter. A space shows only its own projects.
func (r *request) present(ctx context.Context, view *tenancy.Resolver, item *wire.View) (isShown bool) {
	tenant := view.Tenant(item.Labels[v1alpha1.TenantKey])
	organization := tenant.Name
	chosen := tenant.ChosenName()
	if creator := tenant.Spec.Creator; chosen != "" && creator != nil && creator.Name == view.Caller.User.GetName() {
		if called, _ := tenantCalled(ctx, view, chosen); called == tenant {
			organization = chosen
		}
	}
	if item.Status.Organization == "" {
		if item.Name = organization; chosen != "" {
			item.Labels[v1alpha1.NameLabel] = chosen
		}
		return true
	}
	item.Status.Organization = organization
	if r.space == "" || r.space == space.All {
		return true
	}
	item.Name = r.out.names.OwnNamespace(item.Name)
	return tenant.Name == r.space
}
