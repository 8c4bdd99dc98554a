package member

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
)

// CreateProject creates a namespace. Only a system caller must give the tenant. For other callers, admission finds the
// tenant from the name.
func (c *Client) CreateProject(ctx context.Context, name, tenant string) error {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if tenant != "" {
		namespace.Labels = map[string]string{v1alpha1.TenantKey: tenant}
	}
	return c.objects.Create(ctx, namespace)
}

// DeleteProject deletes a project. It refuses any other namespace, even for a cluster administrator.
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

// Projects is a list of projects that can be printed as a table.
type Projects []wire.View

// Rows implements inspect.Report.
func (p Projects) Rows() [][]string {
	rows := wire.ViewRows("Project", p)
	for i, heading := range rows[0] {
		rows[0][i] = strings.ToUpper(heading)
	}
	return rows
}

// ListProjects lists the caller's projects through the views API. If the cluster does not serve that API, it lists all
// namespaces of one tenant instead, without their members.
func (c *Client) ListProjects(ctx context.Context, tenant string) (Projects, error) {
	version := v1alpha1.GroupVersion.Version
	get := c.typed.CoreV1().RESTClient().Get().AbsPath("/apis", v1alpha1.ViewsGroup, version, "projects")
	if tenant != "" {
		get.Param("labelSelector", v1alpha1.TenantKey+"="+tenant)
	}
	result := get.Do(ctx)
	if err := result.Error(); apierrors.IsNotFound(err) {
		return c.listNamespaces(ctx, tenant)
	} else if err != nil {
		return nil, err
	}
	var list wire.ViewList
	raw, _ := result.Raw()
	err := json.Unmarshal(raw, &list)
	return list.Items, err
}

func (c *Client) listNamespaces(ctx context.Context, tenant string) (Projects, error) {
	self, err := c.typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{},
		metav1.CreateOptions{})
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
		if namespace.Name == v1alpha1.Home(tenant) {
			continue
		}
		owners, _ := v1alpha1.ParseOwners(namespace.Annotations[v1alpha1.OwnersAnnotation])
		projects = append(projects, wire.View{
			ObjectMeta: metav1.ObjectMeta{Name: namespace.Name, CreationTimestamp: namespace.CreationTimestamp},
			Status: wire.ViewStatus{
				Organization: tenant, Phase: string(namespace.Status.Phase), People: v1alpha1.People{Owners: owners},
			},
		})
	}
	return projects, err
}
