package views

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"

	"github.com/go-chi/chi/v5"
	"github.com/go-chi/chi/v5/middleware"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/endpoints/request"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type handler struct {
	// lifetime is the server's context. Every watch ends when it does.
	lifetime context.Context
	source   tenancy.Source
	// The cost of a list grows with the number of namespaces that the caller may be in, so each tenant is rate limited.
	lists   *budget.Budgets
	turns   *budget.Turns
	feed    *state.Feed
	watches watchCounts
}

// Handler returns the routes of the views' listener, which only the API server's front proxy may call.
func Handler(
	ctx context.Context, source tenancy.Source, feed *state.Feed, turns *budget.Turns, proxy *Proxy,
) http.Handler {
	return proxy.authenticate(Routes(ctx, source, feed, turns))
}

// Routes serves the views to the user in each request's context.
func Routes(ctx context.Context, source tenancy.Source, feed *state.Feed, turns *budget.Turns) http.Handler {
	h := &handler{lifetime: ctx, source: source, lists: budget.New(20, 100), turns: turns, feed: feed}
	group, prefix := Group(), "/apis/"+groupVersion.String()
	group.TypeMeta = metaType("APIGroup")
	router := chi.NewRouter()
	router.Use(middleware.StripSlashes)
	router.Get("/apis/"+group.Name, func(out http.ResponseWriter, _ *http.Request) { send(out, http.StatusOK, group) })
	router.Get(prefix, func(out http.ResponseWriter, in *http.Request) {
		send(out, http.StatusOK, resourceList(presenterOf(in.Context()) != nil))
	})
	for resource := range kinds {
		serve := func(out http.ResponseWriter, in *http.Request) {
			if err := h.serve(resource, out, in); err != nil {
				fail(out, err)
			}
		}
		router.Get(prefix+"/"+resource, serve)
		router.Get(prefix+"/"+resource+"/{name}", serve)
	}
	return router
}

func metaType(kind string) metav1.TypeMeta { return metav1.TypeMeta{APIVersion: "v1", Kind: kind} }

var errUndecided = apierrors.NewServiceUnavailable("tenantgate could not tell what you are part of: try again shortly")

func (h *handler) serve(resource string, out http.ResponseWriter, in *http.Request) *apierrors.StatusError {
	who, _ := request.UserFrom(in.Context())
	parameters, name := in.URL.Query(), chi.URLParam(in, "name")
	byLabels, labelsErr := labels.Parse(parameters.Get("labelSelector"))
	byFields, fieldsErr := fields.ParseSelector(parameters.Get("fieldSelector"))
	if err := errors.Join(labelsErr, fieldsErr); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	if name != "" {
		byFields = fields.OneTermEqualSelector("metadata.name", name)
	}
	snapshot, err := h.source.Snapshot()
	if err != nil {
		return errUndecided
	}
	tenant := cmp.Or(snapshot.Caller(who).Tenant, &tenancy.Tenant{}).Name
	if !h.lists.Of(tenant).Allow() {
		return apierrors.NewTooManyRequests("your tenant reads organizations and projects too often", 1)
	}
	q := &query{
		source:  h.source,
		who:     who,
		kind:    kinds[resource],
		fields:  byFields,
		labels:  byLabels,
		present: presenterOf(in.Context()),
	}
	list, err := h.list(in.Context(), tenant, q)
	if refusal, refused := errors.AsType[*budget.Refusal](err); refused {
		return apierrors.NewTooManyRequests(refusal.Reason, int(refusal.Wait.Seconds()))
	}
	asTable := wantsTable(in)
	watching, _ := strconv.ParseBool(parameters.Get("watch"))
	switch {
	case err != nil:
		return errUndecided
	case watching:
		return h.watch(tenant, q, list, asTable, out, in)
	case name != "" && len(list.Items) == 0:
		// Another tenant's object gets the same answer as a missing one, so that its name is not revealed.
		return apierrors.NewNotFound(groupVersion.WithResource(resource).GroupResource(), name)
	case asTable:
		send(out, http.StatusOK, tableOf(q.kind, list.ResourceVersion, list.Items))
	case name != "":
		send(out, http.StatusOK, list.Items[0])
	default:
		send(out, http.StatusOK, list)
	}
	return nil
}

// list waits for the tenant's turn and runs the query. The system tenant is not charged for the time.
func (h *handler) list(ctx context.Context, tenant string, q *query) (*wire.ViewList, error) {
	if tenant == v1alpha1.SystemTenant {
		tenant = ""
	}
	turn, err := h.turns.Begin(ctx, budget.Request{Tenant: tenant})
	if err != nil {
		return nil, err
	}
	defer turn.End()
	return q.list(turn)
}

func send(out http.ResponseWriter, code int, body any) {
	out.Header().Set("Content-Type", "application/json")
	out.WriteHeader(code)
	_ = json.NewEncoder(out).Encode(body) // fails only if the client has left
}

func fail(out http.ResponseWriter, err *apierrors.StatusError) {
	status := err.Status()
	status.TypeMeta = metaType("Status")
	send(out, int(status.Code), status)
}
