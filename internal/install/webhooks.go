package install

import (
	"slices"

	registration "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// hook says which requests one webhook is sent.
type hook struct {
	name       string
	rules      []registration.RuleWithOperations
	namespaces *metav1.LabelSelector
	conditions []condition
	// optional has the API server skip the webhook while tenantgate is down.
	optional bool
	system   treatment
}

var (
	creates = []registration.OperationType{registration.Create}
	changes = []registration.OperationType{registration.Create, registration.Update}
	writes  = []registration.OperationType{registration.Create, registration.Update, registration.Delete}

	subresources = slices.Concat(
		on(changes, registration.NamespacedScope, "", "pods/resize", "pods/ephemeralcontainers"),
		on(changes, registration.NamespacedScope, "*", "*/scale"),
	)

	inSystemHome = &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: v1alpha1.SystemHome}}

	inTenantNamespaces = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: v1alpha1.TenantKey, Operator: metav1.LabelSelectorOpExists},
		// A stray label must not make the cluster depend on us.
		{
			Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn,
			Values: []string{metav1.NamespaceSystem, v1alpha1.SystemHome},
		},
	}}
)

var validating = []hook{
	{
		// No selector: it would skip the very update that removes the label.
		// Subresources too: labels can be changed through status and finalize.
		name:       "namespaces",
		rules:      on(writes, registration.AllScopes, "", "namespaces", "namespaces/status", "namespaces/finalize"),
		conditions: []condition{notControlPlane, notNodes, notAdmins},
		system:     sentWhileUp,
	},
	{
		name:       "kinds",
		rules:      on(writes, registration.AllScopes, v1alpha1.Group, "*"),
		conditions: []condition{notControlPlane, notNodes},
	},
	{
		name: "objects",
		rules: slices.Concat(
			on(writes, registration.NamespacedScope, "*", "*"),
			subresources,
		),
		namespaces: inTenantNamespaces,
		conditions: []condition{notControlPlane, notNodes, notBookkeeping, notOurKinds},
	},
}

// evictions is a separate webhook for two reasons. Draining a node must not wait for tenantgate. And older manifests
// lack it, which must not make admission count as inactive.
var evictions = hook{
	name:       "evictions",
	rules:      on(creates, registration.NamespacedScope, "", "pods/eviction"),
	namespaces: inTenantNamespaces,
	conditions: []condition{notControlPlane, notNodes, notNeededWhileDown},
	system:     skipped,
}

// everywhere sends writes outside tenants' namespaces to the system's Rego. It leaves out what the cluster needs in
// order to start tenantgate. Administrators' writes are sent only while tenantgate is up.
func everywhere(exempt []string, exemptUsers ...string) []hook {
	exempt = append([]string{metav1.NamespaceSystem, corev1.NamespaceNodeLease, v1alpha1.SystemHome}, exempt...)
	others := hook{
		name:  "everywhere",
		rules: slices.Concat(on(writes, registration.AllScopes, "*", "*"), subresources),
		namespaces: &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
			{Key: v1alpha1.TenantKey, Operator: metav1.LabelSelectorOpDoesNotExist},
			{Key: corev1.LabelMetadataName, Operator: metav1.LabelSelectorOpNotIn, Values: exempt},
		}},
		conditions: []condition{notControlPlane, notNodes, notBookkeeping, notOurKinds, notPlumbing},
	}
	trusted := others
	trusted.name, trusted.optional = "everywhere-while-up", true
	needed := neededWhileDown(exempt)
	if len(exemptUsers) > 0 {
		needed += " || request.userInfo.username in " + celList(exemptUsers...)
	}
	trusted.conditions = append(slices.Clone(others.conditions),
		condition{Name: "needed-while-down", Expression: needed})
	others.conditions = append(others.conditions, condition{
		Name: "not-needed-while-down", Expression: "!(" + needed + ")",
	})
	others.system = sentWhileUp
	return []hook{others, trusted}
}

