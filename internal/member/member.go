// Package member does what "tenantgate owner" and "tenantgate project" are asked, with
// the user's own credentials. It decides nothing: the API server and our webhooks do.
package member

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/cluster"
	"github.com/tenantgate/tenantgate/internal/views"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Client acts as one user.
type Client struct {
	objects client.Client
	typed   kubernetes.Interface
}

// New does no I/O.
func New(config *rest.Config) (*Client, error) {
	objects, objectsErr := cluster.NewClient(config)
	typed, typedErr := kubernetes.NewForConfig(config)
	return &Client{objects, typed}, errors.Join(objectsErr, typedErr)
}

// Owned is a Tenant or a namespace. Exactly one field is set.
type Owned struct{ Tenant, Project string }

// AddOwner changes nothing if the owner is listed already.
func (c *Client) AddOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of, func(owners []v1alpha1.Subject, tenantOf func(v1alpha1.Subject) string) ([]v1alpha1.Subject, error) {
		if slices.ContainsFunc(owners, func(listed v1alpha1.Subject) bool {
			return sameName(listed, owner) && tenantOf(listed) == tenantOf(owner)
		}) {
			return owners, nil
		}
		return append(owners, owner), nil
	})
}

// RemoveOwner removes every entry for the owner. If its tenant is not given, only one tenant's may have that name.
func (c *Client) RemoveOwner(ctx context.Context, of Owned, owner v1alpha1.Subject) error {
	return c.editOwners(ctx, of, func(owners []v1alpha1.Subject, tenantOf func(v1alpha1.Subject) string) ([]v1alpha1.Subject, error) {
		tenants := map[string]bool{}
		left := slices.DeleteFunc(slices.Clone(owners), func(listed v1alpha1.Subject) bool {
			meant := sameName(listed, owner) && (owner.Tenant == "" || tenantOf(listed) == tenantOf(owner))
			if meant {
				tenants[tenantOf(listed)] = true
			}
			return meant
		})
		switch len(tenants) {
		case 0:
			return nil, fmt.Errorf("%s %q is not among the owners", owner.Kind, owner.Name)
		case 1:
			return left, nil
		}
		return nil, fmt.Errorf("owners of the tenants %q are called %q: choose one with --of-tenant", slices.Sorted(maps.Keys(tenants)), owner.Name)
	})
}

func sameName(a, b v1alpha1.Subject) bool {
	return a.Kind == b.Kind && a.Namespace == b.Namespace && a.Name == b.Name
}

// tenantsIn returns what tells the tenant of an entry, which it may leave out.
func tenantsIn(object *v1alpha1.Tenant) func(v1alpha1.Subject) string {
	tenant := &tenancy.Tenant{Name: object.Name, Spec: object.Spec}
	return func(entry v1alpha1.Subject) string {
		if tenant.IsLocal(entry) {
			return cmp.Or(tenant.CreatorTenant(), tenant.Name)
		}
		return entry.Tenant
	}
}

// editOwners starts again if somebody else changed the list meanwhile.
func (c *Client) editOwners(ctx context.Context, of Owned, edit func([]v1alpha1.Subject, func(v1alpha1.Subject) string) ([]v1alpha1.Subject, error)) error {
	return retry.RetryOnConflict(retry.DefaultRetry, func() (err error) {
		if of.Tenant != "" {
			var tenant v1alpha1.Tenant
			if err := c.objects.Get(ctx, client.ObjectKey{Name: of.Tenant}, &tenant); err != nil {
				return err
			}
			patch := client.MergeFromWithOptions(tenant.DeepCopy(), client.MergeFromWithOptimisticLock{})
			if tenant.Spec.Owners, err = edit(tenant.Spec.Owners, tenantsIn(&tenant)); err != nil {
				return err
			}
			return c.objects.Patch(ctx, &tenant, patch)
		}
		var namespace corev1.Namespace
		if err := c.objects.Get(ctx, client.ObjectKey{Name: of.Project}, &namespace); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
		owners, err := v1alpha1.ParseOwners(cmp.Or(namespace.Annotations[v1alpha1.OwnersAnnotation], "[]"))
		if err == nil {
			tenant := &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: namespace.Labels[v1alpha1.TenantKey]}}
			_ = c.objects.Get(ctx, client.ObjectKeyFromObject(tenant), tenant) // a guest may not, and is asked for --of-tenant in doubt
			owners, err = edit(owners, tenantsIn(tenant))
		}
		if err != nil {
			return err
		}
		encoded, _ := json.Marshal(owners) // it has only strings
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, v1alpha1.OwnersAnnotation, string(encoded))
		return c.objects.Patch(ctx, &namespace, patch)
	})
}

