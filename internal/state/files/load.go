// Package files loads policy from a directory. It accepts or rejects the directory as a whole, and names the file and
// line of each error.
package files

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Source is a policy directory, an ABAC file, or both.
type Source struct {
	Dir, ABACFile string
	Options       tenancy.Options
	// Paths, if set, lists files and directories to read instead of Dir. Scenario documents in them are skipped.
	Paths   []string
	Rego    RegoOptions
	Sandbox rego.Sandbox
	// HasCluster is set if there is a cluster. Only then can a provider's input be a Secret.
	HasCluster bool

	// read holds the stat of every file that the last Load depended on, taken just before the file was read.
	read fileStats
	// Broken is set while the files have errors, and Watch keeps the last valid policy.
	Broken atomic.Bool
}

// RegoOptions are the operator's settings for Rego and Gatekeeper's files.
type RegoOptions struct {
	// Inventory lists the kinds in data.inventory.
	Inventory []schema.GroupVersionKind
	// Deletes applies every Constraint to DELETE requests too.
	Deletes bool
}

// ScenarioKind is the kind of the documents that "tenantgate test" runs.
const ScenarioKind = "Scenario"

// Load reads the whole directory. It returns either all objects or all errors.
func (s *Source) Load() (state.Files, error) {
	s.read = fileStats{}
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

	applyServerDefaults(documents)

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
		// Without a cluster, no controller creates the home. A policy outside a home would silently deny nothing.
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

// check returns an object's errors. earlier holds the objects that were loaded before it.
func (s *Source) check(doc *entry, earlier *tenancy.Snapshot) (errs []error) {
	for _, err := range validate(doc.object, earlier) {
		errs = append(errs, doc.FieldError(err))
	}
	if policy, ok := doc.object.(*v1alpha1.RegoPolicy); ok && errs == nil {
		errs = append(errs, s.compile(doc, policy))
	}
	return errs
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

func (s *Source) readFile(path string) ([]byte, error) {
	s.read.stat(path)
	return os.ReadFile(path) //nolint:gosec // the operator chooses the path
}
