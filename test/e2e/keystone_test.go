//go:build e2e

package e2e

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

func validations(t *testing.T) int {
	t.Helper()
	return must(lab.Keystone.Requests(t.Context(), "GET /v3/auth/tokens"))(t)
}

func keystoneTenant(name, value string) string {
	return ours("Tenant", name, fmt.Sprintf("{identities: [{provider: keystone, value: %q}]}", value))
}

func TestKeystoneScopes(t *testing.T) {
	tenants := keystoneTenant("acme", lab.Keystone.ID("domain:acme")) +
		keystoneTenant("globex", lab.Keystone.ID("domain:globex")) + keystoneTenant("system", "scope:system")
	for mode, credential := range map[string]string{
		"with a credential": ", credential: {file: clouds.yaml}", "validating itself": "",
	} {
		t.Run(mode, func(t *testing.T) {
			files := []string{
				"policy.yaml", tenants +
					ours("IdentityProvider", "keystone",
						fmt.Sprintf("{keystone: {url: %q%s}}", strings.TrimSuffix(lab.Keystone.URL, "/v3"),
							credential)),
			}
			if credential != "" {
				files = append(files, "clouds.yaml", lab.Keystone.CloudsYAML("webhook", "Default", "system_scope: all"))
			}
			gate := startReplica(t, policyDir(t, files...))
			revoked := keystoneToken(t, "acme/alice", "")
			ok(t, lab.Keystone.Revoke(t.Context(), revoked))

			for _, c := range []struct {
				token, wantUser string
				wantGroups      []string
				wantError       string
			}{
				{
					token: keystoneToken(t, "acme/bob", "project:acme/data"), wantUser: "keystone:acme:bob",
					wantGroups: []string{"keystone:acme:devs", "tenant:acme"},
				},
				{
					token: keystoneToken(t, "acme/alice", "domain:acme"), wantUser: "keystone:acme:alice",
					wantGroups: []string{"tenant:acme"},
				},
				{
					token: keystoneToken(t, "globex/carol", "project:acme/web"), wantUser: "keystone:globex:carol",
					wantGroups: []string{"tenant:acme"},
				},
				{
					token: keystoneToken(t, "globex/carol", ""), wantUser: "keystone:globex:carol",
					wantGroups: []string{"tenant:globex"},
				},
				{
					token: keystoneToken(t, "Default/operator", "system"), wantUser: "keystone:Default:operator",
					wantGroups: []string{"tenant:system"},
				},
				{token: keystoneToken(t, "Default/operator", ""), wantError: `value: "default"`},
				{token: revoked, wantError: "does not accept the token"},
				{token: "gAAAAAjunk", wantError: "does not accept the token"},
			} {
				got := must(gate.Authenticate(t.Context(), c.token))(t)
				if got.Authenticated != (c.wantUser != "") || got.User.Username != c.wantUser ||
					!slices.Equal(got.User.Groups, c.wantGroups) || !strings.Contains(got.Error, c.wantError) {
					t.Errorf("got %+v, want %q in %q with error %q", got, c.wantUser, c.wantGroups, c.wantError)
				}
				if strings.Contains(gate.Log(), c.token) {
					t.Error("a token is in the log")
				}
			}
		})
	}
}

func TestOneTokenIsValidatedOnce(t *testing.T) {
	token := keystoneToken(t, "acme/bob", "project:acme/web")
	before := validations(t)
	var reviews sync.WaitGroup
	for range 500 {
		reviews.Go(func() {
			if got, err := lab.Gate.Authenticate(t.Context(), token); err != nil ||
				got.User.Username != "keystone:acme:bob" {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
	reviews.Wait()
	if got := validations(t) - before; got != 1 {
		t.Errorf("500 reviews caused %d validations, want 1", got)
	}
}

func TestServiceAccountTokenNeverReachesKeystone(t *testing.T) {
	// The API server passes a token for another audience on to the webhook.
	token := strings.TrimSpace(as(t, "admin").can("-n default create token default --audience=vault"))
	before := validations(t)
	withToken(t, token).cannot("Unauthorized", "get --raw /version")
	if got := must(lab.Gate.Authenticate(t.Context(), token))(t); got.Authenticated || got.Error != "" {
		t.Errorf("got %+v, want nobody and no error", got)
	}
	if got := validations(t) - before; got != 0 {
		t.Errorf("%d validations, want none", got)
	}
}
