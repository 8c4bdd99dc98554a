package abac

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const apiVersion = "abac.authorization.kubernetes.io/v1beta1"

// File is a policy file. It has object metadata so that a snapshot can hold it. Its name is its path.
type File struct {
	metav1.ObjectMeta
	Lines []Line
}

// Parse reads one JSON object from each line. Unlike Kubernetes, it refuses an
// unknown key: a misspelt "readonly" would grant writes.
func Parse(path string, content []byte) (*File, error) {
	file := &File{ObjectMeta: metav1.ObjectMeta{Name: path}}
	var errs []error
	for i, raw := range bytes.Split(text.Clean(content), []byte("\n")) {
		raw = bytes.TrimSpace(bytes.TrimPrefix(raw, []byte("\uFEFF"))) // each concatenated file may have a BOM
		if len(raw) == 0 || raw[0] == '#' {
			continue
		}
		rule, err := parseLine(raw)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s:%d: %w", path, i+1, err))
		}
		file.Lines = append(file.Lines, NewLine(rule, v1alpha1.SystemTenant, i+1))
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return file, nil
}

func parseLine(raw []byte) (v1alpha1.AccessRule, error) {
	var keys map[string]jsontext.Value
	if err := decode(raw, &keys); err != nil {
		return v1alpha1.AccessRule{}, err
	}
	if len(keys) == 0 {
		return v1alpha1.AccessRule{}, errors.New("is empty, which Kubernetes reads as everything for everybody")
	}
	if keys["apiVersion"] == nil && keys["kind"] == nil && keys["spec"] == nil {
		return parseUnversioned(raw)
	}
	var policy struct {
		metav1.TypeMeta
		Spec v1alpha1.AccessRule `json:"spec"`
	}
	if err := decode(raw, &policy); err != nil {
		return policy.Spec, err
	}
	if policy.APIVersion != apiVersion || policy.Kind != "Policy" {
		return policy.Spec, errors.New(`needs "apiVersion": "` + apiVersion + `" and "kind": "Policy"`)
	}
	return policy.Spec, policy.Spec.Validate(field.NewPath("spec")).ToAggregate()
}

// parseUnversioned reads Kubernetes' first format, in which an absent field matches everything.
func parseUnversioned(raw []byte) (v1alpha1.AccessRule, error) {
	var rule v1alpha1.AccessRule
	if err := decode(raw, &rule); err != nil {
		return rule, err
	}
	if rule.APIGroup != "" || rule.NonResourcePath != "" {
		return rule, errors.New(`apiGroup and nonResourcePath need "apiVersion", "kind" and "spec"`)
	}
	if rule.User == "" && rule.Group == "" {
		rule.Group = "*"
	}
	if rule.Namespace == "" && rule.Resource == "" {
		rule.NonResourcePath = "*"
	}
	rule.APIGroup, rule.Namespace, rule.Resource = "*", cmp.Or(rule.Namespace, "*"), cmp.Or(rule.Resource, "*")
	return rule, rule.Validate(nil).ToAggregate()
}

func decode(raw []byte, into any) error {
	err := json.Unmarshal(raw, into, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	fault := jsonfault.Of(err)
	if errors.Is(err, jsontext.ErrDuplicateName) && slices.Contains(fault.Path, "tenant") {
		fault.Cause += `: "tenant" is the subject's; for the target's, write "space"`
	}
	return errors.New(fault.String())
}
