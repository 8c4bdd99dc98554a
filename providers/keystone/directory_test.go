package keystone_test

import (
	"fmt"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

// directory answers each "path?query" with a fixed body, whatever the limit, and anything else with 404.
func directory(t *testing.T, replies map[string]string) (providers.Directory, *providertest.Upstream) {
	t.Helper()
	upstream := providertest.NewUpstream(t)
	newFake(upstream).HandleFunc("GET /v3/", func(out http.ResponseWriter, in *http.Request) {
		body, ok := replies[strings.NewReplacer("/v3/", "", "?limit=1000", "", "&limit=1000", "").
			Replace(in.URL.RequestURI())]
		if !ok {
			out.WriteHeader(http.StatusNotFound)
		}
		_, _ = fmt.Fprint(out, body)
	})
	built, ok := build(t, upstream.URL, cloudsYAML).(providers.Directory)
	if !ok {
		t.Fatal("a provider with a credential is no directory")
	}
	return built, upstream
}

func TestWhoseRolesAreLookedUp(t *testing.T) {
	d, _ := directory(t, nil)
	for token, want := range map[string]string{
		"gAAAAAproject": "[u1] []", "gAAAAAunscoped": "[u1] []", "gAAAAAsystem": "[] []", "gAAAAAappcred": "[] [true]",
		"gAAAAAtrust": "[] [true]",
	} {
		identity, _, err := d.Authenticate(t.Context(), token)
		if got := fmt.Sprint(identity.Extra[v1alpha1.KeystoneUserExtra],
			identity.Extra[v1alpha1.DelegatedExtra]); err != nil || got != want {
			t.Errorf("%s: got %s, %v; want %s", token, got, err, want)
		}
	}
}

func TestEveryRowIsChecked(t *testing.T) {
	row := func(user, role, scope string) string {
		return fmt.Sprintf(`{"user": {"id": %q}, "role": {"name": %q}, "scope": {%s}}`, user, role, scope)
	}
	const assignments = "role_assignments?effective&include_names&user.id="
	d, upstream := directory(t, map[string]string{
		assignments + "u%261": `{"role_assignments": [` + strings.Join([]string{
			row("u&1", "member", `"project": {"id": "web"}`),
			row("u&1", "member", `"project": {"id": "web"}`),
			row("u&1", "reader", `"project": {"id": "web"}, "OS-INHERIT:inherited_to": "projects"`),
			row("u&1", "admin", `"project": {"id": "disabled"}`),
			row("u&1", "reader", `"domain": {"id": "d1"}`),
			row("u&1", "admin", `"domain": {"id": "d1"}, "OS-INHERIT:inherited_to": "projects"`),
			row("u&1", "admin", `"system": {"all": true}`),
			row("other", "admin", `"project": {"id": "web"}`),
		}, ",") + `]}`,
		"users/u&1/projects": `{"projects": [{"id": "web", "domain_id": "d1", "enabled": true}, {"id": "disabled", ` +
			`"domain_id": "d1"}]}`,
		assignments + "many": `{"role_assignments": [], "truncated": true}`,
	})
	if _, err := d.Assignments(t.Context(), ""); err == nil || upstream.Calls.Load() != 0 {
		t.Errorf("an empty id: got %v after %d calls", err, upstream.Calls.Load())
	}
	want := providers.Assignments{
		Projects: map[string]providers.Roles{"web": {DomainID: "d1", Names: []string{"member", "reader"}}},
		Domains:  map[string]providers.Roles{"d1": {DomainID: "d1", Names: []string{"reader"}}},
	}
	if got, err := d.Assignments(t.Context(), "u&1"); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
	if _, err := d.Assignments(t.Context(), "many"); !strings.Contains(fmt.Sprint(err), "truncated") {
		t.Errorf("a truncated list: got %v", err)
	}
}

func TestOneLargeDomainHoldsUpNoOther(t *testing.T) {
	const cut = `{"projects": [{"id": "x", "domain_id": "big", "enabled": true}], "truncated": true}`
	d, _ := directory(t, map[string]string{
		"projects": cut, "projects?domain_id=big": cut,
		"projects?domain_id=small": `{"projects": [{"id": "p", "name": "web", "domain_id": "small", "enabled": true}]}`,
	})
	got, err := d.Projects(t.Context(), []string{"big", "small"})
	if fmt.Sprint(got) != "map[small:[{p web}]]" ||
		!strings.Contains(fmt.Sprint(err), "domain big: the list is truncated") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestDomainEnabled(t *testing.T) {
	d, _ := directory(t, map[string]string{
		"domains/on": `{"domain": {"id": "on", "enabled": true}}`, "domains/off": `{"domain": {"id": "off"}}`,
		"domains/odd": `{}`,
	})
	for id, want := range map[string]string{
		"on": "true false", "off": "false false", "deleted": "false false", "odd": "false true",
	} {
		if enabled, err := d.DomainEnabled(t.Context(), id); fmt.Sprint(enabled, err != nil) != want {
			t.Errorf("%s: got %v, %v", id, enabled, err)
		}
	}
}

func TestAGroupsRolesAreExpanded(t *testing.T) {
	row := func(group, role, scope string) string {
		return fmt.Sprintf(`{"group": {"id": %q}, "role": {"id": %q, "name": "admin"}, "scope": {%s}}`, group, role,
			scope)
	}
	project := func(id string) string { return fmt.Sprintf(`"project": {"id": %q, "domain": {"id": "d"}}`, id) }
	const below = `, "OS-INHERIT:inherited_to": "projects"`
	d, _ := directory(t, map[string]string{
		"role_assignments?include_names&group.id=g": `{"role_assignments": [` + strings.Join([]string{
			row("g", "r-member", project("top")+below),
			row("g", "r-own", project("top")),
			row("g", "r-admin", project("off")),
			row("g", "r-audit", `"domain": {"id": "d"}`+below),
			row("g", "r-reader", `"domain": {"id": "d"}`),
			row("g", "r-admin", `"system": {"all": true}`),
			row("other", "r-admin", project("top")),
		}, ",") + `]}`,
		"roles": `{"roles": [{"id": "r-admin", "name": "admin"}, {"id": "r-member", "name": "member"},
		{"id": "r-reader", "name": "reader"},
			{"id": "r-audit", "name": "audit"}]}`,
		"role_inferences": `{"role_inferences": [{"prior_role": {"id": "r-member"}, "implies": [{"id": "r-reader"}]},
			{"prior_role": {"id": "r-own"}, "implies": [{"id": "r-reader"}]}]}`,
		"projects?domain_id=d": `{"projects": [{"id": "top", "parent_id": "d", "domain_id": "d", "enabled": true},
			{"id": "child", "parent_id": "top", "domain_id": "d", "enabled": true}, {"id": "off", "parent_id": "d",
			"domain_id": "d"},
			{"id": "leaf", "parent_id": "child", "domain_id": "d", "enabled": true}]}`,
	})
	groups, _ := d.(providers.GroupDirectory)
	got, err := groups.GroupAssignments(t.Context(), "g")
	const want = "{map[child:{d [member reader audit]} leaf:{d [member reader audit]} top:{d [reader audit]}] " +
		"map[d:{d [reader]}]}"
	if fmt.Sprint(got) != want || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}
