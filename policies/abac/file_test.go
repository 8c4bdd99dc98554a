package abac_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
)

func versioned(spec string) string {
	return `{"apiVersion": "abac.authorization.kubernetes.io/v1beta1", "kind": "Policy", "spec": {` + spec + `}}`
}

func TestDefaults(t *testing.T) {
	type rule = v1alpha1.AccessRule
	for text, want := range map[string]rule{
		versioned(`"user": "u", "resource": "pods"`): {
			Tenant: "system", Space: "system", User: "u", Resource: "pods",
		},
		versioned(`"tenant": "Acme", "space": "*", "group": "g"`): {Tenant: "acme", Space: "*", Group: "g"},
		versioned(`"user": "u", "group": "*"`): {
			Tenant: "system", Space: "system", Group: "system:authenticated",
		},
		`{"user": "u", "namespace": "n"}`: {
			Tenant: "system", Space: "system", User: "u", Namespace: "n", APIGroup: "*", Resource: "*",
		},
		`{"tenant": "acme", "readonly": true}`: {
			Tenant: "acme", Space: "system", Group: "system:authenticated", Namespace: "*", APIGroup: "*",
			Resource: "*", NonResourcePath: "*", Readonly: true,
		},
	} {
		file, err := abac.Parse("f", []byte("\uFEFF# note\r\n\r\n  "+text+" \r\n"))
		if err != nil || !reflect.DeepEqual(file.Lines, []abac.Line{{AccessRule: want, Number: 3}}) {
			t.Errorf("%s: got %+v, %v", text, file, err)
		}
	}
}

func TestBadLines(t *testing.T) {
	for text, want := range map[string]string{
		versioned(`"tenant": "a", "user": "u", "tenant": "b"`): `spec.tenant: appears twice: ` +
			`"tenant" is the subject's; for the target's, write "space"`,
		versioned(`"user": "u", "user": "v"`):        "spec.user: appears twice\n",
		versioned(`"user": "u", "readOnly": true`):   "spec.readOnly: unknown field",
		versioned(`"user": "u", "readonly": "true"`): "spec.readonly: must be true or false",
		versioned(`"tenant": "*"`):                   "spec.tenant: Forbidden",
		versioned(`"space": "a b"`):                  "spec.space: Invalid value",
		versioned("") + ",":                          "is not valid JSON",
		`{"kind": "Policy", "spec": {"user": "u"}}`:  `needs "apiVersion"`,
		`{"user": "u", "apiGroup": "apps"}`:          "apiGroup and nonResourcePath need",
		`{}`:                                         "is empty",
		`null`:                                       "is empty",
	} {
		if file, err := abac.Parse("f", []byte("\n"+text)); file != nil ||
			!strings.HasPrefix(fmt.Sprintln(err), "f:2: "+want) {
			t.Errorf("%s: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(versioned(`"user": "*", "space": "*"`) + "\n{\"user\": \"u\"}")
	f.Fuzz(func(t *testing.T, content string) {
		file, err := abac.Parse("f", []byte(content))
		if err != nil {
			return
		}
		for _, line := range file.Lines {
			if v1alpha1.ValidateTenantName(line.Tenant) != nil || line.Space == "" {
				t.Errorf("got %+v", line)
			}
		}
	})
}
