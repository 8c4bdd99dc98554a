package files_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/abac"
)

var (
	ours  = testworld.Ours
	acme  = ours("Tenant", "acme", "\n  identities:\n  - {provider: corp, value: 2026-01-01}")
	local = ours("IdentityProvider", "local", "{tokenFile: {file: tokens.csv}}")
)

func load(t *testing.T, namesAndContents ...string) (state.Files, string) {
	t.Helper()
	dir := testworld.Dir(t, namesAndContents...)
	loaded, err := (&files.Source{Dir: dir}).Load()
	if err != nil {
		return loaded, strings.ReplaceAll(err.Error(), dir+string(filepath.Separator), "")
	}
	return loaded, ""
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, _ := load(t, "a.json",
		`{"apiVersion": "tenantgate.io/v1alpha1", "kind": "Tenant", "metadata": {"name": "acme"},
		"spec": {"identities": [{"provider": "corp", "value": "2026-01-01"}]}}`)
	for name, content := range map[string]string{
		"plain.yaml":     acme,
		"windows.YML":    "\uFEFF" + strings.ReplaceAll(acme, "\n", "\r\n"),
		"padded.yaml":    "# note\n---\n\n---\n" + acme + "---\n# end\n",
		"joined.yaml":    "---\n\uFEFF" + acme,
		"in-a-list.yaml": "apiVersion: v1\nkind: List\nitems:\n- " + strings.ReplaceAll(acme, "\n", "\n  "),
	} {
		if got, fault := load(t, name, content, ".swap.yaml", "[", "README.md", "["); len(got.Objects) != 1 ||
			!reflect.DeepEqual(got.Objects, want.Objects) {
			t.Errorf("%s: got %+v %s", name, got, fault)
		}
	}
}

