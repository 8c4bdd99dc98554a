package admission

import (
	"slices"

	admissionv1 "k8s.io/api/admission/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/hosts"
)

// A plugin is one rule of admission. Validate, Mutate, Audit and the rules of the mutating webhooks are all derived
// from the table of plugins.
type plugin struct {
	name string
	// trigger selects the requests that validate is called for.
	trigger
	// validate is the plugin's guard. It returns a refusal, another error if it could not decide, or nil.
	// On an update it checks only what changed, so that an object which breaks a newer rule can still be edited.
	validate func(*request) error
	// mutations fill in what validate requires. validate cannot rely on them, because a later webhook can undo them.
	mutations []mutation
	// audits is set if the guard's answer does not depend on who wrote the object. Audit runs those guards.
	audits bool
	// holdsSystem is set if the guard also judges a system caller's deletions, which skip all other guards.
	holdsSystem bool
}

// A mutation adds to the patch for one resource. It is not called for subresources.
type mutation struct {
	resource   schema.GroupResource
	operations []admissionv1.Operation
	mutate     func(*request, *patch) error
}

// plugins run in order. The first error ends the review.
var plugins = []plugin{
	// The rate limit comes first, so that a write past it costs nothing and a refused write counts.
	{name: "rate", validate: writeRate},
	{name: "validity", trigger: on(changes), validate: validity},
	{
		name: "ownership", trigger: on(writes, namespaces, tenants), validate: ownership,
		mutations: []mutation{{namespaces, changes, fillNamespace}, {tenants, creations, fillTenant}},
	},
	{name: "own objects", trigger: on(changes, crds, persistentVolumes), validate: ownObjects},
	{name: "frozen", validate: frozen},
	{name: "own CRDs", trigger: on(changes, crds), validate: ownCRDs},
	{name: "own volumes", trigger: on(changes, persistentVolumes), validate: ownVolumes},
	{
		name:        "deletion locks",
		trigger:     on(deletions, tenants, tenantClasses),
		validate:    deletionLocks,
		holdsSystem: true,
	},
	{name: "confirm", trigger: on(writes, namespaces, tenants), validate: confirm},
	{name: "owners", trigger: on(changes, namespaces, tenants), validate: owners},
	{name: "managed", validate: managed},
	{name: "eviction requests", trigger: on(creations, lifecycleGroup), validate: evictionRequests},
	{name: "rego authors", trigger: on(writes, regoPolicies), validate: regoAuthors},
	{name: "escalation", trigger: on(changes), validate: escalation},
	{name: "home copies", trigger: on(writes, secrets, configMaps), validate: homeCopies},
	{name: "idle subjects", trigger: on(changes, roleBindings), validate: idleSubjects},
	{name: "outsiders", trigger: on(changes, roleBindings), validate: outsiders},
	{name: "kinds", trigger: on(creations, workloads...), validate: kinds, audits: true},
	{name: "doubt", validate: doubt},
	{
		name: "placement", trigger: on(changes, workloads...), validate: placement, audits: true,
		mutations: []mutation{fillPod(fillPlacement)},
	},
	{name: "neighbours", trigger: on(changes, workloadsAnd(services)...), validate: neighbours, audits: true},
	{name: "pod groups", trigger: on(changes, schedulingGroup), validate: podGroups},
	{name: "volumes", trigger: on(changes, workloadsAnd(claims)...), validate: volumes, audits: true},
	{
		name: "images", trigger: on(changes, workloads...), validate: images, audits: true,
		mutations: []mutation{fillPod(fillImages)},
	},
	{
		name: "pod classes", trigger: on(changes, workloads...), validate: podClasses, audits: true,
		mutations: []mutation{fillPod(fillPodClasses)},
	},
	{
		name:     "device classes",
		trigger:  on(changes, deviceClaims, deviceTemplates),
		validate: deviceClasses,
		audits:   true,
	},
	{
		name: "storage classes", trigger: on(changes, workloadsAnd(claims)...), validate: storageClasses, audits: true,
		mutations: []mutation{{claims, creations, fillStorageClass}},
	},
	{
		name: "ingress classes", trigger: on(changes, ingresses, gateways), validate: ingressClasses, audits: true,
		mutations: []mutation{{ingresses, changes, fillIngressClass}},
	},
	{name: "hosts", trigger: on(changes, hosts.Resources()...), validate: hostPatterns, audits: true},
	{name: "services", trigger: on(changes, services), validate: serviceLimits, audits: true},
	{
		name: "metadata", trigger: on(changes, workloadsAnd(services)...), validate: metadata, audits: true,
		mutations: []mutation{{pods, creations, fillMetadata}, {services, changes, fillMetadata}},
	},
	// This plugin follows "metadata", whose mutation writes all of a pod's annotations.
	{name: "gateway", mutations: []mutation{{pods, creations, fillGateway}}},
	{name: "cloud identity", trigger: on(changes), validate: cloudIdentity, audits: true},
	{name: "rego", validate: regoDenials},
	{name: "pod security", trigger: on(changes, pods), validate: podSecurity},
	{name: "inventory", trigger: on(changes), validate: inventory},
	// This plugin has no guard, because the system's home is not sent to the validating webhooks.
	// "tenantgate doctor" reports a published ResourceQuota that still has limits in its spec.
	{name: "published quota", mutations: []mutation{{resourceQuotas, changes, liftPublishedQuota}}},
	// This guard comes after those that only judge, because it claims the hosts.
	{name: "host ownership", trigger: on(changes, hosts.Resources()...), validate: hostOwnership},
	// Quota comes last, because it reserves what the write will use.
	{
		name: "quota", trigger: on(changes), validate: withinQuota,
		mutations: []mutation{fillPod(fillRequests)},
	},
}

