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
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// faults reports what doctor finds and what the leader has found. The leader may see more, because it has its own
// policy files and permissions.
func (c *checker) faults(ctx context.Context) error {
	lines, err := c.addLeaderReport(ctx, install.FaultsKey, state.FaultLines(c.snapshot))
	if err != nil {
		return err
	}
	for _, line := range lines {
		c.report(Failure, "requests that depend on it are refused until it is fixed", "%s", line)
	}
	for _, kind := range kinds.Ours() {
		if crd := kind.GroupResource(); !c.snapshot.IsCustom(crd) {
			c.report(Warning, fixManifests, "the CRD %s is missing, so no such object can be created", crd)
		}
	}
	return nil
}

// addLeaderReport adds the lines that the leader has written under one key of its ConfigMap.
func (c *checker) addLeaderReport(ctx context.Context, key string, lines []string) ([]string, error) {
	report, err := c.clientset.CoreV1().ConfigMaps(v1alpha1.SystemHome).Get(ctx, install.FaultsConfigMap,
		metav1.GetOptions{})
	if err == nil && report.Data[key] != "" {
		lines = slices.Concat(lines, strings.Split(report.Data[key], "\n"))
	}
	return slices.Compact(slices.Sorted(slices.Values(lines))), client.IgnoreNotFound(err)
}

// ignored reports policy that has no effect and has no status condition to say so. The cluster's Tenants and
// RegoPolicies do have such a condition, which the objects check reports.
func (c *checker) ignored(ctx context.Context) error {
	lines, err := c.addLeaderReport(ctx, install.IgnoredKey, state.FirstLines(c.State.IgnoredInFiles()))
	for _, line := range lines {
		c.report(Warning, "change or remove that part", "%s", line)
	}
	var crds metav1.PartialObjectMetadataList
	crds.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinitionList"))
	err = errors.Join(err, c.client.List(ctx, &crds))
	for _, crd := range crds.Items {
		resource := schema.ParseGroupResource(crd.Name)
		if admission.IsUnknownCloudKind(resource) && c.snapshot.IsPublished(resource) &&
			!c.snapshot.IsClusterScoped(resource) && !c.snapshot.IsCloudUnchecked(resource) {
			c.report(Warning, "if its controller has no credentials of its own, annotate the CRD "+
				v1alpha1.CloudIdentityAnnotation+"=unchecked",
				"tenants cannot create %s, because it is not known whose cloud credentials they use", resource)
		}
	}
	return err
}

// home finds quotas and limits that are meant to be copied to tenants, but also apply to tenantgate's own namespace.
func (c *checker) home(ctx context.Context) error {
	quotas, quotasErr := c.clientset.CoreV1().ResourceQuotas(v1alpha1.SystemHome).List(ctx, metav1.ListOptions{})
	ranges, rangesErr := c.clientset.CoreV1().LimitRanges(v1alpha1.SystemHome).List(ctx, metav1.ListOptions{})
	if err := errors.Join(quotasErr, rangesErr); err != nil {
		return err
	}
	for _, quota := range quotas.Items {
		names := slices.Sorted(maps.Keys(quota.Spec.Hard))
		switch {
		case len(names) > 0 && tenancy.IsAnnotatedPublished(&quota):
			c.report(Failure,
				"apply the current manifests and then the ResourceQuota again, "+
					"which moves its limits into the annotation "+v1alpha1.HardAnnotation,
				"the published ResourceQuota %q also limits %q of tenantgate itself", quota.Name, names)
		case slices.Contains(names, corev1.ResourceConfigMaps) || slices.Contains(names, "count/configmaps"):
			c.report(Warning, "remove that limit",
				"ResourceQuota %q limits ConfigMaps, and each tenant needs one for its ledger", quota.Name)
		}
	}
	for _, limits := range ranges.Items {
		if slices.ContainsFunc(limits.Spec.Limits, capsMemory) {
			c.report(Warning,
				"give tenantgate's pods a memory limit within that range, or they may be refused or killed",
				"LimitRange %q also limits the memory of tenantgate's own pods", limits.Name)
		}
	}
	return nil
}

func capsMemory(item corev1.LimitRangeItem) bool {
	return !item.Max.Memory().IsZero() || !item.Default.Memory().IsZero()
}

// conditions reports the status conditions that the leader has set, including those about upstream providers.
func (c *checker) conditions(ctx context.Context) error {
	ours := func(resource schema.GroupResource) bool { return resource.Group == v1alpha1.Group }
	return c.State.EachObject(ctx, "", ours, func(_ string, object *unstructured.Unstructured) error {
		var typed v1alpha1.AccessPolicyStatus // all of tenantgate's kinds have status.conditions
		status, _, _ := unstructured.NestedMap(object.Object, "status")
		_ = runtime.DefaultUnstructuredConverter.FromUnstructured(status, &typed) // invalid counts as empty
		name := tenancy.Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()}
		if len(typed.Conditions) == 0 {
			c.report(Warning, "check that a replica is running, and read its log", "%s has no status", name)
		}
		for _, condition := range typed.Conditions {
			level := Warning
			if object.GetKind() == state.ProviderKind || condition.Type == v1alpha1.ConditionCounted {
				level = Failure
			}
			if condition.Status != metav1.ConditionTrue {
				c.report(level, "fix the object, its Secret or its upstream, as the message says",
					"%s is not %s: %s", name, condition.Type, condition.Message)
			}
		}
		return nil
	})
}
