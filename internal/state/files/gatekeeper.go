package files

import (
	"errors"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
	"github.com/tenantgate/tenantgate/internal/state/ignored"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Converted holds the RegoPolicies that were made from Gatekeeper's Constraints.
type Converted struct {
	Policies []*v1alpha1.RegoPolicy
	// Warnings say which parts of them would have no effect.
	Warnings []string
}

// ConvertGatekeeper converts the Constraints among the documents. It ignores documents that are not Gatekeeper's.
func ConvertGatekeeper(
	documents []*document.Document, options gatekeeper.Options, sandbox rego.Sandbox,
) (all Converted, _ error) {
	converted, errs := convertGatekeeper(entriesOf(documents), options)
	source := &Source{Sandbox: sandbox}
	for _, doc := range converted {
		if policy, ok := doc.object.(*v1alpha1.RegoPolicy); ok && doc.modules != nil {
			all.Policies, errs = append(all.Policies, policy), append(errs, source.check(doc, nil)...)
			for _, part := range ignored.Parts(tenancy.New(tenancy.Options{}), policy, true) {
				doc.warnings = append(doc.warnings, doc.Position(nil)+": "+part)
			}
			all.Warnings = append(all.Warnings, doc.warnings...)
		}
	}
	return all, errors.Join(errs...)
}

type template struct {
	gatekeeper.Template
	doc     *entry
	modules []textStart
}

// convertGatekeeper replaces each Constraint with a RegoPolicy, and drops the ConstraintTemplates.
func convertGatekeeper(documents []*entry, options gatekeeper.Options) (kept []*entry, errs []error) {
	templates := map[string]*template{}
	for _, doc := range documents {
		if doc.GroupVersionKind().Group == gatekeeper.TemplateGroup {
			if err := readTemplate(doc, templates); err != nil {
				errs = append(errs, err)
			}
		}
	}
	if len(errs) > 0 {
		return nil, errs
	}
	for _, doc := range documents {
		var err error
		switch group := doc.GroupVersionKind().Group; {
		case group == gatekeeper.TemplateGroup, doc.Kind == "Suite":
			continue
		case group == gatekeeper.ConstraintGroup:
			err = readConstraint(doc, templates[doc.Kind], options)
		case strings.HasSuffix(group, gatekeeper.Suffix):
			err = doc.Errorf([]string{"kind"}, "of Gatekeeper's kinds, only ConstraintTemplates and Constraints work "+
				"here; --inventory-kind fills data.inventory")
		}
		if err != nil {
			errs = append(errs, err)
		} else {
			kept = append(kept, doc)
		}
	}
	return kept, errs
}

func readTemplate(doc *entry, into map[string]*template) error {
	t := &template{doc: doc}
	if err := doc.Decode(&t.Template); err != nil {
		return err
	}
	source, err := t.Source()
	if err != nil {
		return doc.FieldError(err)
	}
	if earlier := into[t.ConstraintKind()]; earlier != nil {
		return doc.Errorf(nil, "the template of %s is already defined at %s", t.ConstraintKind(),
			earlier.doc.Position(nil))
	}
	for _, path := range source.Fields {
		t.modules = append(t.modules, doc.startOf(path))
	}
	into[t.ConstraintKind()] = t
	return nil
}

func readConstraint(doc *entry, t *template, options gatekeeper.Options) error {
	var constraint gatekeeper.Constraint
	switch err := doc.Decode(&constraint); {
	case err != nil:
		return err
	case t == nil:
		return doc.Errorf([]string{"kind"}, "no ConstraintTemplate defines the kind %q", doc.Kind)
	case constraint.Metadata.Name == "":
		return doc.Errorf([]string{"metadata"}, "metadata.name: a Constraint needs one")
	}
	policy, err := t.Policy(&constraint, options)
	if err != nil {
		return doc.FieldError(err)
	}
	doc.object, doc.modules = policy, t.modules
	if t.ListsConnect() {
		doc.warnings = append(doc.warnings,
			t.doc.Position(document.Path("spec.targets[0].operations"))+": "+gatekeeper.NoConnect)
	}
	return nil
}
