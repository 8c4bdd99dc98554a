package admission

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// homeCopies judges a Secret or a ConfigMap that has, or had, the copy label. The controller writes its copies with its
// own rights, so the author must be able to write them in all of the tenant's namespaces.
func homeCopies(r *request) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[withKeys](r)
	if err != nil {
		return err
	}
	_, wasSource := c.old.Metadata.Labels[v1alpha1.CopyLabel]
	_, isSource := c.new.Metadata.Labels[v1alpha1.CopyLabel]
	isHome := r.place.Namespace.IsHome()
	if _, isAnnotated := c.new.Metadata.Annotations[v1alpha1.PublishedAnnotation]; isAnnotated && isHome && !isSource {
		r.warnings = append(r.warnings, fmt.Sprintf(
			"%s has no effect in a tenant's home: to copy this object to the tenant's namespaces, label it %s=true",
			v1alpha1.PublishedAnnotation, v1alpha1.CopyLabel))
	}
	switch {
	case !isHome && isSource && !wasSource:
		return refusal.CopyRefused.With("only objects in the tenant's home are copied")
	case !isHome || !isSource && !wasSource:
		return nil
	case isSource:
		if err := r.canBeCopied(); err != nil {
			return refusal.CopyRefused.With(err.Error())
		}
	}
	return r.mayWriteInAllNamespaces()
}

func (r *request) canBeCopied() error {
	source := &tenancy.HomeSource{Unstructured: &unstructured.Unstructured{}}
	if err := decodeSide(r.Object, &source.Object); err != nil {
		return err
	}
	others := slices.DeleteFunc(r.view.HomeSources(r.place.Tenant), func(other *tenancy.HomeSource) bool {
		return other.ID() == source.ID()
	})
	return source.Check(len(others))
}

func (r *request) mayWriteInAllNamespaces() error {
	if r.isMaster() {
		return nil
	}
	rules := rbac.Rules{
		{
			Verbs: []string{
				"create",
				"update",
				"delete",
			},
			APIGroups: []string{""},
			Resources: []string{r.resource.Resource},
		},
	}
	return r.authorIn(r.reach(true)).mayGrant(rules)
}
