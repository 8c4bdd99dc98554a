package capsule

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func (c *conversion) classes() {
	allow, defaults, spec := &c.settings.Allow, &c.defaults, &c.Spec
	for _, kind := range []struct {
		name      string
		path      *field.Path
		from      *classList
		list      *[]string
		byDefault *string
	}{
		{"StorageClass", specPath.Child("storageClasses"), spec.StorageClasses,
			&allow.StorageClasses, &defaults.StorageClass},
		{"IngressClass", specPath.Child("ingressOptions", "allowedClasses"), spec.IngressOptions.AllowedClasses,
			&allow.IngressClasses, &defaults.IngressClass},
		{"PriorityClass", specPath.Child("priorityClasses"), spec.PriorityClasses,
			&allow.PriorityClasses, &defaults.PriorityClass},
		{"RuntimeClass", specPath.Child("runtimeClasses"), spec.RuntimeClasses,
			&allow.RuntimeClasses, &defaults.RuntimeClass},
		{"GatewayClass", specPath.Child("gatewayOptions", "allowedClasses"), spec.GatewayOptions.AllowedClasses,
			&allow.GatewayClasses, nil},
		{"DeviceClass", specPath.Child("deviceClasses"), spec.DeviceClasses, &allow.DeviceClasses, nil},
	} {
		if kind.from == nil {
			continue
		}
		list := c.allowed(kind.path, kind.from.allowList, classNames)
		if list == nil {
			list = []string{"*"} // an absent list of priority classes would permit none
		}
		list = appendNew(list, c.selectedClasses(kind.path, kind.name, &kind.from.LabelSelector)...)
		if name := kind.from.Default; name != "" {
			list = appendNew(list, name)
			if kind.byDefault != nil {
				*kind.byDefault = name
			} else {
				c.report(Stricter, kind.path.Child("default"), "it is allowed, but each object must name its class")
			}
		}
		*kind.list = list
	}
}

func (c *conversion) selectedClasses(path *field.Path, kind string, written *metav1.LabelSelector) (names []string) {
	switch {
	case len(written.MatchLabels) > 0:
		path = path.Child("matchLabels")
	case len(written.MatchExpressions) > 0:
		path = path.Child("matchExpressions")
	default:
		return nil
	}
	selector, err := metav1.LabelSelectorAsSelector(written)
	if err != nil {
		c.fail(path, "%v", err)
		return nil
	}
	for _, o := range c.input.others {
		if o.Kind == kind && selector.Matches(labels.Set(o.Labels)) {
			o.used, names = true, append(names, o.Name)
		}
	}
	if names == nil {
		c.report(Stricter, path, "classes are allowed by name, and the selector matches no %s in the input", kind)
	} else {
		c.report(Stricter, path, "the selector is replaced by the classes that it matches now: %q", names)
	}
	return names
}

func (c *conversion) images() {
	if from := c.Spec.ContainerRegistries; from != nil {
		path := specPath.Child("containerRegistries")
		// Capsule compares only the host, so an entry with a path has never allowed anything.
		for i, entry := range from.Allowed {
			if strings.Contains(entry, "/") {
				c.report(Looser, path.Child("allowed").Index(i), "%q matches no image in Capsule, but does here", entry)
			}
		}
		c.settings.Allow.Registries = c.allowed(path, *from, registryHosts)
	}
	path, allowed := specPath.Child("imagePullPolicies"), appendNew(nil, c.Spec.ImagePullPolicies...)
	for i, policy := range c.Spec.ImagePullPolicies {
		if !slices.Contains(pullPolicies, policy) {
			c.fail(path.Index(i), "must be Always, IfNotPresent or Never")
			return
		}
	}
	if len(allowed) == 0 || len(allowed) == len(pullPolicies) {
		return
	}
	first := slices.IndexFunc(pullPolicies, func(p corev1.PullPolicy) bool { return slices.Contains(allowed, p) })
	c.defaults.ImagePullPolicy = pullPolicies[first]
	if len(allowed) > 1 {
		c.report(Stricter, path, "a tenant has one policy or all, so every container gets %s", pullPolicies[first])
	}
}

// pullPolicies are in the order of preference.
var pullPolicies = []corev1.PullPolicy{corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever}

func (c *conversion) ingresses() {
	path, options := specPath.Child("ingressOptions"), c.Spec.IngressOptions
	if options.AllowedHostnames != nil {
		c.settings.Allow.Hosts = c.allowed(path.Child("allowedHostnames"), *options.AllowedHostnames, hostNames)
	}
	if scope := options.HostnameCollisionScope; scope != "" && scope != "Disabled" {
		c.report(Looser, path.Child("hostnameCollisionScope"),
			"no other tenant can use a host, but two Ingresses of this tenant can have the same host and path")
	}
}

var serviceTypes = []string{"ClusterIP", "NodePort", "LoadBalancer", "ExternalName"}

func (c *conversion) services() {
	options := c.Spec.ServiceOptions
	refused := map[string]bool{
		"NodePort":     isFalse(options.AllowedServices.NodePort),
		"LoadBalancer": isFalse(options.AllowedServices.LoadBalancer),
		"ExternalName": isFalse(options.AllowedServices.ExternalName),
	}
	c.refuseServices(func(name string) bool { return refused[name] })
	for i, network := range options.ExternalIPs.Allowed {
		if _, err := v1alpha1.ParseNetwork(network); err != nil {
			c.report(Stricter, specPath.Child("serviceOptions", "externalIPs", "allowed").Index(i),
				"%q is left out, because it is not an address or a CIDR range", network)
		} else {
			c.settings.Allow.ExternalIPs = appendNew(c.settings.Allow.ExternalIPs, network)
		}
	}
}

func (c *conversion) refuseServices(isRefused func(serviceType string) bool) {
	if allow := &c.settings.Allow; slices.ContainsFunc(serviceTypes, isRefused) {
		if allow.ServiceTypes == nil {
			allow.ServiceTypes = slices.Clone(serviceTypes)
		}
		allow.ServiceTypes = slices.DeleteFunc(allow.ServiceTypes, isRefused)
	}
}

func (c *conversion) nodes() {
	for _, key := range sortedKeys(c.Spec.NodeSelector) {
		value, _ := c.fixedText(c.Spec.NodeSelector[key]) // what is left of a template is not a label's value
		one := map[string]string{key: value}
		if fault := faultOf(v1alpha1.Settings{Nodes: v1alpha1.Nodes{Selector: one}}); fault != "" {
			c.report(Looser, specPath.Child("nodeSelector").Key(key), "left out: %s", fault)
		} else {
			c.settings.Nodes.Selector = labels.Merge(c.settings.Nodes.Selector, one)
		}
	}
}
