package admission

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Gateway says how pods reach tenantgate's gateway.
type Gateway struct {
	Host, Port string
	// CA is the PEM that signs the gateway's certificate.
	CA string
}

// fillGateway points the in-cluster clients of a labelled pod at the gateway. It has no guard, because a pod could
// make the same changes itself.
func fillGateway(r *request, p *patch) error {
	if !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	const noEffect = "the label " + v1alpha1.GatewayLabel + " has no effect: "
	switch value, isLabelled := c.new.Metadata.Labels[v1alpha1.GatewayLabel]; {
	case !isLabelled, value == "false":
		return nil
	case value != "true":
		p.warnings = append(p.warnings, noEffect+`its value must be "true"`)
		return nil
	case r.options.Gateway == nil:
		p.warnings = append(p.warnings, noEffect+"this cluster has no gateway")
		return nil
	}
	var pod corev1.Pod
	if err := decodeSide(r.Object, &pod); err != nil {
		return err
	}
	gateway := r.options.Gateway()
	p.pointContainers("/spec/initContainers", pod.Spec.InitContainers, gateway)
	p.pointContainers("/spec/containers", pod.Spec.Containers, gateway)
	p.trustGateway(&pod, gateway)
	return nil
}

// pointContainers sets the variables that the kubelet would otherwise take from the Service "kubernetes".
func (p *patch) pointContainers(path string, containers []corev1.Container, gateway Gateway) {
	address := []corev1.EnvVar{
		{Name: "KUBERNETES_SERVICE_HOST", Value: gateway.Host}, {Name: "KUBERNETES_SERVICE_PORT", Value: gateway.Port},
	}
	for i, container := range containers {
		others := slices.DeleteFunc(container.Env, func(variable corev1.EnvVar) bool {
			return variable.Name == address[0].Name || variable.Name == address[1].Name
		})
		p.add(fmt.Sprintf("%s/%d/env", path, i), slices.Concat(address, others))
	}
}

// trustGateway replaces the cluster's CA in the token volume. The gateway's CA travels in an annotation of the pod, so
// that no namespace needs a ConfigMap for it.
func (p *patch) trustGateway(pod *corev1.Pod, gateway Gateway) {
	const annotations = "/metadata/annotations"
	if pod.Annotations == nil &&
		!slices.ContainsFunc(p.operations, func(o operation) bool { return o.Path == annotations }) {
		p.add(annotations, map[string]string{v1alpha1.GatewayCAAnnotation: gateway.CA})
	} else {
		p.add(annotations+"/"+escapePointer.Replace(v1alpha1.GatewayCAAnnotation), gateway.CA)
	}
	fromAnnotation := corev1.VolumeProjection{DownwardAPI: &corev1.DownwardAPIProjection{
		Items: []corev1.DownwardAPIVolumeFile{
			{Path: corev1.ServiceAccountRootCAKey, FieldRef: &corev1.ObjectFieldSelector{
				APIVersion: "v1", FieldPath: "metadata.annotations['" + v1alpha1.GatewayCAAnnotation + "']",
			}},
		},
	}}
	hasToken := func(source corev1.VolumeProjection) bool { return source.ServiceAccountToken != nil }
	for i, volume := range pod.Spec.Volumes {
		if volume.Projected == nil || !slices.ContainsFunc(volume.Projected.Sources, hasToken) {
			continue
		}
		for j, source := range volume.Projected.Sources {
			if source.ConfigMap != nil && source.ConfigMap.Name == "kube-root-ca.crt" {
				path := fmt.Sprintf("/spec/volumes/%d/projected/sources/%d", i, j)
				p.operations = append(p.operations, operation{"replace", path, fromAnnotation})
			}
		}
	}
}
