//go:build e2e

package e2e

import (
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

var browserArgs = flag.String("playwright", "", `more arguments for "playwright test", such as the name of one file`)

// TestConsole runs the browser tests of test/console against the stack.
func TestConsole(t *testing.T) {
	admin := as(t, "admin")
	ok(t, lab.AddConsoleExample(t.Context()))
	t.Cleanup(func() {
		admin.can("delete namespace --wait=false -l", "tenantgate.io/tenant in (harbor, meadow),"+
			"kubernetes.io/metadata.name notin (tenant-harbor, tenant-meadow)")
		admin.sending(stack.ConsoleTenants).can("delete --wait=false -f -")
	})
	other := must(lab.NewGateway(t.Context(), "console-replica", "--console"))(t)
	t.Cleanup(other.Kill)
	ok(t, other.Up(t.Context()))

	tests := must(filepath.Abs("../console"))(t)
	playwright := lab.Admin.Command(t.Context(), append(
		[]string{filepath.Join(tests, "node_modules/.bin/playwright"), "test"}, strings.Fields(*browserArgs)...)...)
	playwright.Env = append(playwright.Env,
		"CONSOLE_URL="+lab.ConsoleURL(), "OTHER_REPLICA_URL="+other.URL+"/console/", "OUTPUT_DIR="+playwright.Dir,
	)
	playwright.Dir, playwright.Stdout, playwright.Stderr = tests, os.Stdout, os.Stderr
	revocations := func() int { return strings.Count(lab.Keystone.Log(), `"DELETE /v3/auth/tokens HTTP/1.1" 204`) }
	before := revocations()
	ok(t, playwright.Run())
	if *browserArgs == "" && revocations() == before {
		t.Error("signing out did not revoke the token at Keystone")
	}
}
