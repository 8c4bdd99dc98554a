package console

import (
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/serving/console/session"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/providers"
)

// failure is an error as the user sees it.
type failure struct {
	code int
	// Advice is Markdown, and never holds a user's text.
	Title, Reason, Advice string
}

func (f *failure) Error() string { return f.Reason }

var (
	errNoSuchPage = &failure{
		http.StatusNotFound, "Not found", "there is no such page", "Check the address, or choose a page from the menu.",
	}
	errNoSuchProject = &failure{
		http.StatusNotFound, "Not found", "this organization has no such project that you may see",
		"It may have been deleted. If it is new, this page shows it in a moment.",
	}
	errNoSuchOrganization = &failure{
		http.StatusNotFound, "Not found", "there is no such organization that you may see",
		"It may have been deleted, or your access may have ended. Choose one from the start page.",
	}
	errFrozen = &failure{
		http.StatusForbidden,
		"Not allowed",
		"an operator has frozen this organization",
		"Ask the operator to unfreeze it.",
	}
	errTooLarge = &failure{
		http.StatusUnprocessableEntity,
		"Too large",
		"these objects are too large for a page",
		"Use kubectl to see them.",
	}
	errNotOffered = &failure{
		http.StatusForbidden,
		"Not allowed",
		"you may not do this here",
		"Ask an owner of the organization, or an operator.",
	}
	errTooManyAttempts = &failure{
		http.StatusTooManyRequests, "Too many attempts", "there were too many attempts: wait 10 seconds", "",
	}
)

// preamble is what the API server puts before a reason. The page says as much.
var preamble = regexp.MustCompile(`^(.*? is forbidden: )?(admission webhook "[^"]*" denied the request: |` +
	`User "[^"]*" cannot \w+ resource "[^"]*" in API group "[^"]*" (in the namespace "[^"]*"|at the cluster scope): )?`)

// labelRule matches the API server's words for a bad name, which end in a regular expression.
var labelRule = regexp.MustCompile(`^.*metadata\.name: Invalid value: .* a lowercase RFC 1123 .*`)

// failureOf logs an error whose text is not for the user.
func (v *visit) failureOf(err error) *failure {
	if errors.Is(err, errNotOffered) && v.in.Method == http.MethodPost && v.Org != nil &&
		v.Org.State == insights.Frozen {
		return errFrozen
	} else if errors.Is(
		err,
		kube.ErrTooLarge,
	) {
		return errTooLarge
	} else if known, ok := errors.AsType[*failure](
		err,
	); ok {
		return known
	} else if refused, ok := errors.AsType[*providers.Refusal](
		err,
	); ok {
		return &failure{http.StatusForbidden, "Not signed in", refused.Reason, "Go back, and sign in again."}
	} else if errors.Is(err, session.ErrNoKey) ||
		errors.Is(err, session.ErrTooLarge) {
		return &failure{
			http.StatusServiceUnavailable, "Not signed in", err.Error(),
			"Ask an operator. The console needs the Secret `tenantgate-login`, and tokens of at most 10 KB.",
		}
	}
	refused, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || refused.ErrStatus.Code >= http.StatusInternalServerError {
		if v.in.Context().Err() == nil {
			v.console.Log.Warn("the console could not serve a page", "path", v.in.URL.Path, "cause", err)
		}
		return &failure{
			http.StatusServiceUnavailable, "The cluster did not answer", "tenantgate could not get an answer just now",
			"Try again in a moment. If that does not help, an operator can find the cause in tenantgate's log.",
		}
	}
	f := &failure{code: int(refused.ErrStatus.Code), Reason: preamble.ReplaceAllString(refused.Error(), "")}
	f.Reason = labelRule.ReplaceAllString(
		f.Reason,
		`a name can have only lower-case letters, digits and "-", with no "-" at either end`,
	)
	if apierrors.IsAlreadyExists(err) {
		f.Reason = "that already exists"
	}
	switch f.code {
	case http.StatusForbidden:
		f.Title, f.Advice = errNotOffered.Title, errNotOffered.Advice
	case http.StatusNotFound:
		f.Title, f.Advice = errNoSuchPage.Title, "Somebody may have deleted it. Choose a page from the menu."
	case http.StatusTooManyRequests:
		f.Title, f.Advice = "Too many requests", "Try again in a moment."
	default:
		f.Title = "Refused"
	}
	if cause, hasCode := apierrors.StatusCause(err, refusal.CodeCause); hasCode {
		f.Advice = fixOf(cause.Message)
	}
	return f
}

func (v *visit) fail(err error) {
	f := v.failureOf(err)
	if err := renderWith(v, f.code, "failure", f.Title, f); err != nil {
		v.console.Log.Error("the console could not render a page", "cause", err)
		http.Error(v.out, f.Reason, f.code)
	}
}
