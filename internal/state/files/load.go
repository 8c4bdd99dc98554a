// Package files reads policy from a directory. It decides whether the
// directory as a whole is fit to use, and names the file and line if it is not.
package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// Source is a policy directory, an ABAC file, or both.
type Source struct {
	Dir, ABACFile string
	Options       tenancy.Options
	// Paths, if set, are files and directories to read in place of Dir. They may hold scenarios, which are left out.
	Paths   []string
	Rego    RegoOptions
	Sandbox rego.Sandbox
	// HasCluster says whether inputs may be Secrets.
	HasCluster bool

	// read has every file that the last Load depended on, as it was just before.
	read stamps
	// Broken is set while Watch keeps an older set in place of the files.
	Broken atomic.Bool
}

// RegoOptions are the operator's settings for Rego and Gatekeeper's files.
type RegoOptions struct {
	// Inventory has the kinds of data.inventory.
	Inventory []schema.GroupVersionKind
	// Deletes has every Constraint judge deletions.
	Deletes bool
}

// ScenarioKind is that of a document for "tenantgate test".
const ScenarioKind = "Scenario"

// Load reads the whole directory, and returns all of it or all its faults.
func (s *Source) Load() (state.Files, error) {
	s.read = stamps{}
	paths, err := s.list()
	if err != nil {
		return state.Files{}, err
	}
	documents, errs := s.decode(slices.DeleteFunc(slices.Clone(paths), isRego))
	if len(errs) == 0 {
		documents, errs = convertGatekeeper(documents, gatekeeper.Options{Deletes: s.Rego.Deletes})
	}
	plain, plainErrs := s.readRego(slices.DeleteFunc(paths, func(path string) bool { return !isRego(path) }))
	documents, errs = append(documents, plain...), append(errs, plainErrs...)
	if len(errs) > 0 {
		return state.Files{}, errors.Join(errs...)
	}

	asStored(documents)

	files := state.Files{
		Objects: map[state.Key]metav1.Object{}, Inputs: map[string][]byte{}, Positions: map[state.Key]string{},
	}
	snapshot := tenancy.New(s.Options)
	for _, doc := range documents {
		key := state.KeyOf(doc.object)
		if earlier := files.Positions[key]; earlier != "" {
			errs = append(errs, doc.Errorf(nil, "%s is already defined at %s", key, earlier))
			continue
		}
		errs = append(errs, s.check(doc, snapshot)...)
		files.Warnings = append(files.Warnings, doc.warnings...)
		if slices.Contains(s.Rego.Inventory, doc.GroupVersionKind()) {
			item := &tenancy.InventoryObject{Unstructured: &unstructured.Unstructured{}}
			errs = append(errs, item.UnmarshalJSON(doc.JSON))
			item.SetNamespace(doc.object.GetNamespace())
			if doc.Kind == state.NamespaceKind {
				item.SetLabels(doc.object.GetLabels())
			}
			files.Objects[state.KeyOf(item)] = item
		}
		files.Positions[key], files.Objects[key], snapshot = doc.Position(nil), doc.object, snapshot.With(doc.object)
	}
	for _, doc := range documents {
		// Without a cluster, no controller makes the home, and the policy would deny nothing.
		if policy, ok := doc.object.(*v1alpha1.RegoPolicy); ok && !s.HasCluster &&
			policy.Namespace != v1alpha1.SystemHome &&
			snapshot.PlaceOf(policy.Namespace).Space() != tenancy.Author(policy.Namespace) {
			errs = append(
				errs, doc.Errorf([]string{"metadata", "namespace"},
					"the files have no Tenant with the home %q: add that Namespace, with the label %s",
					policy.Namespace, v1alpha1.TenantKey))
		}
		if provider, ok := doc.object.(*v1alpha1.IdentityProvider); ok && len(provider.Validate()) == 0 {
			errs = append(errs, s.readInputs(doc, &provider.Spec, files.Inputs, snapshot))
		}
	}
	if err := errors.Join(append(errs, s.readABAC(files))...); err != nil {
		return state.Files{}, err
	}
	return files, nil
}

