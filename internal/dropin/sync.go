package dropin

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/client-go/kubernetes"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/providers"
)

// syncTimeout keeps a slow API server from failing the login.
const syncTimeout = 3 * time.Second

// syncUser creates the namespace of the user's project, and a RoleBinding for each of the user's roles. It deletes the
// bindings for roles that the user has lost.
func syncUser(
	ctx context.Context, api kubernetes.Interface, config *SyncConfig, who *user.DefaultInfo, delegated bool,
) error {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	project := providers.Entry{
		ID: who.Extra[keystoneauth.ProjectIDExtra][0], Name: who.Extra[keystoneauth.ProjectNameExtra][0],
	}
	namespace := config.Namespace(project, who.Extra[keystoneauth.DomainIDExtra][0])
	if config.Syncs(Projects, project) {
		_, err := api.CoreV1().Namespaces().Get(ctx, namespace, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			_, err = api.CoreV1().Namespaces().Create(ctx,
				&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{})
		}
		if client.IgnoreAlreadyExists(err) != nil {
			return err
		}
	}
	if !config.Syncs(RoleAssignments, project) {
		return nil
	}
	bindings := api.RbacV1().RoleBindings(namespace)
	existing, err := bindings.List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	missing, prefix := slices.Clone(who.Extra[keystoneauth.RolesExtra]), who.UID+"_"
	for _, binding := range existing.Items {
		role, isUsers := strings.CutPrefix(binding.Name, prefix)
		i := slices.Index(missing, role)
		if isUsers && i >= 0 {
			missing = slices.Delete(missing, i, i+1)
		} else if isUsers && !delegated { // an application credential may lack roles that its user still has
			err = errors.Join(err, client.IgnoreNotFound(bindings.Delete(ctx, binding.Name, metav1.DeleteOptions{})))
		}
	}
	for _, role := range missing {
		_, createErr := bindings.Create(ctx, &rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Name: prefix + role},
			Subjects:   []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: who.Name}},
			RoleRef:    rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "ClusterRole", Name: role},
		}, metav1.CreateOptions{})
		err = errors.Join(err, client.IgnoreAlreadyExists(createErr))
	}
	return err
}
