package console

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// form is a page that changes objects. Its handler builds it from the current objects, for GET and for POST alike.
type form struct {
	Title, Submit, Cancel string
	// Intro is Markdown, and never holds a user's text. Facts may.
	Intro    string
	Facts    []string
	IsDanger bool
	Fields   []*field

	// A form that deletes has the name that must be typed. target tells the object from an earlier one of that name.
	confirm, target string

	// plan turns the fields' values into requests.
	plan func() ([]change, error)
	// next is the page that follows, by default Cancel. It gets the object that the first change has returned.
	next   func(saved *reply) string
	notice string

	Failure  *failure
	Warnings []string
	YAML     string
}

type field struct {
	Name, Label string
	// Hint is Markdown.
	Hint string
	// Type is an input's type, "select" or "textarea".
	Type        string
	Value       string
	Options     []option
	Suggestions []string
	IsRequired  bool
	// IsUnmarked keeps a field that can stay empty from being marked as optional.
	IsUnmarked   bool
	Autocomplete string
	// IsStored marks a field that shows a part of an existing object. Was is that part as the user last saw it.
	IsStored bool
	Was      string
	// blames has the texts by which a server's reason points to this field. "" takes the reasons that point to none.
	blames []string

	Error, Advice string
}

type option struct{ Value, Text string }

func optionsOf(values ...string) (options []option) {
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

// fieldError is the console's own objection to a value.
type fieldError struct {
	field  *field
	reason string
}

func (e *fieldError) Error() string { return e.reason }

func (f *field) refuse(format string, args ...any) error {
	return &fieldError{f, fmt.Sprintf(format, args...)}
}

var errBrokenForm = apierrors.NewBadRequest("the form is too large, or is broken")

// errStale starts a form's handler again, with the object as it is now.
var errStale = errors.New("the object has changed")

// Seen identifies what the form is about. The browser sends it back, so that nobody confirms what they have not seen.
func (f *form) Seen() string {
	return fmt.Sprintf("%.12x", sha256.Sum256(fmt.Appendf(nil, "%q %q", f.Facts, f.target)))
}

var errNotAsSeen = &failure{
	http.StatusConflict, "Nothing is deleted", "this has changed since you opened the page",
	"Read the page again, and confirm once more.",
}

func (v *visit) serveForm(f *form) error {
	if f.confirm != "" {
		f.Fields = append(
			f.Fields,
			&field{Name: "confirm", Label: "Type " + f.confirm + " to confirm", IsUnmarked: true},
		)
	}
	for _, field := range f.Fields {
		field.Was = field.Value
	}
	if v.in.Method != http.MethodPost {
		return render(v, "form", f.Title, f)
	}
	if err := v.in.ParseForm(); err != nil {
		return errBrokenForm
	}
	saved, err := v.submit(f)
	switch {
	case apierrors.IsConflict(err) && v.tries < maxTries:
		return errStale
	case apierrors.IsUnauthorized(err):
		return err
	case err != nil:
		v.blame(f, err)
		return renderWith(v, http.StatusUnprocessableEntity, "form", f.Title, f)
	case saved == nil:
		return render(v, "form", f.Title, f)
	case f.next != nil:
		return v.redirect(f.next(saved), f.notice)
	}
	return v.redirect(f.Cancel, f.notice)
}

// submit tries every change as a dry run first. So a refusal leaves nothing half done, and the user sees the server's
// warnings in time. It returns nil if the form is to be shown again.
func (v *visit) submit(f *form) (*reply, error) {
	if err := f.read(v.in.PostForm); err != nil {
		return nil, err
	}
	changes, err := f.plan()
	if err != nil {
		return nil, err
	}
	wantsYAML := v.in.PostForm.Has("yaml")
	if wantsYAML {
		f.YAML = manifestsOf(changes)
	} else if err := f.checkConfirmed(v.in.PostForm); err != nil {
		return nil, err
	}
	if _, f.Warnings, err = v.apply(changes, true); err != nil {
		return nil, err
	}
	isNew := func(warning string) bool { return !slices.Contains(v.in.PostForm["warned"], warning) }
	if wantsYAML || slices.ContainsFunc(f.Warnings, isNew) {
		return nil, nil
	}
	saved, _, err := v.apply(changes, false)
	return saved, err
}

func (f *form) checkConfirmed(posted url.Values) error {
	switch {
	case f.confirm == "":
	case posted.Get("seen") != f.Seen():
		return errNotAsSeen
	case cleaned(posted.Get("confirm")) != f.confirm:
		return f.Fields[len(f.Fields)-1].refuse("that is not %q", f.confirm)
	}
	return nil
}

// read merges what was typed with what others have changed since the form was shown. It refuses if both have changed
// one field.
func (f *form) read(posted url.Values) error {
	var errs []error
	for _, field := range f.Fields {
		current, typed, was := field.Value, cleaned(posted.Get(field.Name)), cleaned(posted.Get("was."+field.Name))
		if field.Type == "password" {
			typed = posted.Get(field.Name)
		}
		if field.IsStored && typed == was {
			continue
		}
		isOffered := func(o option) bool { return o.Value == typed }
		switch field.Value = typed; {
		case field.IsStored && current != was && current != typed:
			errs = append(errs, field.refuse("while you were editing, somebody else changed this to %q. "+
				"Save again to replace their change with yours", current))
		case field.IsRequired && typed == "":
			errs = append(errs, field.refuse("fill this in"))
		case field.Type == "select" && !slices.ContainsFunc(field.Options, isOffered):
			errs = append(errs, field.refuse("%q is no longer offered: choose again", typed))
		}
	}
	return errors.Join(errs...)
}

func cleaned(typed string) string { return strings.TrimSpace(strings.ReplaceAll(typed, "\r\n", "\n")) }

// blame shows each reason at its field, or else above the form.
func (v *visit) blame(f *form, err error) {
	if several, ok := err.(interface{ Unwrap() []error }); ok {
		for _, each := range several.Unwrap() {
			v.blame(f, each)
		}
		return
	}
	if own, ok := errors.AsType[*fieldError](err); ok {
		own.field.Error = own.reason
		return
	}
	failed := v.failureOf(err)
	var blamed, fallback *field
	for _, field := range f.Fields {
		for _, text := range field.blames {
			if text == "" {
				fallback = field
			} else if blamed == nil && strings.Contains(failed.Reason, text) {
				blamed = field
			}
		}
	}
	isAboutInput := failed.code < http.StatusTooManyRequests
	if blamed = cmp.Or(blamed, fallback); blamed == nil || !isAboutInput {
		f.Failure = failed
	} else if blamed.Error = failed.Reason; apierrors.HasStatusCause(err, refusal.CodeCause) {
		blamed.Advice = failed.Advice
	}
}
