package capsule

import (
	"fmt"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/internal/document"
)

// Effect is what a tenant notices of a field that was not carried over as it was.
type Effect string

const (
	// Looser means that the tenant may do something that Capsule refused, or that this cannot be ruled out.
	Looser Effect = "looser"
	// Stricter means that tenantgate refuses something that Capsule allowed.
	Stricter Effect = "stricter"
	// Dropped means that what the tenant may do stays the same.
	Dropped Effect = "dropped"
)

// Finding names a field or an object that was not carried over as it was.
type Finding struct {
	Effect Effect
	// Position is "file:line".
	Position string
	// Object is a kind and a name. Field is empty if the finding is about the whole object.
	Object, Field string
	Message       string
}

func (f Finding) String() string {
	subject := f.Object
	if f.Field != "" {
		subject += ": " + f.Field
	}
	return fmt.Sprintf("%s: %s: %s: %s", f.Position, f.Effect, subject, f.Message)
}

// source is a document of the input, with what was found in it.
type source struct {
	doc      *document.Document
	title    string
	findings []Finding
	errs     []error
}

// report records a finding. A nil path stands for the whole object.
func (s *source) report(effect Effect, path *field.Path, format string, args ...any) {
	var name string
	if path != nil {
		name = path.String()
	}
	s.findings = appendNew(s.findings,
		Finding{effect, s.doc.Position(document.Path(name)), s.title, name, fmt.Sprintf(format, args...)})
}

// fail records a fault that no flag can override.
func (s *source) fail(path *field.Path, format string, args ...any) {
	s.errs = append(s.errs,
		s.doc.Errorf(document.Path(path.String()), "%s: %s: %s", s.title, path, fmt.Sprintf(format, args...)))
}
