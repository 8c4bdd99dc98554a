package cluster

import (
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
)

type kind struct {
	object   client.Object
	version  schema.GroupVersion
	resource string
	scope    meta.RESTScope
	only     ctrlcache.ByObject
}

var (
	all            = ctrlcache.ByObject{}
	inSystemHome   = ctrlcache.ByObject{Namespaces: map[string]ctrlcache.Config{v1alpha1.SystemHome: {}}}
	namedAsWeAre   = ctrlcache.ByObject{Field: fields.OneTermEqualSelector("metadata.name", install.Name)}
	inCluster      = meta.RESTScopeRoot
	inANamespace   = meta.RESTScopeNamespace
	core, rbac     = corev1.SchemeGroupVersion, rbacv1.SchemeGroupVersion
	ours, webhooks = v1alpha1.GroupVersion, admissionregistrationv1.SchemeGroupVersion
)

// watched is all that we read. install.Manifests grants exactly this.
var watched = []kind{
	{&corev1.Namespace{}, core, "namespaces", inCluster, all},
	{&corev1.Secret{}, core, "secrets", inANamespace, inSystemHome},
	{&rbacv1.Role{}, rbac, "roles", inANamespace, all},
	{&rbacv1.RoleBinding{}, rbac, "rolebindings", inANamespace, all},
	{&rbacv1.ClusterRole{}, rbac, "clusterroles", inCluster, all},
	{&rbacv1.ClusterRoleBinding{}, rbac, "clusterrolebindings", inCluster, all},
	{&v1alpha1.Tenant{}, ours, "tenants", inCluster, all},
	{&v1alpha1.IdentityProvider{}, ours, "identityproviders", inCluster, all},
	{&admissionregistrationv1.ValidatingWebhookConfiguration{}, webhooks, "validatingwebhookconfigurations", inCluster, namedAsWeAre},
}

func resourceNames() []string {
	names := make([]string, len(watched))
	for i, kind := range watched {
		names[i] = kind.resource
	}
	return names
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, rbacv1.AddToScheme, admissionregistrationv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("registering kinds: %w", err)
	}
	return scheme, nil
}

// newMapper is static, because discovery would need the API server to be up.
func newMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range watched {
		resource := kind.version.WithResource(kind.resource)
		mapper.AddSpecific(kind.version.WithKind(state.KeyOf(kind.object).Kind), resource, resource, kind.scope)
	}
	return mapper
}
