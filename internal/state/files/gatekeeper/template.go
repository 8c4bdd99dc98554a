// Package gatekeeper converts a Gatekeeper Constraint and its ConstraintTemplate into an equivalent RegoPolicy.
package gatekeeper

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// These are the API groups of ConstraintTemplates and Constraints. Gatekeeper's other groups also end in Suffix.
const (
	Suffix          = ".gatekeeper.sh"
	TemplateGroup   = "templates" + Suffix
	ConstraintGroup = "constraints" + Suffix
)

// Template is a ConstraintTemplate of any version.
type Template struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		CRD struct {
			Spec struct {
				Names struct {
					Kind       string   `json:"kind"`
					ShortNames []string `json:"shortNames"`
					ListKind   string   `json:"listKind"`
					Plural     string   `json:"plural"`
					Singular   string   `json:"singular"`
				} `json:"names"`
				Validation struct {
					Schema jsontext.Value `json:"openAPIV3Schema"`
					Legacy *bool          `json:"legacySchema"`
				} `json:"validation"`
			} `json:"spec"`
		} `json:"crd"`
		Targets []target `json:"targets"`
	} `json:"spec"`
	Status jsontext.Value `json:"status"`
}

type target struct {
	Target     string   `json:"target"`
	Operations []string `json:"operations"`
	Rego       string   `json:"rego"`
	Libs       []string `json:"libs"`
	Code       []struct {
		Engine string `json:"engine"`
		Source struct {
			Rego    string         `json:"rego"`
			Libs    []string       `json:"libs"`
			Version string         `json:"version"`
			CEL     jsontext.Value `json:",embed"` //nolint:staticcheck // this option takes all other keys
		} `json:"source"`
	} `json:"code"`
}

// ConstraintKind returns the kind of the template's Constraints.
func (t *Template) ConstraintKind() string { return t.Spec.CRD.Spec.Names.Kind }

// Source is a template's Rego, with the field that each module is in.
type Source struct {
	Modules []string
	Fields  []*field.Path
	Version string
}

// Source returns the Rego, or why the template cannot be used.
func (t *Template) Source() (Source, *field.Error) {
	path := field.NewPath("spec", "targets")
	switch {
	case t.ConstraintKind() == "":
		return Source{}, field.Required(field.NewPath("spec", "crd", "spec", "names", "kind"), "")
	case len(t.Spec.Targets) != 1 || t.Spec.Targets[0].Target != "admission.k8s"+Suffix:
		return Source{}, field.Required(path, "exactly one, for admission.k8s"+Suffix)
	}
	written, path := t.Spec.Targets[0], path.Index(0)
	if t.ListsConnect() && len(t.operations(Source{}, false)) == 0 {
		return Source{}, field.Forbidden(path.Child("operations"), NoConnect)
	}
	main, libs, version := written.Rego, written.Libs, "v0"
	for i, code := range written.Code {
		if code.Engine == "Rego" && written.Rego == "" {
			main, libs, path = code.Source.Rego, code.Source.Libs, path.Child("code").Index(i).Child("source")
			if code.Source.Version != "" {
				version = code.Source.Version
			}
		}
	}
	if main == "" {
		return Source{}, field.Required(path, "Rego; CEL is for a ValidatingAdmissionPolicy")
	}
	source := Source{append([]string{main}, libs...), []*field.Path{path.Child("rego")}, version}
	for i := range libs {
		source.Fields = append(source.Fields, path.Child("libs").Index(i))
	}
	return source, nil
}

// NoConnect is the advice for a template that lists CONNECT, which is never sent to tenantgate's admission webhook.
const NoConnect = "CONNECT never reaches admission: to limit exec, attach or port-forward, " +
	"write a RegoPolicy with the target authorization and resources such as pods/exec"

// ListsConnect reports whether the template lists the CONNECT operation. The template must have a target.
func (t *Template) ListsConnect() bool {
	return slices.Contains(t.Spec.Targets[0].Operations, "CONNECT")
}

// operations returns the operations to match, or nil for the default. "*" does not include DELETE: Gatekeeper does not
// receive deletions by default, and most templates would prevent deleting an object that violates them.
func (t *Template) operations(source Source, allDeletes bool) []string {
	listed := t.Spec.Targets[0].Operations
	if len(listed) > 0 && !slices.Contains(listed, "*") {
		return slices.DeleteFunc(slices.Clone(listed), func(operation string) bool { return operation == "CONNECT" })
	}
	mentionsDelete := func(module string) bool { return strings.Contains(module, `"DELETE"`) }
	if allDeletes || slices.Contains(listed, "DELETE") || slices.ContainsFunc(source.Modules, mentionsDelete) {
		return []string{"CREATE", "UPDATE", "DELETE"}
	}
	return nil
}