func TestFaultsNameFileLineAndCause(t *testing.T) {
	const role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: r, namespace: x}\nrules:\n" +
		"- apiGroups: ['']\n  resources: [pods]\n"
	for content, want := range map[string]string{
		acme + "  suspend: true": "a.yaml:7: spec.suspend: " +
			"unknown field",
		acme + "  Suspended: true": "a.yaml:7: spec.Suspended: unknown field",
		acme + "  suspended: true\n  suspended: false": `a.yaml:8: mapping key ` +
			`"suspended" already defined at line 7`,
		acme + "  suspended: maybe": "a.yaml:7: spec.suspended: must be true or false",
		acme + "  - {provider: corp, value: 123}": "a.yaml:7: " +
			"spec.identities[1].value: must be a string",
		acme + "  podSecurity: lax": `a.yaml:7: spec.podSecurity: Unsupported value: "lax"`,
		acme + "  owners:\n  - kind: User\n    name: ''": "a.yaml:9: spec.owners[0].name: " +
			"Required",
		acme + "\tsuspended: true": "a.yaml:7: found character that cannot start any token",
		acme + "---\n" + acme: "a.yaml:8: Tenant acme is " +
			"already defined at a.yaml:1",
		acme + "---\n" + strings.Replace(acme, "acme", "rival",
			1): "a.yaml:13: spec.identities[0]: Forbidden: tenant acme lists this identity too",
		ours("Tenant", "kube-x",
			"{}"): "a.yaml:3: metadata.name: Invalid value",
		ours("Tenant", strings.Repeat("a", 57), "{}"): "at most 56",
		ours("Tenants", "x", "{}"): `a.yaml:2: kind "Tenants" is ` +
			`not one of`,
		strings.Replace(acme, "v1alpha1", "v1", 1): "a.yaml:1: the apiVersion of a Tenant is",
		testworld.Policy("acme-web", "p",
			"user: u, namespace: x, resource: pods"): "a.yaml:3: metadata.namespace: Invalid value",
		testworld.Policy("tenant-acme", "p",
			"user: u, resource: pods"): "a.yaml:5: spec.rules[0]: Required value: a resource and a namespace",
		testworld.ClusterRole("r, annotations: {tenantgate.io/scope: ''}"): "a.yaml:3: " +
			"metadata.annotations[tenantgate.io/scope]",
		"- a\n": "a.yaml:1: expected an object",
		acme + "---\n\nkind: A\nkind: B": `a.yaml:10: mapping key ` +
			`"kind" already defined at line 9`,
		acme + "---\n# note\nkind: [\n": "a.yaml:9: did not find expected node",
		acme + "--- {kind: Tenant}": `a.yaml:7: only a comment ` +
			`can follow "---"`,
		acme + "...\n" + acme: "a.yaml:1: more text follows this document",
		"a: &x 1\n---\nb: 2\nc: *x": "a.yaml:4: unknown " +
			"anchor 'x'",
		acme + "  - {provider: corp, value: no}": "a.yaml:7: spec.identities[1].value: must be a string",
		"{\n\"kind\": \"A\",\n\"kind\": \"B\"}": "a.yaml:3: kind: " +
			"appears twice",
		"{\n\"kind\": \"A\"\n\"x\": 1}": "a.yaml:3: invalid character",
		"{\"kind\": \"A\",\n\"x\": 1":   "a.yaml:2: ",
		"{}\n{\"a\": \"\\ud83d\\ude00\",\n\"kind\": 1}": "a.yaml:3: kind: " +
			"must be a string",
		"apiVersion: v1\nkind: Namespce": `a.yaml:2: kind "Namespce" is not one of those of v1`,
		"apiVersion: v1\nkind: List\nitem: []": "a.yaml:3: item: " +
			"unknown field",
		strings.Replace(role, "authorization.", "", 1): "a.yaml:1: the apiVersion of a Role is",
		strings.Replace(acme, "tenantgate.io", "tenantgate.com",
			1): "a.yaml:1: the apiVersion of a Tenant is",
		ours("IdentityProvider", "system",
			"{tokenFile: {file: x}}"): "a.yaml:3: metadata.name: Invalid value: \"system\": is reserved",
		ours("IdentityProvider", "p",
			"{}"): "a.yaml:4: spec: Required value: exactly one of",
		ours("IdentityProvider", "p", "{tokenFile: {file: gone}}"): "a.yaml:4: spec.tokenFile.file: Invalid value",
		ours("IdentityProvider", "p",
			"{tokenFile: {secret: {name: a, key: b}}}"): "a.yaml:4: spec.tokenFile.secret: Forbidden: " +
			"there is no cluster",
		ours("IdentityProvider", "p",
			"{keystone: {url: 'http://keystone.example.com'}}"): "a.yaml:4: spec.keystone.url: Invalid value: " +
			"http:// is only for loopback",
		local: "tokens.csv:2: has an empty uid",
		role + "  verbs: [get]\n  resourceName: [one]": "a.yaml:8: rules[0].resourceName: unknown field",
		role: "a.yaml:5: rules[0].verbs: Required",
		strings.Replace(role, ", namespace: x", "", 1): "a.yaml:3: metadata.namespace: a Role needs one",
		testworld.Binding("", "Role/r", "User/u"):      "a.yaml:4: roleRef.kind: Unsupported",
		testworld.Binding("x", "Role/r", "user/u"):     "a.yaml:5: subjects[0].kind: Unsupported",
		"apiVersion: v1\nkind: List\nitems:\n- apiVersion: v1\n  kind: Namespace\n  metadata:\n    name: default\n" +
			"    labels:\n      tenantgate.io/tenant: acme": "a.yaml:9: metadata.labels[tenantgate.io/tenant]",
	} {
		if got, fault := load(t, "a.yaml", content, "tokens.csv", "\ns3cret,u,,acme"); !strings.Contains(fault, want) ||
			got.Objects != nil {
			t.Errorf("%s\n got %s\nwant %s", content, fault, want)
		}
	}
}

func TestAnInputIsNotReadAsAnObject(t *testing.T) {
	const clouds = "clouds: {c: {auth: {application_credential_id: id, application_credential_secret: s3cret}}}"
	provider := ours("IdentityProvider", "cloud",
		"{keystone: {url: 'http://127.0.0.1:5000', credential: {file: ./clouds.yaml}}}")
	if got, fault := load(t, "clouds.yaml", clouds, "provider.yaml", provider); fault != "" || len(got.Objects) != 1 {
		t.Errorf("got %+v %s", got, fault)
	}
	if _, fault := load(t, "clouds.yaml", clouds); fault == "" || strings.Contains(fault, "s3cret") {
		t.Errorf("got %q", fault)
	}
}

