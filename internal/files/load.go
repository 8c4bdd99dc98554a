// Package files reads policy from a directory. It decides whether the
// directory as a whole is fit to use, and names the file and line if it is not.
package files

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// Source is a policy directory, an ABAC file, or both.
type Source struct {
	Dir, ABACFile string
	Options       tenancy.Options
	// HasCluster says whether inputs may be Secrets.
	HasCluster bool

	// read has every file that the last Load depended on, as it was just before.
	read stamps
}

// Load reads the whole directory, and returns all of it or all its faults.
func (s *Source) Load() (state.Files, error) {
	s.read = stamps{}
	paths, err := s.list()
	if err != nil {
		return state.Files{}, err
	}
	documents, errs := s.decode(paths)
	if len(errs) > 0 {
		return state.Files{}, errors.Join(errs...)
	}

	files := state.Files{Objects: map[state.Key]metav1.Object{}, Inputs: map[string][]byte{}, Positions: map[state.Key]string{}}
	snapshot := tenancy.New(s.Options)
	for _, doc := range documents {
		key := state.KeyOf(doc.object)
		if earlier := files.Positions[key]; earlier != "" {
			errs = append(errs, doc.fault(nil, "%s is already defined at %s", key, earlier))
			continue
		}
		for _, err := range validate(doc.object, snapshot) {
			errs = append(errs, doc.fieldFault(err))
		}
		files.Positions[key], files.Objects[key], snapshot = doc.position(nil), doc.object, snapshot.With(doc.object)
	}
	for _, doc := range documents {
		if provider, ok := doc.object.(*v1alpha1.IdentityProvider); ok && len(provider.Validate()) == 0 {
			errs = append(errs, s.readInputs(doc, &provider.Spec, files.Inputs, snapshot))
		}
	}
	if err := errors.Join(append(errs, s.readABAC(files))...); err != nil {
		return state.Files{}, err
	}
	return files, nil
}

// list skips hidden names: editors' backups, and a mounted ConfigMap's "..data".
func (s *Source) list() ([]string, error) {
	if s.Dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(s.Dir)
	if err != nil {
		return nil, fmt.Errorf("reading the policy directory: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		extension := strings.ToLower(filepath.Ext(entry.Name()))
		if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && slices.Contains([]string{".yaml", ".yml", ".json"}, extension) {
			paths = append(paths, filepath.Join(s.Dir, entry.Name()))
		}
	}
	return paths, nil
}

// decode leaves out the files that an IdentityProvider names as inputs, such as
// a clouds.yaml, and the ABAC file. Which those are is known only when all have been tried.
func (s *Source) decode(paths []string) ([]*document, []error) {
	type result struct {
		documents []*document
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
		results[i].documents, results[i].errs = decodeFile(path, content)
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
			all.documents, all.errs = append(all.documents, results[i].documents...), append(all.errs, results[i].errs...)
		}
	}
	return all.documents, all.errs
}

// readInputs also builds the provider, to find the faults in their content.
func (s *Source) readInputs(doc *document, spec *v1alpha1.IdentityProviderSpec, contents map[string][]byte, snapshot *tenancy.Snapshot) error {
	needsSecret := false
	for path, input := range spec.Inputs() {
		if input.Secret != nil {
			if needsSecret = true; !s.HasCluster {
				return doc.fieldFault(field.Forbidden(path.Child("secret"), "there is no cluster to read it from; use file"))
			}
			continue
		}
		content, err := s.readFile(s.resolve(input.File))
		if err != nil {
			return doc.fieldFault(field.Invalid(path.Child("file"), input.File, err.Error()))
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
		return &providers.InputError{Input: &v1alpha1.Input{File: s.resolve(fault.Input.File)}, Line: fault.Line, Cause: fault.Cause}
	} else if err != nil {
		return doc.fault(nil, "%v", err)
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
