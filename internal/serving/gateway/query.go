package gateway

import (
	"context"
	"fmt"
	"net/url"
	"path"

	"k8s.io/apiserver/pkg/authorization/authorizer"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metainternalversion "k8s.io/apimachinery/pkg/apis/meta/internalversion"
	metascheme "k8s.io/apimachinery/pkg/apis/meta/internalversion/scheme"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/internalversion/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// query is a get, a list or a watch that the gateway answers from the caller's scope.
type query struct {
	*Gateway
	*request
	*scope
	options metainternalversion.ListOptions
	format  format
	// isVersioned is false for an aggregated API, which may not be able to list at a given resourceVersion.
	isVersioned bool
}

func (g *Gateway) serveFiltered(r *request) error {
	a := &r.attributes
	// The API server answers 404 to a path that has a namespace where none belongs, or lacks one before a name.
	isMisplaced := a.Namespace != "" && resourceOf(a) != namespaces || r.namedInPath && filters[resourceOf(a)] == nil
	if isMisplaced || !isFilterable(r.view.Snapshot, a) {
		return errNotMine
	}
	q := &query{Gateway: g, request: r, isVersioned: tenancy.IsBuiltIn(a.APIGroup) || r.view.IsCustom(resourceOf(a))}
	if err := g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) (err error) {
		q.scope, err = g.scopeOf(ctx, *a, r.space)
		return err
	}); err != nil {
		return err
	}
	if err := q.parseOptions(); err != nil {
		return err
	}
	if q.filter != nil || a.Verb == "watch" {
		g.logOwnRead(r)
	}
	switch a.Verb {
	case "watch":
		return q.watch()
	case "get":
		return q.get()
	}
	return q.list()
}

func (q *query) parseOptions() (err error) {
	if q.upgrades() {
		return apierrors.NewBadRequest("the gateway does not serve this read over WebSocket: use a plain GET")
	}
	o := &q.options
	if err := metascheme.ParameterCodec.DecodeParameters(q.in.URL.Query(), metav1.SchemeGroupVersion, o); err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	o.Watch = q.attributes.Verb == "watch"
	if errs := metavalidation.ValidateListOptions(o, true); len(errs) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Group: metav1.GroupName, Kind: "ListOptions"}, "", errs)
	}
	if o.LabelSelector == nil {
		o.LabelSelector = labels.Everything()
	}
	if q.namedInPath {
		o.FieldSelector = fields.OneTermEqualSelector("metadata.name", q.attributes.Name)
	} else if o.FieldSelector == nil {
		o.FieldSelector = fields.Everything()
	}
	q.format, err = formatOf(q.in)
	return err
}

// collectionPath returns the path of a request's resource in a namespace, or in the whole cluster.
func collectionPath(a authorizer.AttributesRecord, namespace string) string {
	prefix := "/apis"
	if a.APIGroup == "" {
		prefix = "/api"
	}
	if namespace != "" {
		namespace = "namespaces/" + namespace
	}
	return path.Join(prefix, a.APIGroup, a.APIVersion, namespace, a.Resource)
}

func selectorQuery(byLabels, byFields fmt.Stringer) url.Values {
	query := url.Values{}
	for name, selector := range map[string]fmt.Stringer{"labelSelector": byLabels, "fieldSelector": byFields} {
		if text := selector.String(); text != "" {
			query.Set(name, text)
		}
	}
	return query
}

// shape says how to find the facts in an item that was read in the given format.
func (q *query) shape(f format) watches.Shape {
	resource := resourceOf(&q.attributes)
	return watches.Shape{
		IsTable: f.as == tableKind,
		HasBody: resource == volumes || resource.Resource == "priorityclasses" && q.filter != nil,
	}
}

// formatWithFacts returns the format in which to read items that must be filtered, to send them in the given one.
func (q *query) formatWithFacts(f format) format { return f.withFacts(q.shape(f).HasBody) }

func (q *query) redaction() func(*object) error {
	if q.filter == nil {
		return nil
	}
	return q.filter.redact
}
