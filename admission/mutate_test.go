package admission_test

import (
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
)

func TestMutate(t *testing.T) {
	const (
		create, update = "CREATE namespaces", "UPDATE namespaces"
		filled         = ofAcme + ", pod-security.kubernetes.io/warn: baseline"
		byAlice        = `OWNERS: '[{"kind":"User","name":"alice"}]'`
	)
	stored := object("acme-web", filled+", mesh: x, team: web", byAlice, "note: x")
	for _, c := range []struct {
		scenario
		// want is the object afterwards; empty means no patch.
		want string
	}{
		{scenario{alice, create, "", "{metadata: {name: acme-new}}", ""}, object("acme-new", filled, byAlice)},
		{
			scenario{alice, create, "", object("acme-new", "T: globex, PSS: privileged", "OWNERS: '[]'"), ""},
			object("acme-new", "T: globex, PSS: privileged, pod-security.kubernetes.io/warn: baseline", "OWNERS: '[]'"),
		},
		{
			scenario{"sam@globex sre", create, "", "{metadata: {generateName: acme-labs-}}", ""},
			`{metadata: {generateName: acme-labs-, labels: {T: acme-labs, PSS: restricted,
			pod-security.kubernetes.io/warn: restricted},
			 annotations: {OWNERS: '[{"kind":"User","name":"sam","tenant":"globex"}]'}}}`,
		},
		{
			scenario{"system:serviceaccount:acme-web:ci", create, "", object("acme-new", ""), ""},
			object("acme-new", filled, `OWNERS: '[{"kind":"ServiceAccount","name":"ci","namespace":"acme-web"}]'`),
		},
		{scenario{alice, create, "", object("globex-new", ""), ""}, ""},
		{scenario{ops, create, "", object("acme-new", ""), ""}, ""},
		{scenario{alice, update, stored, object("acme-web", ""), ""}, object("acme-web", filled+", mesh: x", byAlice)},
		{scenario{alice, update, stored, stored, ""}, ""},
		{scenario{ops, update, stored, object("acme-web", ""), ""}, object("acme-web", "T: acme")},
		{scenario{ops, update, stored, object("acme-web", "", "tenantgate.io/confirm: system"), ""}, ""},
	} {
		review := c.review(t)
		response, err := admitter(world(t)).Mutate(t.Context(), review)
		if err != nil || !response.Allowed || (response.Patch == nil) != (c.want == "") {
			t.Fatalf("%+v: got %+v, %v", c, response, err)
		}
		if c.want == "" {
			continue
		}
		patch, err := jsonpatch.DecodePatch(response.Patch)
		if err != nil {
			t.Fatal(err)
		}
		want := scenario{who: c.who, request: c.request, new: c.want}.review(t).Object.Raw
		if got, err := patch.Apply(review.Object.Raw); err != nil || !jsonpatch.Equal(got, want) {
			t.Errorf("%+v:\n got %s, %v\nwant %s", c.scenario, got, err, want)
		}
		if warned := len(response.Warnings) > 0; warned != (c.request == update) {
			t.Errorf("%+v: warnings %q", c.scenario, response.Warnings)
		}
	}
}
