package console

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// None of these returns template.HTML, so all text is escaped.
var templateFuncs = template.FuncMap{
	"age":          func(since time.Time) string { return duration.HumanDuration(time.Since(since)) },
	"count":        count,
	"fix":          fixOf,
	"join":         strings.Join,
	"meter":        meterOf,
	"organization": organizationURL,
	"prose":        proseOf,
	"quantity":     readable,
	"day":          day,
	"sentence":     sentence,
	"status":       statusOf,
	"subject":      subjectName,
	"trouble":      kinds.IsTrouble,
	"yaml":         manifestOf,
}

// count returns text such as "1 project" or "2 projects".
func count(n int, singular string) string {
	if n == 1 {
		return "1 " + singular
	}
	return strconv.Itoa(n) + " " + singular + "s"
}

// sentence makes one of a Go error's text.
func sentence(text string) string {
	first, _, _ := strings.Cut(text, " ")
	if text == "" {
		return ""
	} else if isWord := strings.Trim(first, "abcdefghijklmnopqrstuvwxyz") == ""; isWord && first != "tenantgate" {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

func fixOf(code string) string {
	for _, known := range refusal.All() {
		if known.Name == code {
			return known.Fix
		}
	}
	return ""
}

type span struct {
	Text   string
	IsCode bool
}

var markdownLink = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)

// proseOf splits the manual's Markdown into text and code.
func proseOf(markdown string) (spans []span) {
	for i, text := range strings.Split(markdownLink.ReplaceAllString(markdown, "$1"), "`") {
		spans = append(spans, span{text, i%2 == 1})
	}
	return spans
}

// status sums up an object's conditions. Tone is a class of the style sheet.
type status struct{ Text, Tone, Message string }

func statusOf(conditions []metav1.Condition) status {
	if len(conditions) == 0 {
		return status{"Waiting", "pending", "tenantgate has not reported on it yet."}
	}
	for _, condition := range conditions {
		if kinds.IsTrouble(condition) {
			return status{cmp.Or(condition.Reason, condition.Type), "troubled", sentence(condition.Message)}
		}
	}
	return status{Text: "Ready", Tone: "active"}
}

func subjectName(subject v1alpha1.Subject) string {
	if subject.Namespace != "" {
		return path.Join(subject.Namespace, subject.Name)
	}
	return subject.Name
}

// readable writes 3400m as 3.4, and 4608Mi as 4.5Gi.
func readable(amount resource.Quantity) string {
	value, unit := amount.AsApproximateFloat64(), ""
	if amount.Format != resource.BinarySI && value >= 1e6 {
		return amount.String()
	}
	for _, larger := range []string{"Ki", "Mi", "Gi", "Ti", "Pi"} {
		if amount.Format == resource.BinarySI && value >= 1024 {
			value, unit = value/1024, larger
		}
	}
	return strconv.FormatFloat(math.Round(value*1000)/1000, 'f', -1, 64) + unit
}

// day leaves text as it is unless it is a time.
func day(text string) string {
	if parsed, err := time.Parse(time.RFC3339, text); err == nil {
		return parsed.UTC().Format("2 Jan 2006, 15:04 MST")
	}
	return text
}

// meter is how full a quota is.
type meter struct{ Percent, Width, Tone string }

func meterOf(share float64) meter {
	m := meter{Percent: fmt.Sprintf("%.0f%%", 100*min(share, 1)), Width: percent(share), Tone: "roomy"}
	switch {
	case share > 1:
		m.Percent, m.Tone = "over", "full"
	case share == 1:
		m.Tone = "full"
	case share >= 0.8:
		m.Tone = "tight"
	}
	return m
}

func percent(share float64) string { return fmt.Sprintf("%.2f%%", 100*min(share, 1)) }
