// Package install decides how a cluster is wired to tenantgate: the objects
// that go into it, the API server's files, and who bypasses the webhooks.
package install

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const (
	// Name is that of our service account, roles, lease and webhook configurations.
	Name = "tenantgate"
	// User is who tenantgate is when it runs outside a pod, on a client certificate.
	User = "system:tenantgate"
	// FaultsConfigMap is in the system's home while the leader knows of something broken. FaultsKey has a line for
	// each.
	FaultsConfigMap = "tenantgate-faults"
	FaultsKey       = "faults"
	// IgnoredKey has a line for each part of the policy files that has no effect.
	IgnoredKey = "ignored"
)

//go:embed crds/*.yaml
var crds embed.FS

// Options choose what goes into the cluster besides the basics.
type Options struct {
	// AuditOnly has the webhooks fail open, and grants users nothing.
	AuditOnly bool
	// Everywhere sends admission the objects outside tenants' namespaces too, but for those of ExemptNamespaces.
	Everywhere       bool
	ExemptNamespaces []string
	// Views is the host and port at which the API server reaches the aggregated API, if there is one.
	Views string
	// PublishKinds may be published besides the usual ones.
	PublishKinds []schema.GroupVersionKind
	// Plurals has the resource of those whose name does not follow from the kind.
	Plurals map[schema.GroupVersionKind]string
}

// Manifests returns all that goes into the cluster, as YAML in the order to apply it.
func Manifests(endpoint Endpoint, options Options) ([]byte, error) {
	if err := checkNamespaces(options.ExemptNamespaces); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	files, err := fs.Glob(crds, "crds/*.yaml")
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		crd, err := crds.ReadFile(file)
		if err != nil {
			return nil, err
		}
		out.Write(crd)
	}
	objects := []metav1.Object{
		&corev1.Namespace{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
			ObjectMeta: objectMeta("", v1alpha1.SystemHome),
		},
		&corev1.ServiceAccount{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"},
			ObjectMeta: objectMeta(v1alpha1.SystemHome, Name),
		},
	}
	objects = append(objects, roles(options)...)
	objects = append(objects, ownFlowSchema())
	if options.Views != "" {
		aggregated, err := views(options.Views, endpoint)
		if err != nil {
			return nil, err
		}
		objects = append(objects, aggregated...)
	}
	objects = append(objects, mutatingWebhooks(endpoint, options), validatingWebhooks(endpoint, options))
	for _, object := range objects {
		encoded, err := yaml.Marshal(object)
		if err != nil {
			return nil, fmt.Errorf("encoding %s: %w", object.GetName(), err)
		}
		out.WriteString("---\n")
		out.Write(encoded)
	}
	return out.Bytes(), nil
}

func objectMeta(namespace, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/name": Name},
	}
}
