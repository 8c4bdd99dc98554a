package doctor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// faults joins what we find with what the leader reports, which has the server's own files, flags and rights.
func (e *examination) faults(ctx context.Context) error {
	lines, err := e.withLeaders(ctx, install.FaultsKey, state.FaultLines(e.snapshot))
	if err != nil {
		return err
	}
	for _, line := range lines {
		e.found(Failure, "what depends on it is refused until it is mended", "%s", line)
	}
	for _, kind := range kinds.Ours() {
		if crd := kind.GroupResource(); !e.snapshot.IsCustom(crd) {
			e.found(Warning, mendManifests, "the CRD %s is missing, so the cluster has none of them", crd)
		}
	}
	return nil
}

// withLeaders adds the lines under one key of the leader's report.
func (e *examination) withLeaders(ctx context.Context, key string, lines []string) ([]string, error) {
	report, err := e.typed.CoreV1().ConfigMaps(v1alpha1.SystemHome).Get(ctx, install.FaultsConfigMap,
		metav1.GetOptions{})
	if err == nil && report.Data[key] != "" {
		lines = slices.Concat(lines, strings.Split(report.Data[key], "\n"))
	}
	return slices.Compact(slices.Sorted(slices.Values(lines))), client.IgnoreNotFound(err)
}

// ignored lists what has no condition to show in. That of the cluster's Tenants and RegoPolicies is listed with their
// others.
func (e *examination) ignored(ctx context.Context) error {
	lines, err := e.withLeaders(ctx, install.IgnoredKey, state.FirstLines(e.IgnoredInFiles))
	for _, line := range lines {
		e.found(Warning, "change or remove that part", "%s", line)
	}
	var crds metav1.PartialObjectMetadataList
	crds.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	err = errors.Join(err, e.objects.List(ctx, &crds))
	for _, crd := range crds.Items {
		resource := schema.ParseGroupResource(crd.Name)
		if admission.IsUnknownCloudKind(resource) && e.snapshot.IsPublished(resource) &&
			!e.snapshot.IsClusterScoped(resource) && !e.snapshot.IsCloudUnchecked(resource) {
			e.found(Warning, "if its controller has no credentials of its own, annotate the CRD "+
				v1alpha1.CloudIdentityAnnotation+"=unchecked",
				"tenants cannot create %s, because it is not known whose cloud credentials they use", resource)
		}
	}
	return err
}

// home finds the limits that were published for tenants, and hold where they are written too.
func (e *examination) home(ctx context.Context) error {
	quotas, quotasErr := e.typed.CoreV1().ResourceQuotas(v1alpha1.SystemHome).List(ctx, metav1.ListOptions{})
	ranges, rangesErr := e.typed.CoreV1().LimitRanges(v1alpha1.SystemHome).List(ctx, metav1.ListOptions{})
	if err := errors.Join(quotasErr, rangesErr); err != nil {
		return err
	}
	for _, quota := range quotas.Items {
		names := slices.Sorted(maps.Keys(quota.Spec.Hard))
		switch {
		case len(names) > 0 && tenancy.IsAnnotatedPublished(&quota):
			e.found(
				Failure, "apply it again with today's manifests in place, which moves its limits into the annotation "+
					v1alpha1.HardAnnotation,
				"the published ResourceQuota %q also limits %q of tenantgate itself", quota.Name, names)
		case slices.Contains(names, corev1.ResourceConfigMaps) || slices.Contains(names, "count/configmaps"):
			e.found(Warning, "take that limit out",
				"ResourceQuota %q limits ConfigMaps, and each tenant needs one for its ledger", quota.Name)
		}
	}
	for _, limits := range ranges.Items {
		if slices.ContainsFunc(limits.Spec.Limits, capsMemory) {
			e.found(
				Warning, "give tenantgate's pods a memory limit of their own that it allows, "+
					"or they may be refused or killed",
				"LimitRange %q also limits the memory of tenantgate's own pods", limits.Name)
		}
	}
	return nil
}

func capsMemory(item corev1.LimitRangeItem) bool {
	return !item.Max.Memory().IsZero() || !item.Default.Memory().IsZero()
}