// mutating returns a hook for each resource that an admission plugin mutates.
func mutating() (hooks []hook) {
	for _, resource := range admission.MutatedResources() {
		h := hook{name: resource.String(), conditions: []condition{notControlPlane}}
		scope := registration.NamespacedScope
		switch resource.String() {
		case "namespaces":
			scope, h.conditions = registration.AllScopes, []condition{notControlPlane, notNodes, notAdmins}
			h.system = sentWhileUp
		case "tenants." + v1alpha1.Group:
			scope, h.name = registration.AllScopes, "kinds"
		case "resourcequotas":
			h.name, h.namespaces, h.optional = "published-quotas", inSystemHome, true
		default:
			h.namespaces, h.conditions = inTenantNamespaces, []condition{notControlPlane, notNodes}
		}
		var operations []registration.OperationType
		for _, operation := range resource.Operations {
			operations = append(operations, registration.OperationType(operation))
		}
		h.rules = on(operations, scope, resource.Group, resource.Resource)
		hooks = append(hooks, h)
	}
	return hooks
}

func on(
	operations []registration.OperationType, scope registration.ScopeType, group string, resources ...string,
) []registration.RuleWithOperations {
	return []registration.RuleWithOperations{{
		Operations: operations,
		Rule: registration.Rule{
			APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: resources, Scope: &scope,
		},
	}}
}

func (h hook) webhook(endpoint Endpoint, route string) registration.ValidatingWebhook {
	failure := registration.Fail
	if h.optional {
		failure = registration.Ignore
	}
	return registration.ValidatingWebhook{
		Name:                    h.name + "." + v1alpha1.Group,
		ClientConfig:            endpoint.clientConfig(route),
		Rules:                   h.rules,
		NamespaceSelector:       h.namespaces,
		MatchConditions:         h.conditions,
		FailurePolicy:           &failure,
		SideEffects:             new(registration.SideEffectClassNoneOnDryRun), // quota reserves
		TimeoutSeconds:          new(int32(10)),
		AdmissionReviewVersions: []string{"v1"},
	}
}

// requiredHooks returns those without which admission does not count as active.
func (o Options) requiredHooks() []hook {
	if o.Managed {
		return append(slices.Clone(validating), requests)
	}
	return slices.Clone(validating)
}

func (o Options) configurationMeta() metav1.ObjectMeta {
	meta := objectMeta("", Name)
	if o.Managed {
		// Without this, AKS adds a namespace selector to each webhook.
		meta.Annotations = map[string]string{"admissions.enforcer/disabled": "true"}
	}
	return meta
}

func validatingWebhooks(endpoint Endpoint, options Options) *registration.ValidatingWebhookConfiguration {
	configuration := &registration.ValidatingWebhookConfiguration{
		TypeMeta: metav1.TypeMeta{
			APIVersion: registration.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration",
		},
		ObjectMeta: options.configurationMeta(),
	}
	hooks := slices.Concat(options.requiredHooks(), []hook{evictions}, options.ownObjects())
	if options.Everywhere {
		hooks = slices.Concat(hooks, everywhere(options.ExemptNamespaces, options.ExemptUsers...))
	}
	for _, hook := range options.adapt(hooks...) {
		hook.optional = hook.optional || options.AuditOnly
		configuration.Webhooks = append(configuration.Webhooks, hook.webhook(endpoint, "/validate"))
	}
	return configuration
}

func mutatingWebhooks(endpoint Endpoint, options Options) *registration.MutatingWebhookConfiguration {
	configuration := &registration.MutatingWebhookConfiguration{
		TypeMeta: metav1.TypeMeta{
			APIVersion: registration.SchemeGroupVersion.String(), Kind: "MutatingWebhookConfiguration",
		},
		ObjectMeta: options.configurationMeta(),
	}
	for _, hook := range options.adapt(mutating()...) {
		hook.optional = hook.optional || options.AuditOnly
		w := hook.webhook(endpoint, "/mutate")
		configuration.Webhooks = append(configuration.Webhooks, registration.MutatingWebhook{
			Name: w.Name, ClientConfig: w.ClientConfig, Rules: w.Rules, NamespaceSelector: w.NamespaceSelector,
			MatchConditions: w.MatchConditions, FailurePolicy: w.FailurePolicy, SideEffects: w.SideEffects,
			TimeoutSeconds: w.TimeoutSeconds, AdmissionReviewVersions: w.AdmissionReviewVersions,
			// Another webhook may add a container after ours.
			ReinvocationPolicy: new(registration.IfNeededReinvocationPolicy),
		})
	}
	return configuration
}
