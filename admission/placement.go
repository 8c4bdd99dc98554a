package admission

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// placement keeps a tenant's pods on the nodes that the operator gave it.
func placement(r *request) error { return r.judgePod(placementFaults) }

var platformKeys = []string{
	corev1.LabelOSStable, corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch",
}

func placementFaults(r *request, pod *corev1.PodSpec) (faults []string) {
	nodes := r.place.Tenant.Spec.Nodes
	class := r.view.RuntimeScheduling(pod.RuntimeClassName)
	defaults := namespaceScheduling(r.place.Namespace)
	isFree := func(key string) bool {
		// The tenant's selector pins its pods whatever else they say about that key.
		_, isTenants := nodes.Selector[key]
		return isTenants || slices.Contains(nodes.AllowedKeys, key) || slices.Contains(platformKeys, key)
	}
	cannot := func(format string, args ...any) {
		faults = append(faults,
			"cannot "+fmt.Sprintf(format, args...)+": leave it out, or ask the cluster's operator to change spec.nodes")
	}
	if pod.NodeName != "" && (!r.auditing || r.resource != pods) { // the scheduler has set it by then
		faults = append(faults, fmt.Sprintf("cannot set nodeName %q: leave that to the scheduler", pod.NodeName))
	}
	for key, want := range nodes.Selector {
		// A template gets the selector when its pods do.
		if got, set := pod.NodeSelector[key]; set && got != want || !set && r.resource == pods {
			faults = append(faults,
				fmt.Sprintf("runs its pods on nodes with %s=%s, but their nodeSelector has %q for that key", key, want,
					got))
		}
	}
	for key, value := range pod.NodeSelector {
		if !isFree(key) && !hasPair(class.NodeSelector, key, value) && !hasPair(defaults.NodeSelector, key, value) {
			cannot("select nodes by %s=%s", key, value)
		}
	}
	for _, term := range nodeAffinityTerms(pod) {
		for _, requirement := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if !isFree(requirement.Key) {
				cannot("use the node affinity %s %s %q", requirement.Key, requirement.Operator, requirement.Values)
			}
		}
	}
	for _, toleration := range pod.Tolerations {
		isSame := func(other corev1.Toleration) bool { return equality.Semantic.DeepEqual(other, toleration) }
		isAdded := slices.ContainsFunc(class.Tolerations, isSame) || slices.ContainsFunc(defaults.Tolerations, isSame)
		if !isAdded && !isFree(toleration.Key) && !isAPIServers(toleration, pod) {
			cannot("have the toleration {key: %q, operator: %q, value: %q, effect: %q}", toleration.Key,
				toleration.Operator, toleration.Value, toleration.Effect)
		}
	}
	return faults
}

func hasPair(selector map[string]string, key, value string) bool {
	got, ok := selector[key]
	return ok && got == value
}

// namespaceScheduling returns what the plugins PodNodeSelector and PodTolerationRestriction add to a
// namespace's pods. Only an operator can set these annotations. One that cannot be read adds nothing.
func namespaceScheduling(namespace *tenancy.Namespace) (scheduling nodev1.Scheduling) {
	if written := namespace.Annotations["scheduler.alpha.kubernetes.io/node-selector"]; written != "" {
		if selector, err := labels.ConvertSelectorToLabelsMap(written); err == nil {
			scheduling.NodeSelector = selector
		}
	}
	if written := namespace.Annotations["scheduler.alpha.kubernetes.io/defaultTolerations"]; written != "" {
		var tolerations []corev1.Toleration
		if json.Unmarshal([]byte(written), &tolerations) == nil {
			scheduling.Tolerations = tolerations
		}
	}
	return scheduling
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

// isAPIServers knows the tolerations that admission plugins add: for a node's brief
// outage, for its memory pressure, and for an extended resource that the pod asks for.
func isAPIServers(toleration corev1.Toleration, pod *corev1.PodSpec) bool {
	if toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeUnreachable {
		return toleration.Effect == corev1.TaintEffectNoExecute
	}
	if toleration.Key == corev1.TaintNodeMemoryPressure {
		return toleration.Effect == corev1.TaintEffectNoSchedule
	}
	if toleration.Effect != corev1.TaintEffectNoSchedule || !strings.Contains(toleration.Key, "/") {
		return false
	}
	// Some of it must be asked for, or a request for none would buy any toleration.
	amount := podresource.PodRequests(&corev1.Pod{Spec: *pod},
		podresource.PodResourcesOptions{})[corev1.ResourceName(toleration.Key)]
	if amount.IsZero() { // a template's limit becomes a request only in its pods
		amount = podresource.PodLimits(&corev1.Pod{Spec: *pod},
			podresource.PodResourcesOptions{})[corev1.ResourceName(toleration.Key)]
	}
	return amount.Sign() > 0 && !strings.Contains(toleration.Key, "kubernetes.io/")
}