// check returns what is wrong with an object, given those that came before it.
func (s *Source) check(doc *entry, earlier *tenancy.Snapshot) (errs []error) {
	for _, err := range validate(doc.object, earlier) {
		errs = append(errs, doc.FieldError(err))
	}
	if policy, ok := doc.object.(*v1alpha1.RegoPolicy); ok && errs == nil {
		errs = append(errs, s.compile(doc, policy))
	}
	return errs
}

// decode leaves out the files that an IdentityProvider names as inputs, such as
// a clouds.yaml, and the ABAC file. Which those are is known only when all have been tried.
func (s *Source) decode(paths []string) ([]*entry, []error) {
	type result struct {
		documents []*entry
		errs      []error
	}
	results := make([]result, len(paths))
	inputs := stamps{}
	inputs.take(s.ABACFile)
	for i, path := range paths {
		content, err := s.readFile(path)
		if err != nil {
			results[i].errs = []error{err}
			continue
		}
		results[i].documents, results[i].errs = s.decodeFile(path, content)
		for _, doc := range results[i].documents {
			if provider, ok := doc.object.(*v1alpha1.IdentityProvider); ok {
				for _, input := range provider.Spec.Inputs() {
					inputs.take(s.resolve(input.File))
				}
			}
		}
	}
	var all result
	for i, path := range paths {
		// A file that has objects is never dropped: they would vanish without a word.
		if len(results[i].documents) > 0 || !inputs.include(s.read[path]) {
			all.documents, all.errs = append(all.documents, results[i].documents...),
				append(all.errs, results[i].errs...)
		}
	}
	return all.documents, all.errs
}

func (s *Source) decodeFile(path string, content []byte) (decoded []*entry, errs []error) {
	documents, errs := document.Parse(path, content)
	for _, doc := range entriesOf(documents) {
		if doc.Kind == ScenarioKind && s.Paths != nil {
			continue
		}
		if err := decodeObject(doc); err != nil {
			errs = append(errs, err)
		} else {
			decoded = append(decoded, doc)
		}
	}
	return decoded, errs
}

// readInputs also builds the provider, to find the faults in their content.
func (s *Source) readInputs(
	doc *entry, spec *v1alpha1.IdentityProviderSpec, contents map[string][]byte, snapshot *tenancy.Snapshot,
) error {
	needsSecret := false
	for path, input := range spec.Inputs() {
		if input.Secret != nil {
			if needsSecret = true; !s.HasCluster {
				return doc.FieldError(
					field.Forbidden(path.Child("secret"), "there is no cluster to read it from; use file"))
			}
			continue
		}
		content, err := s.readFile(s.resolve(input.File))
		if err != nil {
			return doc.FieldError(field.Invalid(path.Child("file"), input.File, err.Error()))
		}
		contents[input.File] = content
	}
	if needsSecret {
		return nil
	}
	_, err := builtin.New(providers.Config{
		Spec:     spec,
		Read:     func(input *v1alpha1.Input) ([]byte, error) { return contents[input.File], nil },
		IsTenant: func(name string) bool { return snapshot.Tenant(name) != nil },
	})
	if fault, ok := errors.AsType[*providers.InputError](err); ok {
		return &providers.InputError{
			Input: &v1alpha1.Input{File: s.resolve(fault.Input.File)}, Line: fault.Line, Cause: fault.Cause,
		}
	} else if err != nil {
		return doc.Errorf(nil, "%v", err)
	}
	return nil
}

func (s *Source) readABAC(into state.Files) error {
	if s.ABACFile == "" {
		return nil
	}
	content, err := s.readFile(s.ABACFile)
	if err != nil {
		return fmt.Errorf("reading the ABAC file: %w", err)
	}
	file, err := abac.Parse(s.ABACFile, content)
	if err == nil {
		into.Objects[state.KeyOf(file)] = file
	}
	return err
}

func (s *Source) resolve(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(s.Dir, file)
}

func (s *Source) readFile(path string) ([]byte, error) {
	s.read.take(path)
	return os.ReadFile(path) //nolint:gosec // the operator's own policy
}
