package main

import (
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/providers/providertest"
)

func TestLoginKeystoneAndItsCache(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
	keystone := providertest.NewUpstream(t)
	keystone.Handle(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		body, _ := io.ReadAll(in.Body)
		// A real one refuses an application credential that asks for a scope.
		if text := string(body); !strings.Contains(text, "right") ||
			strings.Contains(text, "application_credential") == strings.Contains(text, "scope") {
			http.Error(out, text, http.StatusUnauthorized)
			return
		}
		out.Header().Set("X-Subject-Token", fmt.Sprint("token-", keystone.Calls.Load()))
		out.WriteHeader(http.StatusCreated)
		_, _ = fmt.Fprintf(out, `{"token": {"expires_at": %q}}`, time.Now().Add(time.Hour).Format(time.RFC3339))
	}))
	expect := func(flags, want string, variables ...string) {
		t.Helper()
		for _, variable := range variables {
			name, value, _ := strings.Cut(variable, "=")
			t.Setenv(name, value)
		}
		var out strings.Builder
		err := execute(t.Context(), &out, "login keystone --cache-dir cache "+flags)
		if got := fmt.Sprint(err, out.String()); !strings.Contains(got, want) || strings.Contains(got, "wr0ng") ||
			(err == nil) == (out.Len() == 0) {
			t.Errorf("%s %q: got %s, want %s", flags, variables, got, want)
		}
	}
	expect("", "no Keystone is named")
	expect("", "--allow-plain-http", "OS_AUTH_URL=http://keystone.invalid")
	expect("", "HTTP 401", "OS_AUTH_URL="+keystone.URL, "OS_USERNAME=u", "OS_USER_DOMAIN_NAME=d", "OS_PROJECT_NAME=p",
		"OS_PROJECT_DOMAIN_ID=e", "OS_PASSWORD=wr0ng")
	expect("", `"token":"token-2"`, "OS_PASSWORD=right")
	expect("", `"token":"token-2"`)
	expect("", `"apiVersion":"client.authentication.k8s.io/v1beta1"`,
		`KUBERNETES_EXEC_INFO={"apiVersion":"client.authentication.k8s.io/v1beta1"}`)

	cached, _ := filepath.Glob("cache/*")
	if info, err := os.Stat(cached[0]); err != nil || len(cached) != 1 || info.Mode().Perm() != 0o600 ||
		os.Chmod(cached[0], 0o644) != nil {
		t.Fatalf("the cache is %q: %v, %v", cached, info, err)
	}
	expect("", "token-3")
	expect("--refresh", "token-4")
	expect("", "token-5", "OS_PROJECT_NAME=q")
	expect("--token-prefix east:", "east:token-6")
	expect("", "set OS_AUTH_TYPE", "OS_APPLICATION_CREDENTIAL_ID=id")
	expect("", "has no secret", "OS_AUTH_TYPE=v3applicationcredential")
	expect("", "token-7", "OS_APPLICATION_CREDENTIAL_SECRET=right")

	clouds := fmt.Sprintf("clouds: {empty: {}, c: {auth: {auth_url: %q, user_id: id, project_id: p}}}", keystone.URL)
	if err := os.WriteFile("clouds.yaml", []byte(clouds), 0o600); err != nil {
		t.Fatal(err)
	}
	expect("--os-cloud c", "belongs to another account")
	expect("--os-cloud c", "token-8", "OS_AUTH_TYPE=", "OS_USERNAME=", "OS_USER_DOMAIN_NAME=",
		"OS_APPLICATION_CREDENTIAL_ID=")
	expect("--os-cloud empty", `clouds.yaml: cloud "empty": no Keystone is named`)

	expect("", "nothing was sent", "OS_AUTH_TYPE=v3oidcpassword")
	if calls := keystone.Calls.Load(); calls != 8 {
		t.Errorf("Keystone had %d calls, want 8", calls)
	}
}
