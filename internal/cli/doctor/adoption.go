package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func (e *examination) bindings(ctx context.Context) error {
	var local rbacv1.RoleBindingList
	var global rbacv1.ClusterRoleBindingList
	if err := errors.Join(e.objects.List(ctx, &local), e.objects.List(ctx, &global)); err != nil {
		return err
	}
	for _, binding := range global.Items {
		e.subjects(tenancy.Object{Kind: "ClusterRoleBinding", Name: binding.Name}, tenancy.Cluster(), binding.Subjects)
	}
	for _, binding := range local.Items {
		e.subjects(tenancy.Object{Kind: "RoleBinding", Namespace: binding.Namespace, Name: binding.Name},
			e.snapshot.PlaceOf(binding.Namespace), binding.Subjects)
	}
	return nil
}

func (e *examination) subjects(binding tenancy.Object, place tenancy.Place, subjects []rbacv1.Subject) {
	for _, subject := range subjects {
		switch tenant := e.tenantOf(subject, binding.Namespace); {
		case tenant == "":
			e.found(Warning, "unless its credential names a tenant, it is refused: "+
				"give it one, or use --system-user, --system-group or --default-tenant",
				"%s %q of %s has no tenant", subject.Kind, subject.Name, binding)
		case tenant != v1alpha1.SystemTenant && tenant != place.Space() && tenant != place.Tenant.CreatorTenant():
			e.found(Warning, "a binding does not cross the boundary: share with an AccessPolicy, "+
				"or leave the subject's namespace unlabelled",
				"%s names %s %q of tenant %q, from outside it", binding, subject.Kind, subject.Name, tenant)
		}
	}
}

// tenantOf takes a name that could be anybody's for the system's, which draws no finding.
func (e *examination) tenantOf(subject rbacv1.Subject, namespace string) string {
	// Most users of a cluster without us have a certificate.
	who := &user.DefaultInfo{
		Name: subject.Name, Groups: []string{user.AllAuthenticated},
		Extra: map[string][]string{user.CredentialIDKey: {"X509SHA256="}},
	}
	switch accounts, ofAccounts := strings.CutPrefix(subject.Name, serviceaccount.ServiceAccountGroupPrefix); {
	case subject.Kind == rbacv1.ServiceAccountKind:
		who.Name = serviceaccount.MakeUsername(cmp.Or(subject.Namespace, namespace), subject.Name)
	case ofAccounts:
		who.Name = serviceaccount.MakeUsername(accounts, "any")
	case subject.Kind == rbacv1.GroupKind && !strings.HasPrefix(subject.Name, "system:"):
		who.Name, who.Groups = "anybody", append(who.Groups, subject.Name)
	}
	provider, _, _ := strings.Cut(subject.Name, ":")
	if tenant := e.snapshot.Caller(who).Tenant; tenant != nil && e.snapshot.Provider(provider) == nil {
		return tenant.Name
	}
	if e.snapshot.Provider(provider) != nil || strings.HasPrefix(who.Name, "system:") ||
		strings.HasPrefix(subject.Name, "kubeadm:") {
		return v1alpha1.SystemTenant
	}
	return ""
}

var (
	daemonSets  = schema.GroupResource{Group: "apps", Resource: "daemonsets"}
	deployments = schema.GroupResource{Group: "apps", Resource: "deployments"}
)

func (e *examination) workloads(ctx context.Context) error {
	wanted := func(resource schema.GroupResource) bool {
		return resource == daemonSets || resource == deployments ||
			e.snapshot.IsCustom(resource) && !e.snapshot.IsPublished(resource) && !e.snapshot.IsClusterScoped(resource)
	}
	said := map[string]bool{}
	once := func(mend, format string, args ...any) {
		if text := fmt.Sprintf(format, args...); !said[text] {
			said[text] = true
			e.found(Warning, mend, "%s", text)
		}
	}
	return e.State.EachObject(ctx, "", wanted, func(resource string, object *unstructured.Unstructured) error {
		namespace, kind := object.GetNamespace(), object.GroupVersionKind()
		priority, _, _ := unstructured.NestedString(object.Object, "spec", "template", "spec", "priorityClassName")
		switch inTenant := e.snapshot.PlaceOf(namespace).IsTenantNamespace(); {
		case inTenant && kind.Group != daemonSets.Group:
			once("tenants cannot write them: annotate the CRD "+v1alpha1.PublishedAnnotation+
				"=true, if you trust its controller",
				"namespace %q has %s.%s, which are not published", namespace, resource, kind.Group)
		case inTenant && resource == daemonSets.Resource:
			once("move it to a namespace of the system's, or make it a Deployment",
				"a tenant's namespace %q has DaemonSet %q", namespace, object.GetName())
		case inTenant || kind.Group != daemonSets.Group || namespace == metav1.NamespaceSystem ||
			namespace == v1alpha1.SystemHome || slices.Contains(e.ExemptNamespaces, namespace):
		case resource == daemonSets.Resource || strings.HasPrefix(priority, "system-"):
			once("if the cluster needs it while tenantgate is down, "+
				"give --exempt-namespace to serve and apiserver-config",
				"namespace %q runs an add-on, and is not exempt", namespace)
		}
		return nil
	})
}