func TestReload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := testworld.Dir(t, "a.yaml", local, "tokens.csv", "one,u,1", "abac.json", "")
		source := &files.Source{Dir: dir, ABACFile: filepath.Join(dir, "abac.json")}
		first, err := source.Load()
		if err != nil {
			t.Fatal(err)
		}
		var current atomic.Pointer[state.Files]
		current.Store(&first)
		var log strings.Builder
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		go source.Watch(ctx, func(loaded state.Files) { current.Store(&loaded) },
			slog.New(slog.NewTextHandler(&log, nil)))
		write := func(name, content string) error {
			return os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600)
		}
		expect := func(err error, want string) {
			t.Helper()
			time.Sleep(1250 * time.Millisecond)
			synctest.Wait()
			if got := fmt.Sprintf("%d %s", len(current.Load().Positions),
				current.Load().Inputs["tokens.csv"]); err != nil || got != want {
				t.Fatalf("got %q, %v; want %q\n%s", got, err, want, &log)
			}
		}
		expect(write("b.yaml", acme), "2 one,u,1")
		expect(write("tokens.csv", "other,u,1"), "2 other,u,1")
		expect(write("b.yaml", acme+"  oops: 1"), "2 other,u,1")
		expect(nil, "2 other,u,1")
		expect(errors.Join(write("b.yaml", acme), write("abac.json", `{"user": "u"}`)), "2 other,u,1")
		expect(write("abac.json", `{"usr": "u"}`), "2 other,u,1")
		if file, _ := current.Load().Objects[state.Key{
			Kind: "File", Name: source.ABACFile,
		}].(*abac.File); file == nil || len(file.Lines) != 1 || file.Lines[0].User != "u" {
			t.Errorf("the ABAC file is %+v", file)
		}
		expect(write("abac.json", ""), "2 other,u,1")
		expect(os.Remove(filepath.Join(dir, "b.yaml")), "1 other,u,1")
		expect(os.Rename(dir, dir+".away"), "1 other,u,1")
		expect(os.Rename(dir+".away", dir), "1 other,u,1")
		if got := strings.Count(log.String(), "b.yaml:7: spec.oops: unknown field"); got != 1 {
			t.Errorf("the fault was logged %d times:\n%s", got, &log)
		}
	})
}

func FuzzLoad(f *testing.F) {
	f.Add(acme)
	f.Add("kind: List\nitems: &a [{<<: {kind: Tenant}}, *a]")
	f.Fuzz(func(t *testing.T, content string) {
		if strings.Contains(content, "file") {
			return // it could name any file on this host
		}
		if _, fault := load(t, "a.yaml", content); fault != "" && !strings.HasPrefix(fault, "a.yaml:") {
			t.Errorf("the fault names no file: %s", fault)
		}
	})
}

func TestConfigMapSwapReloads(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		dir := t.TempDir()
		swap := func(tenant string) {
			data := testworld.Dir(t, "a.yaml", testworld.Ours("Tenant", tenant, "{}"))
			if err := errors.Join(os.Symlink(data, filepath.Join(dir, "..next")),
				os.Rename(filepath.Join(dir, "..next"), filepath.Join(dir, "..data"))); err != nil {
				t.Fatal(err)
			}
		}
		swap("aaaa")
		source := &files.Source{Dir: dir}
		err := os.Symlink("..data/a.yaml", filepath.Join(dir, "a.yaml"))
		if _, loadErr := source.Load(); err != nil || loadErr != nil {
			t.Fatal(err, loadErr)
		}
		applied := make(chan state.Files, 1)
		go source.Watch(t.Context(), func(loaded state.Files) { applied <- loaded }, slog.New(slog.DiscardHandler))
		swap("bbbb")
		select {
		case loaded := <-applied:
			if loaded.Objects[state.Key{Kind: state.TenantKind, Name: "bbbb"}] == nil {
				t.Errorf("got %v", loaded.Objects)
			}
		case <-time.After(5 * time.Second):
			t.Error("nothing was reloaded")
		}
	})
}
