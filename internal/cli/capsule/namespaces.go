package capsule

import (
	"cmp"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Capsule marks a tenant's namespaces with either label.
const (
	tenantLabel    = group + "/tenant"
	newTenantLabel = "projectcapsule.dev/tenant"
)

func capsuleTenantOf(labels map[string]string) string {
	return cmp.Or(labels[tenantLabel], labels[newTenantLabel])
}

// claim is a namespace of a tenant, with the field of the Tenant that says so.
type claim struct {
	namespace string
	path      *field.Path
}

func (in *input) assignNamespaces() {
	status := field.NewPath("status")
	for _, tenant := range in.tenants {
		for i, name := range tenant.status.Namespaces {
			in.assign(tenant, claim{name, status.Child("namespaces").Index(i)})
		}
		for i, space := range tenant.status.Spaces {
			in.assign(tenant, claim{space.Name, status.Child("spaces").Index(i)})
		}
	}
	for _, name := range sortedKeys(in.namespaces) {
		if label := capsuleTenantOf(in.namespaces[name].Labels); label != "" && in.tenantNamed(label) != nil {
			in.assign(in.tenantNamed(label), claim{name, field.NewPath("metadata", "name")})
		}
	}
}

func (in *input) assign(tenant *sourceTenant, c claim) {
	switch earlier := in.spaces[c.namespace]; {
	case len(validation.IsDNS1123Label(c.namespace)) > 0:
		tenant.fail(c.path, "%q is not the name of a namespace", c.namespace)
	case earlier == nil:
		in.spaces[c.namespace], tenant.claims = tenant, append(tenant.claims, c)
	case earlier != tenant:
		tenant.fail(c.path, "namespace %q also belongs to %s", c.namespace, earlier.title)
	}
}

// spaceOf returns the tenant that a namespace has after the import.
func (in *input) spaceOf(namespace string) string {
	if tenant := in.spaces[namespace]; tenant != nil && checkLabel(namespace, tenant.Name) == nil {
		return tenant.Name
	}
	return v1alpha1.SystemTenant
}

func checkLabel(namespace, tenant string) error {
	return tenancy.New(tenancy.Options{}).CheckLabel(namespace, tenant)
}

func (c *conversion) labelNamespaces() {
	home := v1alpha1.Home(c.Name)
	c.addNamespace(home)
	for _, claim := range c.claims {
		if written := c.input.namespaces[claim.namespace]; written != nil {
			written.used = true
		}
		if err := checkLabel(claim.namespace, c.Name); err != nil {
			c.report(Looser, claim.path, "namespace %q stays the system's, without the tenant's limits: %v",
				claim.namespace, err)
		} else if claim.namespace == home {
			c.report(Stricter, claim.path, "namespace %q becomes the tenant's home, which cannot run workloads", home)
		} else {
			c.addNamespace(claim.namespace)
		}
	}
	// A RoleBinding in a home holds in all of the tenant's namespaces.
	if c.input.namespaces[home] != nil || c.input.spaces[home] != nil {
		c.report(Looser, field.NewPath("metadata", "name"),
			"namespace %q exists and becomes the home: its RoleBindings will hold in the whole tenant", home)
	}
}

// addNamespace keeps the labels and annotations of the input, because "kubectl apply" removes those that an earlier
// apply has set and this one lacks.
func (c *conversion) addNamespace(name string) {
	meta := metav1.ObjectMeta{Name: name, Labels: map[string]string{}}
	if written := c.input.namespaces[name]; written != nil {
		maps.Copy(meta.Labels, written.Labels)
		meta.Annotations = maps.Clone(written.Annotations)
		delete(meta.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	meta.Labels[v1alpha1.TenantKey] = c.Name
	c.namespaces = append(c.namespaces, &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: meta,
	})
}
