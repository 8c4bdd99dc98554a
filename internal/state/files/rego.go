package files

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// textStart is the position of a piece of text in a file. For a block of text, the first line comes after Line.
type textStart document.Text

func (d *entry) startOf(path *field.Path) textStart {
	return textStart(d.TextAt(document.Path(path.String())))
}

func (t textStart) fault(fault *rego.Fault) error {
	if fault.Line == 0 {
		return fmt.Errorf("%s:%d: %s", t.File, max(t.Line, 1), fault.Cause)
	}
	line := t.Line
	if t.IsBlock {
		line += fault.Line
	}
	return fmt.Errorf("%s:%d: column %d: %s", t.File, line, fault.Column, fault.Cause)
}

func isRego(path string) bool { return strings.EqualFold(filepath.Ext(path), ".rego") }

// readRego turns each .rego file into a system RegoPolicy, and adds all libraries of the same Rego version to it.
func (s *Source) readRego(paths []string) (documents []*entry, errs []error) {
	libraries, starts := map[string][]string{}, map[string][]textStart{}
	for _, path := range paths {
		content, err := s.readFile(path)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		start := textStart{File: path, IsBlock: true}
		switch file, fault := rego.ParseFile(string(text.Clean(content))); {
		case fault != nil:
			errs = append(errs, start.fault(fault))
		case file.Library:
			for _, version := range file.Versions {
				libraries[version], starts[version] = append(libraries[version], file.Spec.Modules[0]),
					append(starts[version], start)
			}
		default:
			name := strings.TrimSuffix(filepath.Base(path), filepath.Ext(path))
			policy := &v1alpha1.RegoPolicy{
				ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: name}, Spec: file.Spec,
			}
			documents = append(documents,
				&entry{Document: document.At(path, file.SettingsLine), object: policy, modules: []textStart{start}})
		}
	}
	for _, doc := range documents {
		if policy, ok := doc.object.(*v1alpha1.RegoPolicy); ok {
			version := policy.Spec.RegoVersion
			policy.Spec.Modules, doc.modules = append(policy.Spec.Modules, libraries[version]...),
				append(doc.modules, starts[version]...)
		}
	}
	return documents, errs
}

// compile checks a policy's Rego. A tenant's policy is compiled in the sandbox, even though it comes from a file.
func (s *Source) compile(doc *entry, policy *v1alpha1.RegoPolicy) error {
	report := rego.Check(context.Background(), s.Sandbox, policy, s.Rego.Inventory)
	for _, warning := range report.Warnings {
		doc.warnings = append(doc.warnings, doc.regoFault(warning).Error())
	}
	if fault := cmp.Or(report.Fault, report.Defect); fault != nil {
		return doc.regoFault(fault)
	}
	return nil
}

func (d *entry) regoFault(fault *rego.Fault) error {
	if fault.Module < len(d.modules) {
		return d.modules[fault.Module].fault(fault)
	}
	return d.startOf(field.NewPath("spec", "modules").Index(fault.Module)).fault(fault)
}
