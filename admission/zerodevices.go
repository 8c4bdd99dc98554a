package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// dropZeroDevices removes a request such as "nvidia.com/gpu: 0", with the toleration that the API server's
// ExtendedResourceToleration adds for it. Otherwise any taint could be tolerated that way.
// The request must go too, or the plugin would add the toleration again.
func dropZeroDevices(r *request, p *patch, pod *podSpec) {
	for i, toleration := range slices.Backward(pod.Tolerations) {
		hasPluginShape := toleration == corev1.Toleration{
			Key: toleration.Key, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoSchedule,
		}
		if !hasPluginShape || !strings.Contains(toleration.Key, "/") || isAddedByAPIServer(toleration, pod) ||
			slices.Contains(r.place.Tenant.Spec.Nodes.AllowedKeys, toleration.Key) ||
			slices.Contains(r.place.Tenant.Spec.Nodes.Tolerations, toleration) ||
			slices.Contains(pod.Tolerations[i+1:], toleration) {
			continue
		}
		name := corev1.ResourceName(toleration.Key)
		paths := append(zeroAmounts("initContainers", pod.InitContainers, name),
			zeroAmounts("containers", pod.Containers, name)...)
		if len(paths) > 0 {
			p.remove(append(paths, fmt.Sprint("/spec/tolerations/", i))...)
		}
	}
}

func zeroAmounts(list string, containers []container, name corev1.ResourceName) (paths []string) {
	for i, container := range containers {
		for field, stated := range map[string]amounts{
			"requests": container.Resources.Requests, "limits": container.Resources.Limits,
		} {
			if amount, isStated := stated.get(name); isStated && amount.IsZero() {
				key := escapePointer.Replace(string(name))
				paths = append(paths, fmt.Sprintf("/spec/%s/%d/resources/%s/%s", list, i, field, key))
			}
		}
	}
	return paths
}
