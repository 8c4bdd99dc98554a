package console

import (
	"net/http"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

const maxSurvey = 5 * time.Minute

type classRow struct {
	*v1alpha1.TenantClass
	IsDefault bool
	Groups    []settingGroup
}

func (v *visit) classes() error {
	classes, err := list[v1alpha1.TenantClass](v, ourAPI+"/tenantclasses")
	if err != nil {
		return err
	}
	rows := listing[classRow]{ListMeta: classes.ListMeta}
	for _, class := range classes.Items {
		rows.Items = append(rows.Items,
			classRow{&class, class.Annotations[v1alpha1.DefaultClassAnnotation] == "true", describe(&class.Spec, true)})
	}
	return render(v, "classes", "Classes", rows)
}

func (v *visit) providers() error {
	providers, err := list[v1alpha1.IdentityProvider](v, ourAPI+"/identityproviders")
	if err != nil {
		return err
	}
	return render(v, "providers", "Identity providers", providers)
}

type finding struct {
	Level string `json:"level"`
	Check string `json:"check"`
	What  string `json:"what"`
	Fix   string `json:"fix"`
}

func (v *visit) doctor() error { return survey[listing[finding]](v, "doctor", "Doctor") }

func (v *visit) audit() error { return survey[insights.Breaches](v, "audit", "Audit") }

// survey serves a page whose question reads the whole cluster. The page appears at once, and then fetches its answer.
func survey[T any](v *visit, question, title string) (err error) {
	if !v.Self.IsOperator {
		return errNotOffered
	}
	var answer *T
	if v.in.URL.Query().Has("run") {
		_ = http.NewResponseController(v.out).SetWriteDeadline(time.Now().Add(maxSurvey))
		if answer, err = ask[T](v, question, nil); err != nil {
			return err
		}
	}
	return render(v, question, title, answer)
}
