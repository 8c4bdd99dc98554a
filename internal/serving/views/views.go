// Package views serves organizations and projects as an aggregated API. It decides which of them a caller sees.
// The API server has already authorized the request itself.
package views

import (
	"cmp"
	"context"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var groupVersion = schema.GroupVersion{Group: v1alpha1.ViewsGroup, Version: v1alpha1.GroupVersion.Version}

var kinds = map[string]string{"organizations": "Organization", "projects": "Project"}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: groupVersion.String(), Kind: kind}
}

// A Presenter gives an item the name that the caller uses, and says whether to show it.
type Presenter func(ctx context.Context, view *tenancy.Resolver, item *wire.View) (isShown bool)

type presenterKey struct{}

// AtGateway returns the context for a request to the gateway, which also serves writes.
func AtGateway(ctx context.Context, present Presenter) context.Context {
	return context.WithValue(ctx, presenterKey{}, present)
}

func presenterOf(ctx context.Context) Presenter {
	present, _ := ctx.Value(presenterKey{}).(Presenter)
	return present
}

// query is one caller's list or watch request.
type query struct {
	source tenancy.Source
	who    user.Info
	kind   string
	fields fields.Selector
	labels labels.Selector
	// present is nil, except at the gateway.
	present Presenter

	// snapshot is what the last list was made from. Only a change to one of tenants can change that list.
	snapshot *tenancy.Snapshot
	tenants  []string
}

// list runs the query. The list's resourceVersion is a hash of its content, so that all replicas agree on it.
func (q *query) list(ctx context.Context) (*wire.ViewList, error) {
	view, err := tenancy.NewResolver(ctx, q.source, q.who, "", false)
	if err != nil {
		return nil, err
	}
	q.snapshot, q.tenants = view.Snapshot, nil
	list := &wire.ViewList{TypeMeta: typeOf(q.kind + "List"), Items: []wire.View{}}
	add := func(place tenancy.Place) {
		item := identityOf(q.kind, place)
		if q.present != nil && !q.present(ctx, &view, &item) {
			return
		}
		if q.fields.Matches(fields.Set{"metadata.name": item.Name}) && q.labels.Matches(labels.Set(item.Labels)) {
			item.Status.People = peopleOf(&view, place)
			list.Items = append(list.Items, item)
		}
	}
	if caller := view.Caller; caller.Tenant != nil && caller.Tenant.Inactive() == nil {
		tenants, projects, err := view.PartOf(ctx, caller)
		if err != nil {
			return nil, err
		}
		for i := 0; !caller.IsSystem() && i < len(tenants); i++ {
			q.tenants = append(q.tenants, tenants[i].Name, cmp.Or(tenants[i].MembersFrom(), tenants[i].Name))
		}
		for i := 0; q.kind == "Organization" && i < len(tenants); i++ {
			add(tenancy.Place{Tenant: tenants[i]})
		}
		for i := 0; q.kind == "Project" && i < len(projects); i++ {
			add(view.PlaceOf(projects[i].Name))
		}
	}
	slices.SortFunc(list.Items, func(a, b wire.View) int { return strings.Compare(a.Name, b.Name) })
	hash := fnv.New64a()
	_ = json.MarshalWrite(hash, list.Items) // neither the encoding nor the hash can fail
	list.ResourceVersion = strconv.FormatUint(hash.Sum64()>>1|1, 10)
	return list, nil
}

// ItemOf returns the organization or the project of a place, under its real name.
func ItemOf(view *tenancy.Resolver, kind string, place tenancy.Place) wire.View {
	item := identityOf(kind, place)
	item.Status.People = peopleOf(view, place)
	return item
}

func identityOf(kind string, place tenancy.Place) wire.View {
	item := wire.View{
		TypeMeta: typeOf(kind), Status: wire.ViewStatus{Phase: phaseOf(place)},
		ObjectMeta: metav1.ObjectMeta{
			Name: place.Tenant.Name, CreationTimestamp: place.Tenant.Created,
			Labels: map[string]string{v1alpha1.TenantKey: place.Tenant.Name},
		},
	}
	if project := place.Namespace; project != nil {
		item.Name, item.CreationTimestamp, item.Status.Organization = project.Name, project.Created, place.Tenant.Name
	}
	return item
}

func peopleOf(view *tenancy.Resolver, place tenancy.Place) v1alpha1.People {
	people := view.People(place)
	// A guest in one project sees the organization's owners, but not its members.
	if place.Namespace == nil && isGuest(view.Snapshot, view.Caller, place.Tenant) {
		people.Members, people.MemberCount = nil, 0
	}
	return people
}

func isGuest(snapshot *tenancy.Snapshot, caller *tenancy.Caller, tenant *tenancy.Tenant) bool {
	return !caller.IsSystem() && !snapshot.IsMember(caller, tenant)
}

func phaseOf(place tenancy.Place) string {
	switch tenant := place.Tenant; {
	case tenant.Deleting || place.Namespace != nil && place.Namespace.Terminating:
		return "Terminating"
	case tenant.Pending:
		return "Pending"
	case tenant.Inactive() != nil:
		return "Suspended"
	}
	return "Active"
}
