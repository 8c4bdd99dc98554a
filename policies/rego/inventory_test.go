package rego

import (
	"fmt"
	"testing"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func ingress(namespace, host string) *Item {
	return &Item{
		APIVersion: "v1", Kind: "Ingress", Namespace: namespace, Name: "web",
		JSON: fmt.Appendf(nil, `{"host":%q}`, host),
	}
}

func denies(t *testing.T, rules string, inventory Inventory) bool {
	t.Helper()
	var verdict Verdict
	review, index := secretReview(), Index{}.With(policyOf(v1alpha1.SystemHome, "p", rules), nil)
	verdict.Run(t.Context(), index.Matching(v1alpha1.SystemHome, review), review, inventory)
	return len(verdict.Of(v1alpha1.Enforce)) > 0
}

const hostIsTaken = `deny if data.inventory.namespace[_].v1.Ingress[_].host == "taken"`

func TestOneChangeConvertsOneObject(t *testing.T) {
	before := Inventory{}.With(ingress("a", "x")).With(ingress("b", "y"))
	if denies(t, hostIsTaken, before) {
		t.Error("no host is taken yet")
	}
	after := before.With(ingress("b", "taken"))
	if after.of("a").term == nil || after.of("b").term != nil {
		t.Error("want only the changed namespace left to convert")
	}
	if !denies(t, hostIsTaken, after) || denies(t, hostIsTaken, after.Without(ingress("b", ""))) {
		t.Error("the policy does not follow the change")
	}
}

func TestUnreadableKindFailsOnlyItsReaders(t *testing.T) {
	inventory := Inventory{}.WithUnreadable("v1", "Ingress", true)
	for rules, want := range map[string]bool{
		hostIsTaken: true,
		"deny if data.inventory.namespace[_][_][_].web":  true,
		"deny if data.inventory.namespace[_].v1.Service": false,
		"deny := false": false,
	} {
		if denies(t, rules, inventory) != want || denies(t, rules, inventory.WithUnreadable("v1", "Ingress", false)) {
			t.Errorf("%s: want denied=%v while the kind is unreadable, and not afterwards", rules, want)
		}
	}
}
