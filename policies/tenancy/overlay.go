package tenancy

import (
	"cmp"
	"maps"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// overlay returns the base settings, overridden by those that are set in top. Maps merge by key, and a list replaces.
// The result shares what it can with its arguments, so that the tenants of one class hold its settings once.
func overlay(base, top v1alpha1.Settings) v1alpha1.Settings {
	merged := v1alpha1.Settings{
		Quota:                 mergeKeys(base.Quota, top.Quota),
		DefaultRequests:       mergeKeys(base.DefaultRequests, top.DefaultRequests),
		WritesPerSecond:       cmp.Or(top.WritesPerSecond, base.WritesPerSecond),
		ReviewMillisPerSecond: cmp.Or(top.ReviewMillisPerSecond, base.ReviewMillisPerSecond),
		RegoMillisPerSecond:   cmp.Or(top.RegoMillisPerSecond, base.RegoMillisPerSecond),
		Nodes: v1alpha1.Nodes{
			Selector:    mergeKeys(base.Nodes.Selector, top.Nodes.Selector),
			AllowedKeys: replace(base.Nodes.AllowedKeys, top.Nodes.AllowedKeys),
			Tolerations: replace(base.Nodes.Tolerations, top.Nodes.Tolerations),
			Visible:     cmp.Or(top.Nodes.Visible, base.Nodes.Visible),
		},
		Ceiling:          cmp.Or(top.Ceiling, base.Ceiling),
		PodSecurity:      cmp.Or(top.PodSecurity, base.PodSecurity),
		Allow:            overlayAllowances(&base.Allow, &top.Allow),
		NetworkIsolation: overlayOptional(base.NetworkIsolation, top.NetworkIsolation, overlayIsolation),
		Defaults:         overlayOptional(base.Defaults, top.Defaults, overlayDefaults),
		Metadata:         overlayOptional(base.Metadata, top.Metadata, overlayMetadata),
		Objects:          replace(base.Objects, top.Objects),
		Secrets:          replace(base.Secrets, top.Secrets),
	}
	if top.DefaultRequests != nil && len(top.DefaultRequests) == 0 {
		merged.DefaultRequests = top.DefaultRequests
	}
	return merged
}

func overlayAllowances(base, top *v1alpha1.Allowances) v1alpha1.Allowances {
	return v1alpha1.Allowances{
		Endpoints: top.Endpoints || base.Endpoints && !top.Withheld.Endpoints,
		CrossTenantAffinity: top.CrossTenantAffinity ||
			base.CrossTenantAffinity && !top.Withheld.CrossTenantAffinity,
		ExistingVolumes:           top.ExistingVolumes || base.ExistingVolumes && !top.Withheld.ExistingVolumes,
		PriorityClasses:           replace(base.PriorityClasses, top.PriorityClasses),
		ExternalIPs:               replace(base.ExternalIPs, top.ExternalIPs),
		Registries:                replace(base.Registries, top.Registries),
		Hosts:                     replace(base.Hosts, top.Hosts),
		ServiceTypes:              replace(base.ServiceTypes, top.ServiceTypes),
		StorageClasses:            replace(base.StorageClasses, top.StorageClasses),
		VolumeAttributesClasses:   replace(base.VolumeAttributesClasses, top.VolumeAttributesClasses),
		IngressClasses:            replace(base.IngressClasses, top.IngressClasses),
		GatewayClasses:            replace(base.GatewayClasses, top.GatewayClasses),
		LoadBalancerClasses:       replace(base.LoadBalancerClasses, top.LoadBalancerClasses),
		RuntimeClasses:            replace(base.RuntimeClasses, top.RuntimeClasses),
		DeviceClasses:             replace(base.DeviceClasses, top.DeviceClasses),
		LoadBalancerIPs:           replace(base.LoadBalancerIPs, top.LoadBalancerIPs),
		Status:                    replace(base.Status, top.Status),
		CustomResources:           replace(base.CustomResources, top.CustomResources),
		VolumeSources:             replace(base.VolumeSources, top.VolumeSources),
		CustomResourceDefinitions: cmp.Or(top.CustomResourceDefinitions, base.CustomResourceDefinitions),
		ShowSharesFrom:            replace(base.ShowSharesFrom, top.ShowSharesFrom),
	}
}

func overlayIsolation(base, top *v1alpha1.NetworkIsolation) v1alpha1.NetworkIsolation {
	return v1alpha1.NetworkIsolation{SystemNamespaces: replace(base.SystemNamespaces, top.SystemNamespaces)}
}

func overlayDefaults(base, top *v1alpha1.Defaults) v1alpha1.Defaults {
	return v1alpha1.Defaults{
		StorageClass:     cmp.Or(top.StorageClass, base.StorageClass),
		IngressClass:     cmp.Or(top.IngressClass, base.IngressClass),
		RuntimeClass:     cmp.Or(top.RuntimeClass, base.RuntimeClass),
		PriorityClass:    cmp.Or(top.PriorityClass, base.PriorityClass),
		ImagePullSecrets: replace(base.ImagePullSecrets, top.ImagePullSecrets),
		ImagePullPolicy:  cmp.Or(top.ImagePullPolicy, base.ImagePullPolicy),
	}
}

func overlayMetadata(base, top *v1alpha1.Metadata) v1alpha1.Metadata {
	ofKind := func(base, top v1alpha1.ObjectMetadata) v1alpha1.ObjectMetadata {
		return v1alpha1.ObjectMetadata{
			Labels:               mergeKeys(base.Labels, top.Labels),
			Annotations:          mergeKeys(base.Annotations, top.Annotations),
			ProtectedLabels:      replace(base.ProtectedLabels, top.ProtectedLabels),
			ProtectedAnnotations: replace(base.ProtectedAnnotations, top.ProtectedAnnotations),
		}
	}
	return v1alpha1.Metadata{
		Namespaces: ofKind(base.Namespaces, top.Namespaces), Pods: ofKind(base.Pods, top.Pods),
		Services: ofKind(base.Services, top.Services),
	}
}

func overlayOptional[T any](base, top *T, merge func(base, top *T) T) *T {
	if base == nil || top == nil {
		return cmp.Or(top, base)
	}
	return new(merge(base, top))
}

// replace treats an empty list as set, and only a nil one as absent.
func replace[T any](base, top []T) []T {
	if top != nil {
		return top
	}
	return base
}

func mergeKeys[M ~map[K]V, K comparable, V any](base, top M) M {
	switch {
	case len(top) == 0:
		return base
	case len(base) == 0:
		return top
	}
	merged := maps.Clone(base)
	maps.Copy(merged, top)
	return merged
}
