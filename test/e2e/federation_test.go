//go:build e2e

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/applicationcredentials"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/trusts"
)

// federate adds an identity provider for the domain acme, and returns its sign-in. Request headers stand for its
// assertion.
func federate(t *testing.T, groups ...string) func(subject, name string) (token, userID string) {
	t.Helper()
	k, id := lab.Keystone, uniqueName()
	local := `{"user": {"id": "{0}", "name": "{1}"}}`
	for _, group := range groups {
		local += fmt.Sprintf(`, {"group": {"id": %q}}`, k.ID(group))
	}
	provider := "/OS-FEDERATION/identity_providers/" + id
	for _, put := range [][2]string{
		{provider, fmt.Sprintf(`{"identity_provider": {"enabled": true, "domain_id": %q}}`, k.ID("domain:acme"))},
		{"/OS-FEDERATION/mappings/" + id, `{"mapping": {"rules": [{"local": [` + local + `],
			"remote": [{"type": "HTTP_X_SUBJECT"}, {"type": "HTTP_X_NAME"}]}]}}`},
		{provider + "/protocols/mapped", fmt.Sprintf(`{"protocol": {"mapping_id": %q}}`, id)},
	} {
		ok(t, k.Call(t.Context(), http.MethodPut, put[0], json.RawMessage(put[1]), nil))
	}
	return func(subject, name string) (string, string) {
		t.Helper()
		request := must(
			http.NewRequestWithContext(t.Context(), http.MethodPost, k.URL+provider+"/protocols/mapped/auth", nil))(t)
		request.Header = http.Header{"X-Subject": {subject}, "X-Name": {name}}
		reply, err := http.DefaultClient.Do(request)
		ok(t, err)
		defer func() { _ = reply.Body.Close() }()
		var body struct {
			Token struct{ User struct{ ID string } }
		}
		if err := json.NewDecoder(reply.Body).Decode(&body); err != nil || body.Token.User.ID == "" {
			t.Fatalf("signing in: HTTP %d, %v", reply.StatusCode, err)
		}
		return reply.Header.Get("X-Subject-Token"), body.Token.User.ID
	}
}

func issue(t *testing.T, options tokens.AuthOptions) string {
	t.Helper()
	return must(tokens.Create(t.Context(), lab.Keystone.Client(""), &options).ExtractTokenID())(t)
}

func TestAFederatedUserNeverGetsAnothersName(t *testing.T) {
	k, web := lab.Keystone, lab.Keystone.ID("project:acme/web")
	keystoneUser(t, "acme/sam", "project:acme/web role:reader")
	as(t, "admin").can("-n acme-data create rolebinding sam --clusterrole=admin --user=keystone:acme:sam")
	withToken(t, keystoneToken(t, "acme/sam", "")).soonCan("-n acme-data get secrets")

	signIn := federate(t)
	unscoped, id := signIn("one", "sam")
	twin, twinsID := signIn("two", "sam")
	withToken(t, unscoped).cannot(noGrant, "-n acme-data get secrets")

	ok(t, k.Call(t.Context(), http.MethodPut, "/projects/"+web+"/users/"+id+k.Path("role:member"), nil, nil))
	renamed, _ := signIn("one", "alice")
	scoped := issue(t, tokens.AuthOptions{TokenID: renamed, Scope: tokens.Scope{ProjectID: web}})
	credential := must(
		applicationcredentials.Create(t.Context(), k.Client(scoped), id, applicationcredentials.CreateOpts{Name: "ci"}).
			Extract())(t)
	ofCredential := issue(t, tokens.AuthOptions{
		ApplicationCredentialID: credential.ID, ApplicationCredentialSecret: credential.Secret,
	})
	trust := must(trusts.Create(t.Context(), k.Client(scoped), trusts.CreateOpts{
		TrustorUserID: id, TrusteeUserID: k.ID("user:globex/carol"), Impersonation: true, ProjectID: web,
		Roles: []trusts.Role{{Name: "member"}},
	}).Extract())(t)
	ofTrust := issue(t, tokens.AuthOptions{
		TokenID: keystoneToken(t, "globex/carol", ""), Scope: tokens.Scope{TrustID: trust.ID},
	})

	localsCredential := readOnlyToken(t, "acme/sam", "project:acme/web")
	alone := startReplica(t, policyDir(t, "policy.yaml",
		keystoneTenant("acme", k.ID("domain:acme"))+
			ours("IdentityProvider", "keystone", fmt.Sprintf("{keystone: {url: %q}}", k.URL))))
	for token, want := range map[string]string{
		renamed: "keystone::" + id, scoped: "keystone::" + id, ofCredential: "keystone::" + id,
		ofTrust: "keystone::" + id,
		twin:    "keystone::" + twinsID, localsCredential: "keystone:acme:sam",
	} {
		if got := must(lab.Gate.Authenticate(t.Context(), token))(t); got.User.Username != want {
			t.Errorf("got %+v, want %s", got, want)
		}
		// An impersonating trust cannot validate itself.
		if got := must(alone.Authenticate(t.Context(), token))(t); got.User.Username != want && token != ofTrust {
			t.Errorf("without a credential: got %+v, want %s", got, want)
		}
	}
}

func TestAFederatedUserHasItsTokensGroupsAndTheirRoles(t *testing.T) {
	k := lab.Keystone
	ok(t, k.Create(t.Context(), "group:acme/staff", "group:Default/staff"))
	keystoneCall(t, http.MethodPut, "project:acme/data group:acme/staff role:member")
	ok(
		t, k.Call(t.Context(), http.MethodPut,
			"/OS-INHERIT"+k.Path("domain:acme", "group:Default/staff", "role:reader")+"/inherited_to_projects", nil,
			nil))
	token, _ := federate(t, "group:acme/staff", "group:Default/staff")("three", "fay")

	groups := slices.Sorted(slices.Values(must(lab.Gate.Authenticate(t.Context(), token))(t).User.Groups))
	if got := strings.Join(groups, " "); got != "keystone:Default:staff keystone:acme:staff tenant:acme" {
		t.Errorf("the groups are %s", got)
	}
	fay := withToken(t, token)
	fay.can("-n acme-data create secret generic fays")
	fay.can("-n acme-web get pods")
	fay.cannot(noGrant, "-n acme-web get secrets")
	fay.cannot(noGrant, "-n tenant-acme get pods")
}

func TestAccessRulesAreNamedAsTheCause(t *testing.T) {
	k := lab.Keystone
	credential := must(
		applicationcredentials.Create(t.Context(), k.Client(keystoneToken(t, "acme/alice", "project:acme/web")),
			k.ID("user:acme/alice"),
			applicationcredentials.CreateOpts{
				Name: uniqueName(), AccessRules: []applicationcredentials.AccessRule{
					{Service: "compute", Method: "GET", Path: "/v2.1/servers"},
				},
			}).Extract())(t)
	token := issue(t, tokens.AuthOptions{
		ApplicationCredentialID: credential.ID, ApplicationCredentialSecret: credential.Secret,
	})
	if got := must(lab.Gate.Authenticate(t.Context(), token))(t); got.Authenticated ||
		!strings.Contains(got.Error, "credential has access rules") {
		t.Errorf("got %+v", got)
	}
}
