package files

import (
	"errors"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// readInputs reads the files that a provider names. It also builds the provider, to find errors in their content.
func (s *Source) readInputs(
	doc *entry, spec *v1alpha1.IdentityProviderSpec, contents map[string][]byte, snapshot *tenancy.Snapshot,
) error {
	needsSecret := false
	for path, input := range spec.Inputs() {
		if input.Secret != nil {
			needsSecret = true
			if !s.HasCluster {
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

func (s *Source) resolve(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(s.Dir, file)
}