// CreateProject needs a tenant only from a system caller: a member's follows from the name.
func (c *Client) CreateProject(ctx context.Context, name, tenant string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if tenant != "" {
		namespace.Labels = map[string]string{v1alpha1.TenantKey: tenant}
	}
	return c.objects.Create(ctx, namespace)
}

// DeleteProject refuses a namespace that is no project, even to an administrator.
func (c *Client) DeleteProject(ctx context.Context, name string) error {
	var namespace corev1.Namespace
	if err := c.objects.Get(ctx, client.ObjectKey{Name: name}, &namespace); err != nil {
		return err
	}
	if tenant := namespace.Labels[v1alpha1.TenantKey]; tenant == "" || name == v1alpha1.Home(tenant) {
		return fmt.Errorf("namespace %q is not a project", name)
	}
	return c.objects.Delete(ctx, &namespace, client.Preconditions{UID: &namespace.UID})
}

// Projects can be printed.
type Projects []views.Item

// Rows implements inspect.Report.
func (p Projects) Rows() [][]string {
	rows := views.Rows("Project", p)
	for i, heading := range rows[0] {
		rows[0][i] = strings.ToUpper(heading)
	}
	return rows
}

// ListProjects asks the views. Where there are none, it lists all namespaces of one tenant, without members.
func (c *Client) ListProjects(ctx context.Context, tenant string) (Projects, error) {
	get := c.typed.CoreV1().RESTClient().Get().AbsPath("/apis", v1alpha1.ViewsGroup, v1alpha1.GroupVersion.Version, "projects")
	if tenant != "" {
		get.Param("labelSelector", v1alpha1.TenantKey+"="+tenant)
	}
	result := get.Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return c.listNamespaces(ctx, tenant)
	} else if err != nil {
		return nil, err
	}
	var list views.List
	raw, _ := result.Raw()
	err := json.Unmarshal(raw, &list)
	return list.Items, err
}

func (c *Client) listNamespaces(ctx context.Context, tenant string) (Projects, error) {
	self, err := c.typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return nil, err
	}
	for _, group := range self.Status.UserInfo.Groups {
		if own, ok := strings.CutPrefix(group, v1alpha1.TenantGroupPrefix); ok {
			tenant = cmp.Or(tenant, own)
		}
	}
	if tenant == "" {
		return nil, errors.New("this cluster has no list of your projects: name a tenant with --tenant")
	}
	var namespaces corev1.NamespaceList
	err = c.objects.List(ctx, &namespaces, client.MatchingLabels{v1alpha1.TenantKey: tenant})
	projects := Projects{}
	for _, namespace := range namespaces.Items {
		if owners, _ := v1alpha1.ParseOwners(namespace.Annotations[v1alpha1.OwnersAnnotation]); namespace.Name != v1alpha1.Home(tenant) {
			projects = append(projects, views.Item{
				ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, CreationTimestamp: namespace.CreationTimestamp},
				Status:     views.Status{Organization: tenant, Phase: string(namespace.Status.Phase), People: v1alpha1.People{Owners: owners}},
			})
		}
	}
	return projects, err
}
