//go:build e2e

package compat

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

// changedDefaults were changed on purpose since the baseline. Each needs a line in the upgrade notes.
var changedDefaults = []string{
	// Tenants with runaway policies are confined to one worker, which leaves three for the others.
	`tenantgate serve --rego-workers changed its default from "3" to "4"`,
}

// statusDefaults are changes to the CRDs. Without a status, a GitOps tool takes a new object for healthy at once.
func statusDefaults() (changes []string) {
	for _, kind := range []string{"Tenant", "IdentityProvider", "AccessPolicy", "RegoPolicy", "RoleTemplate"} {
		changes = append(changes,
			"v1alpha1 "+kind+`.status changed its default from "" to "{\"observedGeneration\":-1}"`)
	}
	return changes
}

func TestCommandsAndFlags(t *testing.T) {
	t.Parallel()
	checkKept(t, flagsOf(t, baseline), flagsOf(t, current), changedDefaults...)
}

func TestCRDFields(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	must(run(dir, baseline.binary, "certs"))(t)
	checkKept(t,
		fieldsIn(t, must(run(dir, baseline.binary, "manifests"))(t)),
		fieldsIn(t, must(run(dir, current.binary, "manifests"))(t)), statusDefaults()...)
}

// flagsOf asks cobra, because --help leaves out hidden and deprecated names.
func flagsOf(t *testing.T, v version) (flags surface) {
	t.Helper()
	overlay := filepath.Join(t.TempDir(), "overlay.json")
	ok(t, os.WriteFile(overlay, fmt.Appendf(nil, `{"Replace": {"cmd/tenantgate/zz_listflags.go": %q}}`,
		must(filepath.Abs("testdata/listflags.go"))(t)), 0o600))
	listing := must(run(v.source, "go", "run", "-overlay", overlay, "./cmd/tenantgate"))(t)
	ok(t, json.Unmarshal([]byte(listing), &flags))
	return flags
}
