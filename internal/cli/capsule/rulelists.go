package capsule

import (
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// In Capsule, the last rule that matches a value decides. A value that none matches is refused if any rule allows.

func (c *conversion) ruleServiceTypes(rules []placedRule) {
	verdicts, anyAllows := map[string]bool{}, false
	for _, r := range rules {
		for i, name := range r.Services.Types {
			if !slices.Contains(serviceTypes, name) {
				c.fail(r.path.Child("services", "types").Index(i),
					"must be one of %s", strings.Join(serviceTypes, ", "))
			}
			verdicts[name], anyAllows = r.allows(), anyAllows || r.allows()
		}
	}
	c.refuseServices(func(name string) bool {
		allowed, matched := verdicts[name]
		return !allowed && (matched || anyAllows)
	})
}

// union collects what the matchers of several rules allow.
type union struct {
	entries  []string
	anything bool
}

// list returns nil, which permits anything, if no rule allows or one allows everything.
func (u *union) list() []string {
	if u.anything {
		return nil
	}
	return u.entries
}

func (c *conversion) addMatcher(into *union, at *field.Path, r placedRule, m matcher, v vocabulary) {
	if !r.allows() {
		c.report(Looser, at, "a list can only allow; name what is left, or write a RegoPolicy")
		return
	}
	if into.entries == nil {
		into.entries = []string{}
	}
	if m.Negate {
		c.report(Stricter, at.Child("negate"), "left out, because a list cannot allow all but some names")
		return
	}
	matched := c.allowMatching(at.Child("exp"), m.Exp, v)
	into.entries = appendNew(into.entries, append(c.allowNames(at.Child("exact"), m.Exact, v), matched...)...)
	into.anything = into.anything || matched == nil
}

func (c *conversion) ruleRegistries(rules []placedRule) {
	var allowed union
	for _, r := range rules {
		workloads := r.path.Child("workloads")
		for i, registry := range r.Workloads.Registries {
			at := workloads.Child("registries").Index(i)
			if r.allows() && len(registry.Exact) > 0 {
				c.report(Stricter, at.Child("exact"), "left out, because an entry cannot name one tag of an image")
				registry.Exact = nil
			}
			if policies := len(appendNew(nil, registry.Policy...)); r.allows() && policies%len(pullPolicies) != 0 {
				c.report(Looser, at.Child("policy"), "defaults.imagePullPolicy is for all of a tenant's images or none")
			}
			c.addMatcher(&allowed, at, r, registry.matcher, imagePaths)
		}
		if r.allows() && len(r.Workloads.Registries) > 0 && len(r.Workloads.Targets) > 0 {
			// Another rule may be stricter about the other targets, and the lists of all rules become one.
			c.report(Looser, workloads.Child("targets"), "one list of registries holds for every container and volume")
		}
	}
	allow := &c.settings.Allow
	allow.Registries = intersect(allow.Registries, allowed.list(), func(wide, narrow string) bool {
		return strings.HasPrefix(narrow+"/", wide+"/")
	})
}

func (c *conversion) ruleHosts(rules []placedRule) {
	var allowed union
	for _, r := range rules {
		ingress := r.path.Child("ingress")
		for i, hostname := range r.Ingress.Hostnames {
			c.addMatcher(&allowed, ingress.Child("hostnames").Index(i), r, hostname, hostNames)
		}
		if r.allows() && len(r.Ingress.Hostnames) > 0 {
			effect := Stricter
			if slices.ContainsFunc(rules, func(other placedRule) bool {
				return len(other.Ingress.Hostnames) > 0 && !slices.Equal(other.Ingress.Types, r.Ingress.Types)
			}) || slices.Contains(r.Ingress.Types, "Route") {
				effect = Looser
			}
			c.report(effect, ingress.Child("types"),
				"one list of hosts holds for Ingresses and the Gateway API, and none for OpenShift's Routes")
		}
	}
	if c.settings.Allow.Hosts != nil && allowed.list() != nil {
		c.report(Stricter, specPath.Child("ingressOptions", "allowedHostnames"),
			"only the entries that the rules allow whole are kept")
	}
	c.settings.Allow.Hosts = intersect(c.settings.Allow.Hosts, allowed.list(), func(wide, narrow string) bool {
		// With "/" for ".", the "*" of a path stays within one label.
		matches, _ := path.Match(strings.ReplaceAll(wide, ".", "/"), strings.ReplaceAll(narrow, ".", "/"))
		return matches
	})
}
