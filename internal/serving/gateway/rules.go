package gateway

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// maxNamedRights limits the rights that a rules review takes from the caller's roles.
const maxNamedRights = 5000

// rightsList is the work of one rules review. No rule can say "everything except", so the review does not copy the
// caller's rules. It collects single rights that the caller might hold, and decides each of them.
type rightsList struct {
	// verbs has the verbs to try on each target. paths has those for each non-resource path.
	verbs map[target]sets.Set[string]
	paths map[string]sets.Set[string]
	named int
}

// target has a resource as RBAC writes it, such as "pods/log". Its name is empty for all objects.
type target struct{ group, resource, name string }

// serveRulesReview answers a SelfSubjectRulesReview, which the API server would answer from RBAC alone.
func (g *Gateway) serveRulesReview(r *request) error {
	var review authorizationv1.SelfSubjectRulesReview
	if err := readReview(r, "selfsubjectrulesreviews", &review); err != nil {
		return err
	}
	namespace := review.Spec.Namespace
	if namespace == "" {
		return errNotMine // the API server requires one
	}
	served, err := g.catalog.resources(r.in.Context(), g.upstream)
	if err != nil {
		return err
	}
	if err := g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) error {
		rights, err := possibleRights(ctx, &r.view, namespace, served)
		if err == nil {
			review.Status, err = g.decideEach(ctx, r, namespace, rights)
		}
		return err
	}); err != nil {
		return err
	}
	return r.out.sendObject(http.StatusCreated, &review)
}

// possibleRights returns every verb of every served resource, and what the caller's roles name besides.
func possibleRights(
	ctx context.Context, view *tenancy.Resolver, namespace string, served map[target][]string,
) (*rightsList, error) {
	rights := &rightsList{verbs: map[target]sets.Set[string]{}, paths: map[string]sets.Set[string]{}}
	for t, verbs := range served {
		if !isForeignGroup(view.View, t.group) {
			addVerbs(rights.verbs, t, verbs)
		}
	}
	everyVerb := []string{"get", "list", "watch", "update", "patch", "delete"}
	addVerbs(rights.verbs, target{resource: namespaces.Resource, name: namespace}, everyVerb)
	for _, tenant := range workplaces(view.Snapshot, view.Caller) {
		addVerbs(rights.verbs, target{v1alpha1.Group, "tenants", tenant.Name}, everyVerb)
		addVerbs(rights.verbs, target{v1alpha1.Group, "tenantclasses", tenant.Spec.Class}, everyVerb)
	}
	// The roles of a namespace that the caller may not know of must not shape the answer.
	place := view.PlaceOf(namespace)
	if mayKnow, err := view.MayKnowOf(ctx, view.Caller, place); err != nil {
		return nil, err
	} else if !mayKnow {
		place = tenancy.Cluster()
	}
	held, err := view.Holdings(ctx, view.Caller, place)
	for _, grant := range slices.AppendSeq(held, view.ClusterRBAC(view.Caller, place)) {
		rights.addNamed(grant.Rules, served)
	}
	return rights, err
}

// addNamed adds the rights that discovery cannot tell: those for a path, for one object, or with a verb like "bind".
func (l *rightsList) addNamed(rules rbac.Rules, served map[target][]string) {
	for _, rule := range rules {
		for _, path := range rule.NonResourceURLs {
			addVerbs(l.paths, path, []string{"get"})
		}
		names := rule.ResourceNames
		if len(names) == 0 {
			names = []string{""}
		}
		for _, group := range rule.APIGroups {
			for _, resource := range rule.Resources {
				verbs := rule.Verbs
				if slices.Contains(verbs, "*") {
					verbs = served[target{group: group, resource: resource}]
				}
				if l.named += len(names) * max(len(verbs), 1); l.named > maxNamedRights {
					return
				}
				for _, name := range names {
					if !strings.Contains(group+resource, "*") {
						addVerbs(l.verbs, target{group, resource, name}, verbs)
					}
				}
			}
		}
	}
}

func addVerbs[K comparable](to map[K]sets.Set[string], key K, verbs []string) {
	if to[key] == nil {
		to[key] = sets.New[string]()
	}
	to[key].Insert(verbs...)
}

func (g *Gateway) decideEach(
	ctx context.Context, r *request, namespace string, rights *rightsList,
) (status authorizationv1.SubjectRulesReviewStatus, _ error) {
	status.ResourceRules = []authorizationv1.ResourceRule{}
	status.NonResourceRules = []authorizationv1.NonResourceRule{}
	if status.Incomplete = rights.named > maxNamedRights; status.Incomplete {
		status.EvaluationError = "your roles name too many rights to list them all"
	}
	onAll := map[target][]string{}
	for _, t := range slices.SortedFunc(maps.Keys(rights.verbs), compareTargets) {
		resource, subresource, _ := strings.Cut(t.resource, "/")
		verbs, err := g.servedVerbs(ctx, rights.verbs[t].Delete(onAll[target{t.group, t.resource, ""}]...),
			authorizer.AttributesRecord{
				User: r.attributes.User, ResourceRequest: true, Namespace: namespace,
				APIGroup: t.group, APIVersion: "*", Resource: resource, Subresource: subresource, Name: t.name,
			})
		if err != nil {
			return status, err
		} else if len(verbs) == 0 {
			continue
		}
		rule := authorizationv1.ResourceRule{
			Verbs:     verbs,
			APIGroups: []string{t.group},
			Resources: []string{t.resource},
		}
		if t.name == "" {
			onAll[t] = verbs
		} else {
			rule.ResourceNames = []string{t.name}
		}
		status.ResourceRules = append(status.ResourceRules, rule)
	}
	for _, path := range slices.Sorted(maps.Keys(rights.paths)) {
		verbs, err := g.servedVerbs(ctx, rights.paths[path],
			authorizer.AttributesRecord{User: r.attributes.User, Path: path})
		if err != nil {
			return status, err
		} else if len(verbs) > 0 {
			status.NonResourceRules = append(status.NonResourceRules,
				authorizationv1.NonResourceRule{Verbs: verbs, NonResourceURLs: []string{path}})
		}
	}
	return status, nil
}

// compareTargets puts all objects of a resource before single ones.
func compareTargets(a, b target) int {
	return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.resource, b.resource), cmp.Compare(a.name, b.name))
}

// servedVerbs returns the verbs with which the request succeeds, at the API server or at the gateway.
func (g *Gateway) servedVerbs(
	ctx context.Context, verbs sets.Set[string], request authorizer.AttributesRecord,
) (served []string, _ error) {
	for _, request.Verb = range sets.List(verbs) {
		refused, err := g.decide(ctx, request)
		if err != nil {
			return nil, err
		}
		if refused != nil && filters[resourceOf(request)] != nil {
			_, err := g.scopeOf(ctx, request, "")
			if _, seesNothing := errors.AsType[*refusal.Refusal](err); err == nil {
				refused = nil
			} else if !seesNothing && !errors.Is(err, errNotMine) {
				return nil, err
			}
		}
		if refused == nil {
			served = append(served, request.Verb)
		}
	}
	return served, nil
}
