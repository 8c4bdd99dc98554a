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
	"github.com/tenantgate/tenantgate/policies/internal/selectors"
)

// Policy is a RegoPolicy, ready to be matched and run.
type Policy struct {
	Namespace, Name string
	Enforcement     v1alpha1.Enforcement

	matcher matcher
	// These two fields are set even if spec.match is invalid.
	namespaceKeys   []string
	namesNamespaces bool

	program *program
	// fault makes every evaluation fail.
	fault         error
	rawParameters []byte
	parameters    func() (*ast.Term, error)
}

// CodeOf returns the code of a policy, with the options that it is compiled with.
func CodeOf(object *v1alpha1.RegoPolicy) Code {
	system := object.Namespace == v1alpha1.SystemHome
	inAuthorization := object.Spec.Target == v1alpha1.AuthorizationTarget
	return Code{
		Modules: object.Spec.Modules, V0: object.Spec.RegoVersion == "v0", Rule: object.Spec.Rule,
		Restricted: !system, MayAllow: system && inAuthorization, InAuthorization: inAuthorization,
	}
}

// Index holds the policies of each home namespace. It is immutable, and its zero value is empty.
type Index struct {
	homes persistent.Boxed[homeTarget, []*Policy]
	// programs lets policies with the same code share one compiled program. It lists the policies that use each.
	programs persistent.Multi[hash, *program]
}

type homeTarget struct {
	home   string
	target v1alpha1.RegoTarget
}

var targets = []v1alpha1.RegoTarget{v1alpha1.AdmissionTarget, v1alpha1.AuthorizationTarget}

// With adds or replaces a policy. If fault is not nil or the policy is invalid, the policy fails for every review that
// it may have been meant to match.
func (x Index) With(object *v1alpha1.RegoPolicy, fault error) Index {
	return x.WithBroken(fault, object)
}

// WithBroken is With for any number of definitions of one policy.
func (x Index) WithBroken(fault error, definitions ...*v1alpha1.RegoPolicy) Index {
	next := x.Without(definitions[0].Namespace, definitions[0].Name)
	for _, object := range definitions {
		policy := newPolicy(object, fault)
		for shared := range x.programs.Get(policy.program.hash).Values() {
			policy.program = shared
			break
		}
		next.programs = next.programs.With(policy.program.hash, policy.Namespace+"/"+policy.Name, policy.program)
		for _, target := range targetsOf(object) {
			key := homeTarget{object.Namespace, target}
			list := append(slices.Clone(next.homes.Get(key)), policy)
			slices.SortStableFunc(list, func(a, b *Policy) int { return strings.Compare(a.Name, b.Name) })
			next.homes = next.homes.With(key, list)
		}
	}
	return next
}

func newPolicy(object *v1alpha1.RegoPolicy, fault error) *Policy {
	spec := object.Spec
	policy := &Policy{
		Namespace: object.Namespace, Name: object.Name, Enforcement: v1alpha1.Enforce,
		namespaceKeys: selectors.Keys(spec.Match.NamespaceSelector), namesNamespaces: namesNamespaces(spec.Match),
		fault: fault, program: newProgram(CodeOf(object)),
	}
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
	return policy
}

// targetsOf returns the targets that a policy applies to. A misspelt target counts as both, to fail closed.
func targetsOf(object *v1alpha1.RegoPolicy) []v1alpha1.RegoTarget {
	if i := slices.Index(targets, cmp.Or(object.Spec.Target, v1alpha1.AdmissionTarget)); i >= 0 {
		return targets[i : i+1]
	}
	return targets
}

// Without removes a policy.
func (x Index) Without(home, name string) Index {
	for _, target := range targets {
		key := homeTarget{home, target}
		var rest []*Policy
		for _, policy := range x.homes.Get(key) {
			if policy.Name == name {
				x.programs = x.programs.Without(policy.program.hash, home+"/"+name)
			} else {
				rest = append(rest, policy)
			}
		}
		x.homes = x.homes.Without(key)
		if len(rest) > 0 {
			x.homes = x.homes.With(key, rest)
		}
	}
	return x
}

func (x Index) in(home string) []*Policy {
	return slices.Concat(x.homes.Get(homeTarget{home, targets[0]}), x.homes.Get(homeTarget{home, targets[1]}))
}

// CompileSystem compiles the system's policies that are not compiled yet, so that no review waits for the compiler.
func (x Index) CompileSystem() {
	for _, policy := range x.in(v1alpha1.SystemHome) {
		if policy.fault == nil {
			_, _ = policy.program.compiled() // a review reports the fault
		}
	}
}

// CompileJobs returns two jobs that compile a tenant's policies: one for the enforced policies, and one for the rest.
func (x Index) CompileJobs(home string) []*Job {
	jobs := []*Job{{}, {Unenforced: true}}
	for i, group := range byEnforcement(x.in(home)) {
		for _, policy := range group[:min(len(group), v1alpha1.MaxRegoPolicies)] {
			if policy.fault == nil {
				jobs[i].Tasks = append(jobs[i].Tasks, Task{Code: policy.program.Code})
			}
		}
	}
	return jobs
}

// SelectsNamespacesBy reports whether any policy in the home selects namespaces by the label. Broken policies count.
func (x Index) SelectsNamespacesBy(home, label string) bool {
	return slices.ContainsFunc(x.in(home), func(p *Policy) bool { return slices.Contains(p.namespaceKeys, label) })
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

// NamespaceSelectors returns the namespace selectors of a home's policies. Some may be nil.
func (x Index) NamespaceSelectors(home string) (found []labels.Selector) {
	for _, policy := range x.in(home) {
		found = append(found, policy.matcher.namespace)
	}
	return found
}

// Matching returns the policies in a home that match the review, sorted by name.
func (x Index) Matching(home string, review *Review) (matching []*Policy) {
	for _, policy := range x.homes.Get(homeTarget{home, review.target()}) {
		// A tenant's policy applies to Namespace objects only if it names that kind. Otherwise a policy about all
		// objects would block the deletion of the tenant's namespaces.
		skipsNamespaces := policy.program.Restricted && !policy.namesNamespaces
		if skipsNamespaces && review.Admission != nil && review.isAboutNamespace() {
			continue
		}
		if policy.matcher.matches(review) {
			matching = append(matching, policy)
		}
	}
	return matching
}
