package cluster

import (
	"fmt"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	resourcev1 "k8s.io/api/resource/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
)

// NewClient returns a client for the kinds that we watch, which needs no discovery.
func NewClient(config *rest.Config) (client.WithWatch, error) {
	scheme, err := newScheme()
	if err != nil {
		return nil, err
	}
	return client.NewWithWatch(config, client.Options{Scheme: scheme, Mapper: newMapper(), FieldOwner: install.Name})
}

func newScheme() (*runtime.Scheme, error) {
	scheme := runtime.NewScheme()
	builder := runtime.NewSchemeBuilder(corev1.AddToScheme, rbacv1.AddToScheme, admissionregistrationv1.AddToScheme,
		apiextensionsv1.AddToScheme, nodev1.AddToScheme, resourcev1.AddToScheme,
		schedulingv1.AddToScheme, flowcontrolv1.AddToScheme, v1alpha1.AddToScheme)
	if err := builder.AddToScheme(scheme); err != nil {
		return nil, fmt.Errorf("registering kinds: %w", err)
	}
	return scheme, nil
}

// newMapper is static, because discovery would need the API server to be up.
func newMapper() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	mapper.Add(flowcontrolv1.SchemeGroupVersion.WithKind("FlowSchema"), inCluster)
	mapper.Add(corev1.SchemeGroupVersion.WithKind("ConfigMap"), inANamespace)
	for _, kind := range watched {
		resource := kind.version.WithResource(kind.resource)
		mapper.AddSpecific(kind.version.WithKind(state.KeyOf(kind.object).Kind), resource, resource, kind.scope)
	}
	return mapper
}
