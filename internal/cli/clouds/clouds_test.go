package clouds_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/internal/cli/clouds"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

// The end-to-end tests compare many more settings with openstacksdk itself.

const account = "auth_url: 'https://keystone.example.com', username: u, password: s3cret"

func load(t *testing.T, content string, more ...string) (*clouds.Login, error) {
	t.Helper()
	setUp(t, content, more...)
	return clouds.Load("c", false)
}

func setUp(t *testing.T, content string, more ...string) {
	t.Helper()
	t.Chdir(testworld.Dir(t, append(more, "clouds.yaml", content)...))
	t.Setenv("HOME", t.TempDir())
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "OS_") {
			t.Setenv(name, "")
		}
	}
}

func cloud(auth, beside string) string {
	return fmt.Sprintf("clouds:\n  other: {verify: /etc/ca.pem, auth: []}\n  c:\n    auth: {%s, %s}\n    %s\n", account,
		auth, beside)
}

func TestSettingsBesideAuthCount(t *testing.T) {
	for content, want := range map[string]string{
		cloud("user_domain_name: d", "project_id: p"):                                 "d p  ",
		cloud("project_name: web", "user_domain_name: d\n    project-domain-name: e"): "d  web e",
		cloud("tenant_name: 123", "domain_name: d"):                                   "d  123 d",
	} {
		login, err := load(t, "\uFEFF"+strings.ReplaceAll(content, "\n", "\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		r := login.Request
		if got := strings.Join([]string{r.DomainName, r.Scope.ProjectID, r.Scope.ProjectName, r.Scope.DomainName},
			" "); got != want {
			t.Errorf("%s: got %q, want %q", content, got, want)
		}
	}
}

func TestRefusalsNameFileAndKey(t *testing.T) {
	const domain = "user_domain_name: d"
	for content, want := range map[string]string{
		"":                                `clouds.yaml: clouds: there is no cloud "c"`,
		"clouds:\n  c:\n    auth: s3cret": "clouds.yaml:3: bad syntax",
		cloud(domain, "auth_type: v3oidcpassword"): `clouds.yaml:5: auth_type: "v3oidcpassword" is ` +
			`not one of`,
		cloud(domain+", project_nick: p", ""): "clouds.yaml:4: project_nick: the auth section has no such key",
		cloud(domain+", project_id: p",
			"project_id: q"): "clouds.yaml:5: project_id: the auth section has another value",
		cloud(domain+", project_id: 010", ""): "clouds.yaml:4: project_id: YAML does not read this value as text",
		cloud(domain+", project_name: p",
			""): `clouds.yaml: cloud "c": a project name needs its domain`,
		cloud(domain+", system_scope: everything", ""):        "clouds.yaml:4: system_scope: the only system scope",
		cloud(domain, `verify: "false"`):                      "clouds.yaml:5: verify: open false",
		cloud(domain, "regions: [{values: {project_id: p}}]"): "clouds.yaml:5: project_id: a region cannot change",
		"clouds: {c: {profile: vendor}}": "clouds.yaml:1: profile: it is not in " +
			"clouds-public.yaml",
	} {
		if _, err := load(t, content); !strings.Contains(fmt.Sprint(err), want) ||
			strings.Contains(fmt.Sprint(err), "s3cret") {
			t.Errorf("%s\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestOnlyAPlainFalseTurnsVerificationOff(t *testing.T) {
	for beside, want := range map[string]bool{
		"": false, "verify: true": false, "verify: no": true, "insecure: 'True'": true, "insecure: off": false,
	} {
		if login, err := load(t, cloud("user_domain_id: d", beside)); err != nil ||
			login.TLS.InsecureSkipVerify != want {
			t.Errorf("%s: got %+v, %v", beside, login, err)
		}
	}
}

func TestPasswordOfAnotherAccountIsNotBorrowed(t *testing.T) {
	for variable, isSameAccount := range map[string]bool{
		"OS_PROJECT_NAME=other":                        true,
		"OS_AUTH_URL=https://keystone.example.com/v3/": true,
		"OS_AUTH_TYPE=password":                        true,
		"OS_AUTH_URL=https://other.example.com":        false,
		"OS_AUTH_TYPE=v3oidcpassword":                  false,
		"OS_USERNAME=other":                            false,
	} {
		setUp(t, "clouds: {c: {auth: {auth_url: 'https://keystone.example.com', username: u, user_domain_id: d}}}")
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
		t.Setenv("OS_PASSWORD", "s3cret")
		login, err := clouds.Load("c", false)
		if isSameAccount && (err != nil || login.Request.Password != "s3cret") ||
			!isSameAccount && !strings.HasPrefix(fmt.Sprint(err), name+": it is not the same") {
			t.Errorf("%s: got %v", variable, err)
		}
	}
}

func TestRegionsWinOverALaterRegionName(t *testing.T) {
	login, err := load(t,
		"clouds: {c: {regions: [one], auth: {auth_url: 'https://{region_name}.example.com', user_id: u}}}",
		"secure.yaml", "clouds: {c: {region_name: two}}")
	if err != nil || login.URL != "https://one.example.com" {
		t.Errorf("got %+v, %v", login, err)
	}
}
