package admission

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	podresource "k8s.io/component-helpers/resource"
)

// placement keeps a tenant's pods on the nodes that the operator gave it.
func placement(r *request) error { return r.judgePod(placementFaults) }

var platformKeys = []string{corev1.LabelOSStable, corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch"}

func placementFaults(r *request, pod *corev1.PodSpec) (faults []string) {
	nodes, class := r.place.Tenant.Spec.Nodes, r.view.RuntimeScheduling(pod.RuntimeClassName)
	isFree := func(key string) bool {
		return slices.Contains(nodes.AllowedKeys, key) || slices.Contains(platformKeys, key)
	}
	cannot := func(format string, args ...any) {
		faults = append(faults, "cannot "+fmt.Sprintf(format, args...)+": leave it out, or ask the cluster's operator to change spec.nodes")
	}
	if pod.NodeName != "" && (!r.auditing || r.resource != pods) { // the scheduler has set it by then
		faults = append(faults, fmt.Sprintf("cannot set nodeName %q: leave that to the scheduler", pod.NodeName))
	}
	for key, want := range nodes.Selector {
		// A template gets the selector when its pods do.
		if got, set := pod.NodeSelector[key]; set && got != want || !set && r.resource == pods {
			faults = append(faults, fmt.Sprintf("runs its pods on nodes with %s=%s, but their nodeSelector has %q for that key", key, want, got))
		}
	}
	for key, value := range pod.NodeSelector {
		_, isTenants := nodes.Selector[key]
		if ofClass, added := class.NodeSelector[key]; !isTenants && !isFree(key) && (!added || ofClass != value) {
			cannot("select nodes by %s=%s", key, value)
		}
	}
	for _, term := range nodeAffinityTerms(pod) {
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if _, isTenants := nodes.Selector[requirement.Key]; !isTenants && !isFree(requirement.Key) {
				cannot("use the node affinity %s %s %q", requirement.Key, requirement.Operator, requirement.Values)
			}
		}
	}
	for _, toleration := range pod.Tolerations {
		ofClass := slices.ContainsFunc(class.Tolerations, func(t corev1.Toleration) bool { return equality.Semantic.DeepEqual(t, toleration) })
		if !ofClass && !isFree(toleration.Key) && !isAPIServers(toleration, pod) {
			cannot("have the toleration {key: %q, operator: %q, value: %q, effect: %q}", toleration.Key, toleration.Operator, toleration.Value, toleration.Effect)
		}
	}
	return faults
}

func nodeAffinityTerms(pod *corev1.PodSpec) (terms []corev1.NodeSelectorTerm) {
	if pod.Affinity == nil || pod.Affinity.NodeAffinity == nil {
		return nil
	}
	for _, preferred := range pod.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	if required := pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = append(terms, required.NodeSelectorTerms...)
	}
	return terms
}

// isAPIServers knows the tolerations that admission plugins add: for a node's
// brief outage, and for an extended resource that the pod asks for.
func isAPIServers(toleration corev1.Toleration, pod *corev1.PodSpec) bool {
	if toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeUnreachable {
		return toleration.Effect == corev1.TaintEffectNoExecute
	}
	if toleration.Effect != corev1.TaintEffectNoSchedule || !strings.Contains(toleration.Key, "/") {
		return false
	}
	// Some of it must be asked for, or a request for none would buy any toleration.
	amount := podresource.PodRequests(&corev1.Pod{Spec: *pod}, podresource.PodResourcesOptions{})[corev1.ResourceName(toleration.Key)]
	if amount.IsZero() { // a template's limit becomes a request only in its pods
		amount = podresource.PodLimits(&corev1.Pod{Spec: *pod}, podresource.PodResourcesOptions{})[corev1.ResourceName(toleration.Key)]
	}
	return amount.Sign() > 0 && !strings.Contains(toleration.Key, "kubernetes.io/")
}
