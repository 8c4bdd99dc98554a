package gatekeeper

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// Constraint is a Gatekeeper Constraint of any kind.
type Constraint struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		Match struct {
			v1alpha1.RegoMatch
			Source string `json:"source"`
		} `json:"match"`
		Parameters jsontext.Value `json:"parameters"`
		Action     string         `json:"enforcementAction"`
		Scoped     []struct {
			Action string  `json:"action"`
			Points []point `json:"enforcementPoints"`
		} `json:"scopedEnforcementActions"`
	} `json:"spec"`
	Status jsontext.Value `json:"status"`
}

type point struct {
	Name string `json:"name"`
}

// Options configure the conversion to RegoPolicies.
type Options struct {
	// Home is the namespace of the RegoPolicies. The default is the system's home.
	Home string
	// Deletes applies every Constraint to DELETE requests too, like Gatekeeper's enableDeleteOperations.
	Deletes bool
}

// Policy converts one of the template's Constraints. An error's field path refers to the Constraint.
func (t *Template) Policy(c *Constraint, options Options) (*v1alpha1.RegoPolicy, *field.Error) {
	source, err := t.Source()
	if err != nil {
		return nil, field.Invalid(field.NewPath("kind"), c.Kind, "its template is broken")
	}
	if written := c.Spec.Match.Source; written != "" && written != "All" && written != "Original" {
		return nil, field.Invalid(field.NewPath("spec", "match", "source"), written,
			"must be All or Original: workloads are not expanded into pods")
	}
	policy := &v1alpha1.RegoPolicy{
		TypeMeta: kinds.OurType("RegoPolicy"),
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cmp.Or(options.Home, v1alpha1.SystemHome), Name: strings.ToLower(c.Kind) + "." + c.Metadata.Name,
		},
		Spec: v1alpha1.RegoPolicySpec{
			Match: c.Spec.Match.RegoMatch, Modules: source.Modules, RegoVersion: source.Version, Rule: "violation",
		},
	}
	if policy.Spec.Match.Operations == nil {
		policy.Spec.Match.Operations = t.operations(source, options.Deletes)
	}
	if policy.Spec.Enforcement, err = c.enforcement(); err != nil {
		return nil, err
	}
	policy.Spec.Parameters, err = t.parameters(c.Spec.Parameters)
	return policy, err
}

var enforcements = map[string]v1alpha1.Enforcement{
	"": v1alpha1.Enforce, "deny": v1alpha1.Enforce, "warn": v1alpha1.Warn, "dryrun": v1alpha1.Audit,
}

// enforcement converts the enforcement action. Of several scoped actions, it picks the strictest that applies at
// admission.
func (c *Constraint) enforcement() (v1alpha1.Enforcement, *field.Error) {
	path := field.NewPath("spec", "enforcementAction")
	if enforcement, known := enforcements[c.Spec.Action]; known {
		return enforcement, nil
	} else if c.Spec.Action != "scoped" {
		return "", field.NotSupported(path, c.Spec.Action, []string{"deny", "warn", "dryrun", "scoped"})
	}
	path = field.NewPath("spec", "scopedEnforcementActions")
	if len(c.Spec.Scoped) == 0 {
		return "", field.Required(path, "")
	}
	strongest := v1alpha1.Audit
	for i, scoped := range c.Spec.Scoped {
		enforcement, known := enforcements[scoped.Action]
		if !known {
			return "", field.NotSupported(path.Index(i).Child("action"), scoped.Action,
				[]string{"deny", "warn", "dryrun"})
		}
		// "vap.k8s.io" counts as admission too: Gatekeeper's generated ValidatingAdmissionPolicies are removed together
		// with Gatekeeper.
		atAdmission := slices.ContainsFunc(scoped.Points, func(p point) bool {
			return p.Name == "*" || p.Name == "validation"+Suffix || p.Name == "vap.k8s.io"
		})
		if atAdmission && strongest != v1alpha1.Enforce && enforcement != v1alpha1.Audit {
			strongest = enforcement
		}
	}
	return strongest, nil
}
