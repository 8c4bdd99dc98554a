package gatekeeper

import (
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
)

var parametersPath = field.NewPath("spec", "parameters")

// parameters does what the API server would for the Constraint's CRD: defaults, then validation.
func (t *Template) parameters(written []byte) (*runtime.RawExtension, *field.Error) {
	var value any = map[string]any{}
	if len(written) > 0 && string(written) != "null" {
		_ = kjson.Unmarshal(written, &value) // it is JSON
	}
	if rules := t.Spec.CRD.Spec.Validation; len(rules.Schema) > 0 {
		var schema spec.Schema
		if err := json.Unmarshal(rules.Schema, &schema); err != nil {
			return nil, field.Invalid(field.NewPath("kind"), t.ConstraintKind(),
				"the schema of its template cannot be read: "+err.Error())
		}
		// The older versions keep unknown fields.
		legacy := t.APIVersion != TemplateGroup+"/v1"
		if rules.Legacy != nil {
			legacy = *rules.Legacy
		}
		if err := complete(value, &schema, parametersPath, legacy); err != nil {
			return nil, err
		}
		// An absent spec.parameters is never checked, even if it would lack a required field.
		if result := validate.NewSchemaValidator(&schema, nil, "", strfmt.Default).Validate(value); len(written) > 0 &&
			!result.IsValid() {
			return nil, field.Invalid(parametersPath, field.OmitValueType{}, result.Errors[0].Error())
		}
	}
	encoded, _ := json.Marshal(value) // it came from JSON
	return &runtime.RawExtension{Raw: encoded}, nil
}

// complete fills defaults in, and refuses a field that the API server would drop.
func complete(value any, schema *spec.Schema, path *field.Path, keepUnknown bool) *field.Error {
	switch v := value.(type) {
	case []any:
		for i := 0; schema.Items != nil && schema.Items.Schema != nil && i < len(v); i++ {
			if err := complete(v[i], schema.Items.Schema, path.Index(i), keepUnknown); err != nil {
				return err
			}
		}
	case map[string]any:
		return completeObject(v, schema, path, keepUnknown)
	}
	return nil
}

func completeObject(object map[string]any, schema *spec.Schema, path *field.Path, keepUnknown bool) *field.Error {
	for name, property := range schema.Properties {
		if object[name] == nil && !property.Nullable {
			if delete(object, name); property.Default != nil {
				object[name] = runtime.DeepCopyJSONValue(property.Default)
			}
		}
	}
	preserved, _ := schema.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	for _, name := range slices.Sorted(maps.Keys(object)) {
		property, known := schema.Properties[name]
		if more := schema.AdditionalProperties; !known && more != nil && more.Schema != nil {
			property, known = *more.Schema, true
		}
		switch {
		case known:
			if err := complete(object[name], &property, path.Child(name), keepUnknown); err != nil {
				return err
			}
		case !keepUnknown && !preserved && schema.AdditionalProperties == nil:
			return field.Forbidden(path.Child(name), "the template's schema has no such field")
		}
	}
	return nil
}
