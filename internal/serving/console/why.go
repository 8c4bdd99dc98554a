package console

import (
	"net/http"
	"net/url"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

// inquiry is a question that is kept in the address, and its answer. Answer is nil until there is a question.
type inquiry[T any] struct {
	Form   *form
	Answer *T
}

func (v *visit) requestFields() []*field {
	return []*field{
		{
			Name: "verb", Label: "Verb", Value: "list", IsRequired: true,
			Suggestions: []string{"get", "list", "watch", "create", "update", "patch", "delete"},
		},
		{
			Name: "resource", Label: "Resource", Value: "pods", IsRequired: true, blames: []string{"resource"},
			Suggestions: []string{
				"pods", "pods/log", "pods/exec", "deployments", "services", "ingresses", "configmaps", "secrets",
				"persistentvolumeclaims", "rolebindings",
			},
		},
		{Name: "name", Label: "Object's name"},
		{Name: "project", Label: "Project", Type: "select", Options: v.projectOptions(), blames: []string{"project"}},
	}
}

func inquire[T any](v *visit, question string, fields []*field) (data inquiry[T], _ error) {
	data.Form = &form{Fields: fields}
	if !v.in.URL.Query().Has("verb") {
		return data, nil
	}
	err := data.Form.read(v.in.URL.Query())
	if err != nil {
		v.blame(data.Form, err)
		return data, nil
	}
	query := url.Values{"organization": {v.Org.Name}}
	for _, field := range fields {
		query.Set(field.Name, field.Value)
	}
	for group := range strings.SplitSeq(query.Get("groups"), ",") {
		if group = strings.TrimSpace(group); group != "" {
			query.Add("group", group)
		}
	}
	data.Answer, err = ask[T](v, question, query)
	// A live page keeps its last answer through a failure that is not the question's fault.
	if apierrors.IsUnauthorized(err) || err != nil && v.failureOf(err).code >= http.StatusTooManyRequests {
		return data, err
	} else if err != nil {
		v.blame(data.Form, err)
	}
	return data, nil
}

func (v *visit) why() error {
	fields := v.requestFields()
	if v.Org.May.AskAboutOthers {
		fields = append(fields,
			&field{Name: "user", Label: "User", Hint: "Leave it empty to ask about yourself."},
			&field{Name: "groups", Label: "Their groups", Hint: "Separate them with commas."},
			&field{Name: "of", Label: "Their tenant", Hint: "Only for a guest."},
		)
	}
	data, err := inquire[insights.Verdict](v, "explain", fields)
	if err != nil {
		return err
	}
	return render(v, "why", "Why?", data)
}

func (v *visit) whoCan() error {
	if !v.Org.May.AskAboutOthers {
		return errNotOffered
	}
	data, err := inquire[insights.Holders](v, "who-can", v.requestFields())
	if err != nil {
		return err
	}
	return render(v, "who-can", "Who can?", data)
}

func (v *visit) refusals() error {
	title, query := "All refusals", url.Values{}
	if v.Org != nil {
		title, query = "Refusals", url.Values{"organization": {v.Org.Name}}
	} else if !v.Self.IsOperator {
		return errNotOffered
	}
	recent, err := ask[insights.Recent](v, "refusals", query)
	if err != nil {
		return err
	}
	return render(v, "refusals", title, recent)
}
