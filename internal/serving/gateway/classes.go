package gateway

import (
	"context"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// classSettings returns a tenant's patterns for one kind of class, and its default. Nil patterns allow every class.
type classSettings func(*tenancy.Tenant) (patterns []string, byDefault string)

func gatewayClasses(t *tenancy.Tenant) ([]string, string) { return t.Spec.Allow.GatewayClasses, "" }

func deviceClasses(t *tenancy.Tenant) ([]string, string) { return t.Spec.Allow.DeviceClasses, "" }

func volumeAttributesClasses(t *tenancy.Tenant) ([]string, string) {
	return t.Spec.Allow.VolumeAttributesClasses, ""
}

func ingressClasses(t *tenancy.Tenant) ([]string, string) {
	return t.Spec.Allow.IngressClasses, t.Defaults().IngressClass
}

func runtimeClasses(t *tenancy.Tenant) ([]string, string) {
	return t.Spec.Allow.RuntimeClasses, t.Defaults().RuntimeClass
}

func storageClasses(t *tenancy.Tenant) ([]string, string) {
	return t.Spec.Allow.StorageClasses, t.Defaults().StorageClass
}

// A tenant without a list of priority classes may use none but the defaults.
func priorityClasses(t *tenancy.Tenant) ([]string, string) {
	return append([]string{}, t.Spec.Allow.PriorityClasses...), t.Defaults().PriorityClass
}

// classFilter admits the classes that admission accepts in some namespace of the caller's tenants.
func classFilter(settingsOf classSettings) func(context.Context, *inquiry) (*filter, error) {
	return func(_ context.Context, q *inquiry) (*filter, error) {
		usable := sets.New[string]()
		for _, tenant := range q.workplaces() {
			patterns, byDefault := settingsOf(tenant)
			if patterns == nil {
				return nil, errNotMine
			}
			for namespace := range q.view.NamespacesOf(tenant.Name) {
				usable.Insert(tenant.Expand(byDefault, namespace.Name))
				for _, pattern := range patterns {
					usable.Insert(tenant.Expand(pattern, namespace.Name))
				}
			}
		}
		patterns := sets.List(usable)
		return &filter{basis: digestOf(patterns), admits: func(class *watches.Facts) bool {
			return slices.ContainsFunc(patterns, func(pattern string) bool {
				matched, _ := path.Match(pattern, class.Name) // the settings' patterns have been validated
				return matched
			})
		}}, nil
	}
}

// priorityClassFilter also admits the cluster's default, which every pod may have.
func priorityClassFilter(ctx context.Context, q *inquiry) (*filter, error) {
	f, err := classFilter(priorityClasses)(ctx, q)
	if err != nil {
		return nil, err
	}
	isListed := f.admits
	f.admits = func(class *watches.Facts) bool { return class.IsGlobalDefault || isListed(class) }
	return f, nil
}
