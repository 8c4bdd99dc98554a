package compat

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// fieldsIn returns the names and fields of every served version of the CRDs in the manifests.
func fieldsIn(t *testing.T, manifests string) surface {
	t.Helper()
	fields := surface{}
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(manifests)); ; {
		var crd apiextensionsv1.CustomResourceDefinition
		err := decoder.Decode(&crd)
		if errors.Is(err, io.EOF) {
			return fields
		}
		ok(t, err)
		if crd.Kind == "CustomResourceDefinition" {
			fields.addCRD(&crd)
		}
	}
}

func (s surface) addCRD(crd *apiextensionsv1.CustomResourceDefinition) {
	names := crd.Spec.Names
	s[crd.Name] = element{Shape: fmt.Sprint(crd.Spec.Scope, " ", names.Kind)}
	for _, name := range slices.Concat(names.ShortNames, names.Categories) {
		s[crd.Name+" as "+name] = element{}
	}
	for _, version := range crd.Spec.Versions {
		if !version.Served {
			continue
		}
		path := version.Name + " " + names.Kind
		s.addField(path, element{}, version.Schema.OpenAPIV3Schema)
		if version.Subresources != nil && version.Subresources.Status != nil {
			s[path+"/status"] = element{}
		}
	}
}

func (s surface) addField(path string, field element, schema *apiextensionsv1.JSONSchemaProps) {
	field.Shape = strings.TrimSpace(schema.Type + " " + schema.Format)
	if schema.XIntOrString {
		field.Shape = "integer or string"
	}
	if schema.Default != nil {
		field.Default = string(schema.Default.Raw)
	}
	for _, value := range schema.Enum {
		field.Values = append(field.Values, strings.Trim(string(value.Raw), `"`))
	}
	s[path] = field
	for name, inner := range schema.Properties {
		// The API server fills in a default before it validates.
		required := slices.Contains(schema.Required, name) && inner.Default == nil
		s.addField(path+"."+name, element{Parent: path, Required: required}, &inner)
	}
	if schema.Items != nil {
		s.addField(path+"[]", element{}, schema.Items.Schema)
	}
	if schema.AdditionalProperties != nil && schema.AdditionalProperties.Schema != nil {
		s.addField(path+".*", element{}, schema.AdditionalProperties.Schema)
	}
	if schema.XPreserveUnknownFields != nil && *schema.XPreserveUnknownFields {
		s[path+".<unknown fields>"] = element{}
	}
}

func TestFieldBreaks(t *testing.T) {
	const before = `
kind: Namespace
---
kind: CustomResourceDefinition
metadata: {name: cats.example.com}
spec:
  scope: Cluster
  names: {kind: Cat, shortNames: [ct]}
  versions:
  - name: v1
    served: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        required: []
        properties:
          age: {type: integer, default: 1}
          notes: {type: object, x-kubernetes-preserve-unknown-fields: true}
          meals: {type: object, additionalProperties: {type: boolean}}
          toys: {type: array, items: {type: object, properties: {color: {type: string, enum: [red, blue]}}}}
`
	for _, test := range []struct{ from, to, want string }{
		{"age:", "years:", "v1 Cat.age was removed"},
		{"color:", "shade:", "v1 Cat.toys[].color was removed"},
		{"boolean", "string", `v1 Cat.meals.* changed from "boolean" to "string"`},
		{"default: 1", "default: 2", `v1 Cat.age changed its default from "1" to "2"`},
		{"red, blue", "red", `v1 Cat.toys[].color lost the value "blue"`},
		{"required: []", "required: [toys, age]", "v1 Cat.toys is now required"},
		{"fields: true", "fields: false", "v1 Cat.notes.<unknown fields> was removed"},
		{"{status: {}}", "{}", "v1 Cat/status was removed"},
		{"[ct]", "[]", "cats.example.com as ct was removed"},
		{"Cluster", "Namespaced", `cats.example.com changed from "Cluster Cat" to "Namespaced Cat"`},
	} {
		t.Run(test.want, func(t *testing.T) {
			wantBreaks(t, fieldsIn(t, before), fieldsIn(t, strings.Replace(before, test.from, test.to, 1)), test.want)
		})
	}
}