var (
	creations = []admissionv1.Operation{admissionv1.Create}
	deletions = []admissionv1.Operation{admissionv1.Delete}
	changes   = []admissionv1.Operation{admissionv1.Create, admissionv1.Update}
	writes    = []admissionv1.Operation{admissionv1.Create, admissionv1.Update, admissionv1.Delete}
)

// A trigger selects requests, including those on subresources. An empty list selects everything.
type trigger struct {
	operations []admissionv1.Operation
	// resources may have "*" for all resources of a group.
	resources []schema.GroupResource
}

func on(operations []admissionv1.Operation, resources ...schema.GroupResource) trigger {
	return trigger{operations, resources}
}

func (t *trigger) selects(r *request) bool {
	if len(t.operations) > 0 && !slices.Contains(t.operations, r.Operation) {
		return false
	}
	return len(t.resources) == 0 || slices.ContainsFunc(t.resources, func(listed schema.GroupResource) bool {
		return listed == r.resource || listed == schema.GroupResource{Group: r.resource.Group, Resource: "*"}
	})
}

// guard runs the plugin's guard, if it has one for this request.
func (p *plugin) guard(r *request) error {
	if p.validate == nil || !p.selects(r) {
		return nil
	}
	return p.validate(r)
}

// MutatedResource names requests that Mutate may patch.
type MutatedResource struct {
	schema.GroupResource
	Operations []admissionv1.Operation
}

// MutatedResources returns the requests that the API server must send to Mutate. Each resource is listed once.
func MutatedResources() (all []MutatedResource) {
	for _, plugin := range plugins {
		for _, mutation := range plugin.mutations {
			i := slices.IndexFunc(all, func(m MutatedResource) bool { return m.GroupResource == mutation.resource })
			if i < 0 {
				i, all = len(all), append(all, MutatedResource{GroupResource: mutation.resource})
			}
			all[i].Operations = append(all[i].Operations, added(all[i].Operations, mutation.operations)...)
		}
	}
	return all
}
