package admission

import (
	"cmp"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	// defaultMaxCRDs is where the API server and the namespace controller begin to slow down.
	defaultMaxCRDs = 500
	// The API server keeps a watch cache for each version.
	maxCRDVersions = 10
	maxAliases     = 20
)

// definition is a CRD without its schemas.
type definition struct {
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Group      string                                        `json:"group"`
		Names      apiextensionsv1.CustomResourceDefinitionNames `json:"names"`
		Versions   []struct{}                                    `json:"versions"`
		Conversion struct {
			Strategy apiextensionsv1.ConversionStrategyType `json:"strategy"`
		} `json:"conversion"`
	} `json:"spec"`
}

// ownCRDs keeps a tenant's CRD from affecting anybody else. The API server has checked that the name ends in the group.
func ownCRDs(r *request) error {
	owner, err := r.ownerToJudge()
	if owner == nil {
		return err
	}
	c, err := decode[definition](r)
	if err != nil {
		return err
	}
	spec, limit := &c.new.Spec, cmp.Or(r.options.MaxCRDs, defaultMaxCRDs)
	group, tenant := v1alpha1.Unqualify(spec.Group)
	switch {
	case tenant != owner.Name || !strings.Contains(group, ".") || tenancy.IsBuiltIn(group) ||
		strings.HasSuffix(group, "."+v1alpha1.Group):
		return refusal.GroupReserved.With(group)
	// The garbage collector stalls for the whole cluster if it cannot list one resource.
	case spec.Conversion.Strategy == apiextensionsv1.WebhookConverter:
		return refusal.ConversionWebhook.With()
	case len(spec.Names.ShortNames)+len(spec.Names.Categories) > 0:
		return refusal.AliasesInSpec.With()
	case len(spec.Versions) > maxCRDVersions:
		return refusal.TooManyVersions.With(strconv.Itoa(maxCRDVersions))
	// Concurrent requests can all pass this check. Each tenant's own limit is exact.
	case r.creates() && r.view.CountCRDs() >= limit &&
		!r.view.IsCustom(schema.ParseGroupResource(c.new.Metadata.Name)):
		return refusal.ClusterHasTooManyCRDs.With()
	}
	// kubectl prefers a resource's name to another resource's short name.
	// "kubectl get ns" would then list the tenant's objects.
	wordsOf := func(d *definition) []string {
		return []string{d.Spec.Names.Plural, d.Spec.Names.Singular, strings.ToLower(d.Spec.Names.Kind)}
	}
	for _, word := range added(wordsOf(&c.old), wordsOf(&c.new)) {
		if r.view.IsShortName(word, spec.Names.Plural) {
			return refusal.HidesShortName.With(word)
		}
	}
	return definitionAnnotations(c.old.Metadata.Annotations, c.new.Metadata.Annotations)
}

func definitionAnnotations(before, after map[string]string) error {
	for _, key := range changedKeys(before, after) {
		if key != v1alpha1.ShortNamesAnnotation && key != v1alpha1.CategoriesAnnotation {
			if isOurKey(key) || key == v1alpha1.PublishedAnnotation {
				return refusal.AnnotationProtected.With(key)
			}
		} else if after[key] != "" && !areAliases(strings.Split(after[key], ",")) {
			return refusal.AliasesInvalid.With(strconv.Itoa(maxAliases))
		}
	}
	return nil
}

func areAliases(names []string) bool {
	for _, name := range names {
		if len(validation.IsDNS1035Label(name)) > 0 {
			return false
		}
	}
	return len(names) <= maxAliases
}
