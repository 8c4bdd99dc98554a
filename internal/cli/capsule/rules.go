package capsule

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// placedRule is the enforcing part of a rule.
type placedRule struct {
	*enforcement
	path *field.Path
	// general is set if the rule holds for every caller in every namespace of the tenant.
	general bool
}

func (r placedRule) allows() bool { return r.Action == "allow" }

func (c *conversion) rules() {
	var enforcing []placedRule
	for i, rule := range c.Spec.Rules {
		path, everywhere := specPath.Child("rules").Index(i), selectsAll(rule.NamespaceSelector)
		c.rulePermissions(path, rule, everywhere)
		for j, quota := range rule.Quota {
			if everywhere {
				c.tenantQuota(path.Child("quota").Index(j), quota.ResourceQuotaSpec)
			} else {
				c.report(Looser, path.Child("quota").Index(j), "a quota cannot be for only some namespaces")
			}
		}
		placed := placedRule{&rule.Enforce, path.Child("enforce"), everywhere && !isSet(rule.Audience)}
		if !slices.Contains([]string{"allow", "deny", "audit"}, cmp.Or(placed.Action, "deny")) {
			c.fail(placed.path.Child("action"), "must be allow, deny or audit")
		}
		if c.enforce(placed) {
			enforcing = append(enforcing, placed)
		}
	}
	c.ruleServiceTypes(enforcing)
	c.ruleRegistries(enforcing)
	c.ruleHosts(enforcing)
}

func (c *conversion) rulePermissions(path *field.Path, rule rule, everywhere bool) {
	path = path.Child("permissions")
	if everywhere {
		c.addBindings(path.Child("bindings"), rule.Permissions.Bindings)
	} else if len(rule.Permissions.Bindings) > 0 {
		c.report(Stricter, path.Child("bindings"), "left out; put RoleBindings in the namespaces that the rule selects")
	}
	if isSet(rule.Permissions.Promotions) {
		c.report(Stricter, path.Child("promotions"), "left out; bind the service accounts in the tenant's home")
	}
}

// enforce handles the parts of a rule that do not depend on other rules. It reports whether the rule's lists count.
func (c *conversion) enforce(r placedRule) bool {
	services, workloads := r.path.Child("services"), r.path.Child("workloads")
	unrefused := Looser
	if r.Action == "audit" {
		unrefused = Dropped
	}
	for _, part := range []struct {
		path   *field.Path
		isSet  bool
		effect Effect
	}{
		{services.Child("loadBalancers"), isSet(r.Services.LoadBalancers), unrefused},
		{services.Child("externalNames"), isSet(r.Services.ExternalNames), unrefused},
		{services.Child("nodePorts"), isSet(r.Services.NodePorts), unrefused},
		{workloads.Child("qosClasses"), isSet(r.Workloads.QoSClasses), unrefused},
		{workloads.Child("schedulers"), isSet(r.Workloads.Schedulers), unrefused},
		// This part also changes pods, whatever the action is.
		{workloads.Child("resources"), isSet(r.Workloads.Resources), Looser},
	} {
		if part.isSet {
			c.report(part.effect, part.path, needsRego)
		}
	}
	const partial = "settings cannot be for only some namespaces or callers, or only audit; write a RegoPolicy"
	for i, metadata := range r.Metadata {
		if r.general {
			c.ruleMetadata(r.path.Child("metadata").Index(i), metadata, unrefused)
		} else {
			c.report(Looser, r.path.Child("metadata").Index(i), partial)
		}
	}
	if r.general && r.Action != "audit" {
		return true
	}
	if len(r.Services.Types) > 0 {
		c.report(unrefused, services.Child("types"), partial)
	}
	if len(r.Workloads.Registries) > 0 {
		c.report(unrefused, workloads.Child("registries"), partial)
	}
	if len(r.Ingress.Hostnames) > 0 {
		c.report(unrefused, r.path.Child("ingress", "hostnames"), partial)
	}
	return false
}

// ruleMetadata carries over the values that Capsule manages on namespaces, pods and Services.
func (c *conversion) ruleMetadata(path *field.Path, rule metadataRule, unrefused Effect) {
	inCore := len(rule.APIGroups) == 0 ||
		slices.ContainsFunc(rule.APIGroups, func(name string) bool { return name == "" || name == "v1" || name == "*" })
	targets := map[string]*v1alpha1.ObjectMetadata{
		"Namespace": &c.metadata.Namespaces, "Pod": &c.metadata.Pods, "Service": &c.metadata.Services,
	}
	if len(rule.Kinds) == 0 {
		c.report(Looser, path, "left out, because it names no kind")
	}
	for i, kind := range rule.Kinds {
		into := targets[kind]
		if into == nil || !inCore {
			c.report(Looser, path.Child("kinds").Index(i),
				"settings have metadata only for namespaces, pods and Services")
			continue
		}
		for _, key := range sortedKeys(rule.Labels) {
			if at := path.Child("labels").Key(key); c.isManaged(at, rule.Labels[key], unrefused) {
				c.setLabel(at, into, key, *rule.Labels[key].Managed)
			}
		}
		for _, key := range sortedKeys(rule.Annotations) {
			if at := path.Child("annotations").Key(key); c.isManaged(at, rule.Annotations[key], unrefused) {
				c.setAnnotation(at, into, key, *rule.Annotations[key].Managed)
			}
		}
	}
}

// isManaged needs no finding for the other fields of a managed key, because a tenant cannot choose its value.
func (c *conversion) isManaged(path *field.Path, rule keyRule, unrefused Effect) bool {
	if rule.Default != nil {
		unrefused = Looser // Capsule sets a default whatever the action is
	}
	if rule.Managed == nil {
		c.report(unrefused, path, "only a managed value is carried over; for the rest, write a RegoPolicy")
	}
	return rule.Managed != nil
}
