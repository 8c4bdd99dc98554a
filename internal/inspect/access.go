package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Permission is some verbs on one resource or path.
type Permission struct {
	// Namespaces is empty for the cluster and all namespaces.
	Namespaces []string `json:"namespaces"`
	Resource   string   `json:"resource"`
	// Name limits it to one object.
	Name  string   `json:"name,omitempty"`
	Verbs []string `json:"verbs"`
	Grant *Grant   `json:"grant,omitempty"`
}

// Permissions are what one identity may do. Even a "*" excludes the requests that no tenant may make.
type Permissions []Permission

// Access collects the rights in the user's grants, and keeps those that the authorizer allows. If namespace is set, it
// looks only in that namespace.
func Access(ctx context.Context, source Source, who user.Info, namespace string) (Permissions, error) {
	view, err := tenancy.NewResolver(ctx, source, who, namespace, false)
	if err = cmp.Or(err, view.Unsure); err != nil {
		return nil, err
	}
	if view.Caller.Tenant == nil {
		return nil, fmt.Errorf("%q has no tenant, and is told: %w", who.GetName(), view.Caller.NoTenant)
	}
	names := []string{namespace}
	if namespace == "" {
		for each := range view.Namespaces() {
			names = append(names, each.Name)
		}
		slices.Sort(names)
	} else if view.Namespace(namespace) == nil {
		return nil, fmt.Errorf("namespace %q does not exist", namespace)
	}

	lister := &lister{
		source: source, view: view, rows: map[string]int{}, everywhere: map[rbac.Right]bool{}, all: Permissions{},
	}
	for _, name := range names {
		if err := lister.list(ctx, name); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(lister.all, func(a, b Permission) int {
		return cmp.Or(slices.Compare(a.Namespaces, b.Namespaces), strings.Compare(a.Resource, b.Resource),
			strings.Compare(a.Name, b.Name))
	})
	return lister.all, nil
}

type lister struct {
	source Source
	view   tenancy.Resolver
	all    Permissions
	// rows indexes all, so that namespaces with the same permission share a row. everywhere has the rights that are
	// allowed in all namespaces.
	rows       map[string]int
	everywhere map[rbac.Right]bool
}

func (l *lister) list(ctx context.Context, namespace string) error {
	var here Permissions
	rights, err := l.candidates(ctx, namespace)
	if err != nil {
		return err
	}
	rows := map[[3]string]int{}
	for _, right := range rights {
		request := right.Request()
		request.User, request.Namespace = l.view.Caller.User, namespace
		if namespace != "" && right.Target() == "namespaces" && !right.Named {
			request.Name = namespace
		}
		e, err := ask(ctx, l.source, *request)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if !allowed(e) || e.Place.Name != namespace {
			continue
		}
		if e.Place == tenancy.AllNamespaces() {
			l.everywhere[right] = true
		}
		grant := describe(l.source, e)
		key := [3]string{right.Target(), right.Name, grant.String()}
		i, known := rows[key]
		if !known {
			i, rows[key], here = len(here), len(here),
				append(here, Permission{
					Namespaces: []string{}, Resource: right.Target(), Name: right.Name, Grant: grant,
				})
		}
		here[i].Verbs = append(here[i].Verbs, right.Verb)
	}
	for _, permission := range here {
		l.merge(permission, namespace)
	}
	return nil
}

func (l *lister) merge(p Permission, namespace string) {
	if slices.Sort(p.Verbs); slices.Contains(p.Verbs, "*") {
		p.Verbs = []string{"*"}
	}
	key := fmt.Sprintf("%v %q %q %q %s", namespace == "", p.Resource, p.Name, p.Verbs, p.Grant)
	i, known := l.rows[key]
	if !known {
		i, l.rows[key], l.all = len(l.all), len(l.all), append(l.all, p)
	}
	if namespace != "" {
		l.all[i].Namespaces = append(l.all[i].Namespaces, namespace)
	}
}

// maxRights bounds the work. A tenant's Role of a few kilobytes can expand to a billion rights.
const maxRights = 100_000

var everyVerb = []string{"*", "create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}

// candidates returns the rights worth asking about. They include the rights of the tenant's ceiling. Under a ceiling,
// a request for a granted "*" is refused, but the single rights that the ceiling lists are allowed.
func (l *lister) candidates(ctx context.Context, namespace string) (rights []rbac.Right, err error) {
	caller, place := l.view.Caller, tenancy.Cluster()
	var rules rbac.Rules
	if namespace != "" {
		place = l.view.PlaceOf(namespace)
	} else if !caller.IsSystem() {
		rules = l.tenantLevelRules()
	}
	if namespace != "" && !caller.IsSystem() {
		if mayKnow, err := l.view.MayKnowOf(ctx, caller, place); !mayKnow {
			return nil, err
		}
	}
	for grant, err := range l.view.Grants(ctx, caller, place) {
		if err != nil {
			return nil, err
		}
		rules = append(rules, grant.Rules...)
	}
	for grant := range l.view.ClusterRBAC(caller, place) {
		rules = append(rules, grant.Rules...)
	}
	if place.Tenant != nil && place.Tenant.Spec.Ceiling != "" {
		rules = append(rules, l.view.Role("", place.Tenant.Spec.Ceiling)...)
	}
	seen, count := map[rbac.Right]bool{}, 0
	for right := range rules.Rights() {
		if count++; count > maxRights {
			return nil, fmt.Errorf("the rules in namespace %q spell out more than %d rights: "+
				"ask about one with explain, or about another namespace with -n", namespace, maxRights)
		}
		resource := schema.GroupResource{Group: right.APIGroup, Resource: right.Resource}
		if namespace != "" && (right.Path != "" || l.view.IsClusterScoped(resource) && right.Target() != "namespaces") {
			continue
		}
		verbs := []string{right.Verb}
		if right.Verb == "*" {
			verbs = everyVerb
		}
		for _, right.Verb = range verbs {
			createsItself := namespace != "" && right.Target() == "namespaces" && right.Verb == "create"
			if !seen[right] && !l.everywhere[right] && !createsItself {
				seen[right], rights = true, append(rights, right)
			}
		}
	}
	return rights, nil
}

func (l *lister) tenantLevelRules() rbac.Rules {
	var tenants []string
	for tenant := range l.view.Memberships(l.view.Caller) {
		tenants = append(tenants, tenant.Name)
	}
	return rbac.Rules{
		{Verbs: []string{"create"}, APIGroups: []string{""}, Resources: []string{"namespaces"}},
		{
			Verbs: []string{"get", "patch", "update"}, APIGroups: []string{v1alpha1.Group},
			Resources: []string{"tenants"}, ResourceNames: tenants,
		},
	}
}

// Rows implements Report.
func (permissions Permissions) Rows() [][]string {
	rows := [][]string{{"NAMESPACES", "RESOURCE", "NAME", "VERBS", "THROUGH"}}
	for _, p := range permissions {
		const shown = 4
		where := cmp.Or(strings.Join(p.Namespaces[:min(shown, len(p.Namespaces))], ","), "(cluster-wide)")
		if more := len(p.Namespaces) - shown; more > 0 {
			where += fmt.Sprintf(" +%d", more)
		}
		rows = append(rows, []string{where, p.Resource, p.Name, strings.Join(p.Verbs, ","), p.Grant.String()})
	}
	return rows
}
