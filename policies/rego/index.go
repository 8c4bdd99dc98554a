package rego

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// Policy is a RegoPolicy, ready to be matched and run.
type Policy struct {
	Namespace, Name string
	Enforcement     v1alpha1.Enforcement

	matcher matcher
	program *program
	// fault makes every evaluation fail.
	fault         error
	rawParameters []byte
	parameters    func() (*ast.Term, error)
}

// CodeOf returns what must compile for a policy to work.
func CodeOf(object *v1alpha1.RegoPolicy) Code {
	system := object.Namespace == v1alpha1.SystemHome
	return Code{
		Modules: object.Spec.Modules, V0: object.Spec.RegoVersion == "v0", Rule: object.Spec.Rule,
		Restricted: !system, MayAllow: system && object.Spec.Target == v1alpha1.AuthorizationTarget,
	}
}

// Index has the policies of each home. It is immutable, and its zero value is empty.
type Index struct {
	homes persistent.Map[homeTarget, []*Policy]
	// programs has the policies that share each.
	programs persistent.Multi[hash, *program]
}

type homeTarget struct {
	home   string
	target v1alpha1.RegoTarget
}

var targets = []v1alpha1.RegoTarget{v1alpha1.AdmissionTarget, v1alpha1.AuthorizationTarget}

// With adds or replaces a policy. With a fault, or if it is invalid, it fails
// for all that it may have been meant to match.
func (x Index) With(object *v1alpha1.RegoPolicy, fault error) Index {
	spec := object.Spec
	policy := &Policy{Namespace: object.Namespace, Name: object.Name, Enforcement: v1alpha1.Enforce, fault: fault, program: newProgram(CodeOf(object))}
	if spec.Enforcement == v1alpha1.Warn || spec.Enforcement == v1alpha1.Audit {
		policy.Enforcement = spec.Enforcement
	}
	if errs := object.Validate(); len(errs) > 0 {
		policy.fault = errs[0]
	} else {
		policy.matcher = newMatcher(spec.Match)
	}
	if spec.Parameters != nil {
		policy.rawParameters = spec.Parameters.Raw
	}
	policy.parameters = sync.OnceValues(func() (*ast.Term, error) { return parse(policy.rawParameters) })
	for shared := range x.programs.Get(policy.program.hash).Values() {
		policy.program = shared
		break
	}

	x = x.Without(object.Namespace, object.Name)
	key := homeTarget{object.Namespace, v1alpha1.AdmissionTarget}
	if spec.Target == v1alpha1.AuthorizationTarget {
		key.target = spec.Target
	}
	list := append(slices.Clone(x.homes.Get(key)), policy)
	slices.SortFunc(list, func(a, b *Policy) int { return strings.Compare(a.Name, b.Name) })
	x.homes, x.programs = x.homes.With(key, list), x.programs.With(policy.program.hash, policy.Namespace+"/"+policy.Name, policy.program)
	return x
}

// Without removes a policy.
func (x Index) Without(home, name string) Index {
	for _, target := range targets {
		key := homeTarget{home, target}
		list := x.homes.Get(key)
		i, found := slices.BinarySearchFunc(list, name, func(p *Policy, name string) int { return cmp.Compare(p.Name, name) })
		if !found {
			continue
		}
		x.programs, x.homes = x.programs.Without(list[i].program.hash, home+"/"+name), x.homes.Without(key)
		if len(list) > 1 {
			x.homes = x.homes.With(key, slices.Concat(list[:i], list[i+1:]))
		}
	}
	return x
}

// IsEmpty reports whether there is no policy at all.
func (x Index) IsEmpty() bool { return x.homes.Len() == 0 }

// Count returns the number of policies in a home.
func (x Index) Count(home string) (n int) {
	for _, target := range targets {
		n += len(x.homes.Get(homeTarget{home, target}))
	}
	return n
}

// NamespaceSelectors returns those of a home's policies. Some may be nil.
func (x Index) NamespaceSelectors(home string) (selectors []labels.Selector) {
	for _, target := range targets {
		for _, policy := range x.homes.Get(homeTarget{home, target}) {
			selectors = append(selectors, policy.matcher.namespace)
		}
	}
	return selectors
}

// Matching returns a home's policies that pick the review, in the order of their names.
func (x Index) Matching(home string, review *Review) (matching []*Policy) {
	for _, policy := range x.homes.Get(homeTarget{home, review.target()}) {
		// A tenant's rule about all its objects is not meant to keep its namespaces from being deleted.
		if policy.program.Restricted && review.Admission != nil && review.isAboutNamespace() && !policy.matcher.namesNamespaces() {
			continue
		}
		if policy.matcher.matches(review) {
			matching = append(matching, policy)
		}
	}
	return matching
}
