package scenario

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// suite is a Gatekeeper test suite. Each of its tests checks one Constraint, so tenantgate's guards do not run.
type suite struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Skip     bool              `json:"skip"`
	Tests    []suiteTest       `json:"tests"`
}

type suiteTest struct {
	Name       string      `json:"name"`
	Template   string      `json:"template"`
	Constraint string      `json:"constraint"`
	Invalid    bool        `json:"invalid"`
	Skip       bool        `json:"skip"`
	Cases      []suiteCase `json:"cases"`
}

type suiteCase struct {
	Name       string      `json:"name"`
	Object     string      `json:"object"`
	Inventory  []string    `json:"inventory"`
	Skip       bool        `json:"skip"`
	Assertions []assertion `json:"assertions"`
}

type assertion struct {
	// Violations is yes, no or a number.
	Violations jsontext.Value `json:"violations"`
	Message    string         `json:"message"`
}

func (r *Runner) runSuite(ctx context.Context, dir string, doc *document.Document) error {
	var s suite
	if err := doc.Decode(&s); err != nil {
		return err
	}
	for i, test := range s.Tests {
		path := []string{"tests", strconv.Itoa(i)}
		policy, err := test.policy(dir)
		switch {
		case s.Skip || test.Skip:
			r.skip(doc.Position(path), test.Name)
			continue
		case test.Invalid && err == nil:
			err = errors.New("expected the Constraint to be invalid")
		case test.Invalid:
			r.report(doc.Position(path), test.Name, nil)
			continue
		}
		if err != nil {
			r.report(doc.Position(path), test.Name, err)
			continue
		}
		for j, c := range test.Cases {
			position, name := doc.Position(append(path, "cases", strconv.Itoa(j))), test.Name+"/"+c.Name
			if c.Skip {
				r.skip(position, name)
			} else {
				r.report(position, name, c.check(ctx, dir, policy))
			}
		}
	}
	return nil
}

func (r *Runner) skip(position, name string) {
	r.skipped++
	r.print("skip", position, name)
}

func (t *suiteTest) policy(dir string) (*v1alpha1.RegoPolicy, error) {
	documents, err := files.ReadAll([]string{relativeTo(dir, t.Template), relativeTo(dir, t.Constraint)}, nil)
	if err != nil {
		return nil, err
	}
	converted, err := files.ConvertGatekeeper(documents, gatekeeper.Options{Deletes: true}, nil)
	if err != nil || len(converted.Policies) != 1 {
		return nil, cmp.Or(err, fmt.Errorf("%s must have one Constraint", t.Constraint))
	}
	return converted.Policies[0], nil
}

func (c *suiteCase) check(ctx context.Context, dir string, policy *v1alpha1.RegoPolicy) error {
	admissionReview, err := readReview(relativeTo(dir, c.Object))
	if err != nil {
		return err
	}
	review := &rego.Review{
		Admission: admissionReview, Namespace: rego.Namespace{Name: admissionReview.Namespace}, Now: time.Now(),
	}
	var inventory rego.Inventory
	for _, path := range c.Inventory {
		documents, err := document.Read(relativeTo(dir, path))
		for i := 0; err == nil && i < len(documents); i++ {
			var object unstructured.Unstructured
			err = object.UnmarshalJSON(documents[i].JSON)
			inventory = inventory.With(rego.NewItem(&object))
			if object.GetKind() == "Namespace" && object.GetName() == review.Namespace.Name {
				review.Namespace.Labels, review.Namespace.Annotations = object.GetLabels(), object.GetAnnotations()
			}
		}
		if err != nil {
			return err
		}
	}
	var verdict rego.Verdict
	verdict.Run(ctx, rego.Index{}.With(policy, nil).Matching(policy.Namespace, review), review, inventory)
	errs := []error{verdict.SystemFault()}
	if len(c.Assertions) == 0 {
		return errors.New("the case has no assertion")
	}
	for _, a := range c.Assertions {
		errs = append(errs, a.check(verdict.Findings))
	}
	return errors.Join(errs...)
}

// readReview reads a file that holds an AdmissionReview. It treats any other object as a request to create it.
func readReview(path string) (*admissionv1.AdmissionRequest, error) {
	documents, err := document.Read(path)
	if err != nil || len(documents) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s is empty", path))
	}
	if documents[0].Kind != "AdmissionReview" {
		return reviewOf(admissionv1.Create, documents[0].JSON, nil)
	}
	var written admissionv1.AdmissionReview
	if err := json.Unmarshal(documents[0].JSON, &written); err != nil || written.Request == nil {
		return nil, fmt.Errorf("%s: an AdmissionReview needs a request", path)
	}
	request := written.Request
	filled, err := reviewOf(request.Operation, request.Object.Raw, request.OldObject.Raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	request.Kind = cmp.Or(request.Kind, filled.Kind)
	request.Name = cmp.Or(request.Name, filled.Name)
	request.Namespace = cmp.Or(request.Namespace, filled.Namespace)
	request.Operation = cmp.Or(request.Operation, admissionv1.Create)
	return request, nil
}

func (a assertion) check(findings []rego.Finding) error {
	pattern, err := regexp.Compile(a.Message)
	if err != nil {
		return err
	}
	var all []string
	count := 0
	for _, finding := range findings {
		all = append(all, finding.Message)
		if pattern.MatchString(finding.Message) {
			count++
		}
	}
	want := strings.Trim(string(a.Violations), `"`)
	switch want {
	case "", "yes", "true":
		if count > 0 {
			return nil
		}
		want = "some"
	case "no", "false":
		want = "0"
	}
	if want == strconv.Itoa(count) {
		return nil
	}
	return fmt.Errorf("expected %s violations like %q, got %d of %q", want, a.Message, count, all)
}
