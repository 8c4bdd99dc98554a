package admission

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	"k8s.io/apimachinery/pkg/labels"
	podresource "k8s.io/component-helpers/resource"
	"k8s.io/utils/ptr"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// placement keeps a tenant's pods on the nodes that the operator gave it.
func placement(r *request) error { return r.judgePod(placementFaults) }

var platformKeys = []string{
	corev1.LabelOSStable, corev1.LabelArchStable, "beta.kubernetes.io/os", "beta.kubernetes.io/arch",
}

func placementFaults(r *request, pod *podSpec) (found faults) {
	tenant, nodes := r.place.Tenant.Name, r.place.Tenant.Spec.Nodes
	class := r.view.RuntimeScheduling(pod.RuntimeClass)
	defaults := namespaceScheduling(r.place.Namespace)
	isFree := func(key string) bool {
		// A pod may use the keys of the tenant's selector in other rules too, because the selector still applies.
		_, inSelector := nodes.Selector[key]
		return inSelector || slices.Contains(nodes.AllowedKeys, key) || slices.Contains(platformKeys, key)
	}
	// An audit sees pods that the scheduler has given a nodeName.
	if pod.NodeName != "" && (!r.auditing || r.resource != pods) {
		found.add(refusal.NodeNameSet.With(tenant, pod.NodeName))
	}
	for key, want := range nodes.Selector {
		// A template may leave the key out, because its pods get the selector when they are created.
		if got, set := pod.NodeSelector[key]; set && got != want || !set && r.resource == pods {
			found.add(refusal.NodeSelectorDiffers.With(tenant, key, want, got))
		}
	}
	for key, value := range pod.NodeSelector {
		if !isFree(key) && !hasPair(class.NodeSelector, key, value) && !hasPair(defaults.NodeSelector, key, value) {
			found.add(refusal.NodeSelectorForbidden.With(tenant, key, value))
		}
	}
	for _, term := range nodeAffinityTerms(pod.Affinity.NodeAffinity) {
		for _, rule := range slices.Concat(term.MatchExpressions, term.MatchFields) {
			if !isFree(rule.Key) {
				values := fmt.Sprintf("%q", rule.Values)
				found.add(refusal.NodeAffinityForbidden.With(tenant, rule.Key, string(rule.Operator), values))
			}
		}
	}
	for _, t := range pod.Tolerations {
		isSame := sameToleration(t)
		isAdded := slices.ContainsFunc(class.Tolerations, isSame) ||
			slices.ContainsFunc(defaults.Tolerations, isSame) ||
			slices.ContainsFunc(nodes.Tolerations, isSame)
		if !isAdded && !isFree(t.Key) && !isAddedByAPIServer(t, pod) {
			found.add(refusal.TolerationForbidden.With(tenant, t.Key, string(t.Operator), t.Value, string(t.Effect)))
		}
	}
	return found
}

// fillPlacement adds the tenant's node selector and tolerations to a new pod. It also removes the pod's requests for
// zero devices.
func fillPlacement(r *request, p *patch, pod *podSpec) {
	nodes := &r.place.Tenant.Spec.Nodes
	p.fill("/spec/nodeSelector", pod.NodeSelector, nodes.Selector)
	dropZeroDevices(r, p, pod)
	if len(pod.Tolerations) == 0 && len(nodes.Tolerations) > 0 {
		p.add("/spec/tolerations", nodes.Tolerations)
		return
	}
	for _, toleration := range nodes.Tolerations {
		if !slices.ContainsFunc(pod.Tolerations, sameToleration(toleration)) {
			p.add("/spec/tolerations/-", toleration)
		}
	}
}

// sameToleration treats an empty operator as Equal, as Kubernetes does.
func sameToleration(a corev1.Toleration) func(corev1.Toleration) bool {
	return func(b corev1.Toleration) bool {
		return a.Key == b.Key && a.Value == b.Value && a.Effect == b.Effect &&
			cmp.Or(a.Operator, corev1.TolerationOpEqual) == cmp.Or(b.Operator, corev1.TolerationOpEqual) &&
			ptr.Equal(a.TolerationSeconds, b.TolerationSeconds)
	}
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

func nodeAffinityTerms(affinity *corev1.NodeAffinity) (terms []corev1.NodeSelectorTerm) {
	if affinity == nil {
		return nil
	}
	for _, preferred := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		terms = append(terms, preferred.Preference)
	}
	if required := affinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		terms = append(terms, required.NodeSelectorTerms...)
	}
	return terms
}

// isAddedByAPIServer recognises the tolerations that the API server's admission plugins add. They are for a node's
// brief outage, for its memory pressure, and for an extended resource that the pod requests.
func isAddedByAPIServer(toleration corev1.Toleration, pod *podSpec) bool {
	if toleration.Key == corev1.TaintNodeNotReady || toleration.Key == corev1.TaintNodeUnreachable {
		return toleration.Effect == corev1.TaintEffectNoExecute
	}
	if toleration.Key == corev1.TaintNodeMemoryPressure {
		return toleration.Effect == corev1.TaintEffectNoSchedule
	}
	if toleration.Effect != corev1.TaintEffectNoSchedule || !strings.Contains(toleration.Key, "/") {
		return false
	}
	// The amount must be above zero. Otherwise a pod could tolerate any taint by requesting none of a resource.
	name, options := corev1.ResourceName(toleration.Key), podresource.PodResourcesOptions{}
	amount := podresource.PodRequests(pod.forResourceSums(), options)[name]
	if amount.IsZero() { // a template's limit becomes a request only in its pods
		amount = podresource.PodLimits(pod.forResourceSums(), options)[name]
	}
	return amount.Sign() > 0 && !strings.Contains(toleration.Key, "kubernetes.io/")
}
