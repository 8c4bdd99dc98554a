// Package leaks finds the bindings that break the boundary of a managed cluster.
//
// There, a service account reads from the API server with nothing but RBAC in its way. So a binding is a leak if it
// gives a right that tenantgate would deny.
package leaks

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// Source has the state, and the bindings as they are stored.
type Source interface {
	tenancy.Source
	ObjectsInCluster(kind string) iter.Seq[metav1.Object]
}

// Leak is one binding, with the first thing found that it should not allow.
type Leak struct {
	Binding tenancy.Object
	What    string
}

func (l Leak) String() string { return l.Binding.String() + " " + l.What }

// matchesEveryPod reports whether any tenant's pod can be the subject, with its token or without.
func matchesEveryPod(subject rbacv1.Subject) bool {
	groups := []string{user.AllAuthenticated, user.AllUnauthenticated, serviceaccount.AllServiceAccountsGroup}
	return subject.Kind == rbacv1.GroupKind && slices.Contains(groups, subject.Name) ||
		subject.Kind == rbacv1.UserKind && subject.Name == user.Anonymous
}

// Find returns the leaks, sorted. It reads every binding.
func Find(ctx context.Context, source Source) (found []Leak, _ error) {
	snapshot, err := source.Snapshot()
	if err != nil {
		return nil, err
	}
	f := finder{snapshot, subjectaccessreview.New(source)}
	for _, kind := range []string{"ClusterRoleBinding", state.BindingKind} {
		for object := range source.ObjectsInCluster(kind) {
			binding := tenancy.ObjectOf(object)
			for _, subject := range subjectsOf(object) {
				what, err := f.check(ctx, binding, subject)
				if err != nil {
					return nil, fmt.Errorf("checking %s: %w", binding, err)
				} else if what != "" {
					found = append(found, Leak{binding, what})
					break
				}
			}
		}
	}
	slices.SortFunc(found, func(a, b Leak) int { return cmp.Compare(a.String(), b.String()) })
	return found, nil
}

func subjectsOf(object metav1.Object) []rbacv1.Subject {
	switch binding := object.(type) {
	case *rbacv1.RoleBinding:
		return binding.Subjects
	case *rbacv1.ClusterRoleBinding:
		return binding.Subjects
	}
	return nil
}

type finder struct {
	*tenancy.Snapshot
	authorizer *subjectaccessreview.Authorizer
}

// check returns "" if the binding gives the subject nothing that it should not have.
func (f finder) check(ctx context.Context, binding tenancy.Object, subject rbacv1.Subject) (what string, _ error) {
	place, isGroup := f.PlaceOf(binding.Namespace), subject.Kind == rbacv1.GroupKind
	if tenant, isFence := strings.CutPrefix(subject.Name, v1alpha1.AllowedGroupPrefix); isFence && isGroup {
		isOurs := binding.Namespace == "" && binding.Name == install.TenantLevelGroup && subject.Name == binding.Name
		if isOurs || place.Namespace != nil && place.Namespace.Space == tenant {
			return "", nil
		}
		return fmt.Sprintf("names the gateway's group %q outside that tenant's namespaces", subject.Name), nil
	}
	if matchesEveryPod(subject) {
		// This caller has no tenant, so it is denied all that is not public.
		anybody := &user.DefaultInfo{Name: subject.Name}
		if isGroup {
			anybody.Name, anybody.Groups = serviceaccount.MakeUsername("", ""), []string{subject.Name}
		}
		return f.firstDenied(ctx, binding, anybody, fmt.Sprintf("every pod, as %q,", subject.Name))
	}
	namespace := rbac.AccountNamespace(subject)
	if namespace == "" || !f.isTenants(namespace) ||
		place.IsTenantNamespace() && !f.NamesOutsider(place.Tenant, subject) {
		return "", nil
	}
	account := &user.DefaultInfo{Name: subject.Name}
	switch subject.Kind {
	case rbacv1.ServiceAccountKind:
		account.Name = serviceaccount.MakeUsername(namespace, subject.Name)
	case rbacv1.GroupKind:
		account.Name, account.Groups = serviceaccount.MakeUsername(namespace, "any"), []string{subject.Name}
	}
	return f.firstDenied(ctx, binding, account, fmt.Sprintf("the tenant's %q", account.Name))
}

// isTenants reports whether a namespace is a tenant's, or is one that a tenant could create.
func (f finder) isTenants(name string) bool {
	if namespace := f.Namespace(name); namespace != nil {
		return !namespace.IsSystem()
	}
	holder := f.PrefixHolder(name)
	return holder != nil && !holder.IsSystem()
}

func (f finder) firstDenied(ctx context.Context, binding tenancy.Object, who user.Info, whom string) (string, error) {
	for grant := range f.ClusterRBAC(f.Caller(who), tenancy.Place{Name: binding.Namespace}) {
		if grant.Origin != binding {
			continue
		}
		for right := range grant.Rules.Rights() {
			request := right.Request()
			request.User, request.Namespace = who, binding.Namespace
			// Kubernetes means the trust bundles and the namespace kube-public to be read by all.
			isPublic := right.Resource == "clustertrustbundles" || binding.Namespace == metav1.NamespacePublic
			if isPublic && request.IsReadOnly() ||
				!request.ResourceRequest && binding.Namespace != "" { // a RoleBinding gives no path
				continue
			}
			if e, err := f.authorizer.Explain(ctx, request); e == nil {
				return "", err
			} else if e.Decision == authorizer.DecisionDeny {
				return fmt.Sprintf("lets %s %s", whom, right), nil
			}
		}
	}
	return "", nil
}
