// Package install decides how a cluster is wired to tenantgate: the objects
// that go into it, the API server's files, and who bypasses the webhooks.
package install

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/copies"
)

const (
	// Name is that of our service account, roles, lease and webhook configurations.
	Name = "tenantgate"
	// User is who tenantgate is when it runs outside a pod, on a client certificate.
	User = "system:tenantgate"
)

//go:embed crds/*.yaml
var crds embed.FS

// Endpoint is how the API server reaches and trusts tenantgate.
type Endpoint struct {
	url *url.URL
	ca  []byte
}

// NewEndpoint checks the address. ca is the PEM that signs the serving certificate.
func NewEndpoint(address string, ca []byte) (Endpoint, error) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return Endpoint{}, fmt.Errorf("%q is not an address like https://127.0.0.1:8443", address)
	}
	return Endpoint{u, ca}, nil
}

func (e Endpoint) route(path string) string { return e.url.String() + path }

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
		&corev1.Namespace{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: objectMeta("", v1alpha1.SystemHome)},
		&corev1.ServiceAccount{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ServiceAccount"}, ObjectMeta: objectMeta(v1alpha1.SystemHome, Name)},
	}
	objects = append(objects, roles(options)...)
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
	return metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{"app.kubernetes.io/name": Name}}
}

func rule(group, resources, verbs string, names ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: strings.Fields(resources), Verbs: strings.Fields(verbs), ResourceNames: names}
}

const read = "get list watch"

var (
	clusterRules = []rbacv1.PolicyRule{
		// Quota can count any kind, as Kubernetes' own quota controller can.
		rule("*", "*", "list watch"),
		rule(rbacv1.GroupName, "roles clusterroles", "get"),
		// The copies of Roles and bindings grant what we do not hold.
		rule(rbacv1.GroupName, "roles clusterroles", "bind escalate"),
		rule("", "namespaces", "get create patch delete"),
		rule("flowcontrol.apiserver.k8s.io", "flowschemas", "create patch delete"),
		rule(v1alpha1.Group, "tenants", "create patch"),
		rule(v1alpha1.Group, "tenants/status identityproviders/status accesspolicies/status regopolicies/status roletemplates/status", "patch"),
	}
	homeRules = []rbacv1.PolicyRule{
		rule("", "configmaps", "get"),
		rule("coordination.k8s.io", "leases", "create"),
		rule("coordination.k8s.io", "leases", "get update", Name),
	}
	// We leave these reads to RBAC, where no tenant could grant them to itself.
	publicRules = []rbacv1.PolicyRule{
		rule("networking.k8s.io", "ingressclasses", read),
		rule("node.k8s.io", "runtimeclasses", read),
		rule("scheduling.k8s.io", "priorityclasses", read),
		rule("storage.k8s.io", "storageclasses", read),
		rule(rbacv1.GroupName, "clusterroles", "get", "view", "edit", "admin"),
	}
)

func roles(options Options) []metav1.Object {
	ours := slices.Clone(clusterRules)
	for _, kind := range copies.Kinds(options.PublishKinds) {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		ours = append(ours, rule(kind.Group, resource.Resource, "create update delete"))
	}
	const public = Name + ":public"
	kind := func(kind string) metav1.TypeMeta {
		return metav1.TypeMeta{APIVersion: rbacv1.SchemeGroupVersion.String(), Kind: kind}
	}
	ref := func(kind, name string) rbacv1.RoleRef {
		return rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: kind, Name: name}
	}
	us := []rbacv1.Subject{
		{Kind: rbacv1.ServiceAccountKind, Namespace: v1alpha1.SystemHome, Name: Name},
		{APIGroup: rbacv1.GroupName, Kind: rbacv1.UserKind, Name: User},
	}
	everybody := []rbacv1.Subject{{APIGroup: rbacv1.GroupName, Kind: rbacv1.GroupKind, Name: user.AllAuthenticated}}
	if options.AuditOnly {
		everybody = nil
	}
	inHome := objectMeta(v1alpha1.SystemHome, Name)
	return []metav1.Object{
		&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: objectMeta("", Name), Rules: ours},
		&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: objectMeta("", Name), RoleRef: ref("ClusterRole", Name), Subjects: us},
		&rbacv1.Role{TypeMeta: kind("Role"), ObjectMeta: inHome, Rules: homeRules},
		&rbacv1.RoleBinding{TypeMeta: kind("RoleBinding"), ObjectMeta: inHome, RoleRef: ref("Role", Name), Subjects: us},
		&rbacv1.ClusterRole{TypeMeta: kind("ClusterRole"), ObjectMeta: objectMeta("", public), Rules: publicRules},
		&rbacv1.ClusterRoleBinding{TypeMeta: kind("ClusterRoleBinding"), ObjectMeta: objectMeta("", public), RoleRef: ref("ClusterRole", public), Subjects: everybody},
	}
}
