//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/applicationcredentials"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/tokens"
	"github.com/gophercloud/gophercloud/v2/openstack/identity/v3/trusts"
	authorizationv1 "k8s.io/api/authorization/v1"
)

const noGrant = "you hold no grant"

func keystoneCall(t *testing.T, method, keys string) {
	t.Helper()
	ok(t, lab.Keystone.Call(t.Context(), method, lab.Keystone.Path(strings.Fields(keys)...), nil, nil))
}

func keystoneEdit(t *testing.T, key, field string, value any) {
	t.Helper()
	kind, _, _ := strings.Cut(key, ":")
	ok(
		t, lab.Keystone.Call(t.Context(), http.MethodPatch, lab.Keystone.Path(key),
			map[string]map[string]any{kind: {field: value}}, nil))
}

// keystoneUser creates a user with roles such as "project:acme/web role:member".
func keystoneUser(t *testing.T, user string, assignments ...string) {
	t.Helper()
	ok(t, lab.Keystone.Create(t.Context(), "user:"+user))
	for _, assignment := range assignments {
		keystoneCall(t, http.MethodPut, strings.Replace(assignment, " ", " user:"+user+" ", 1))
	}
}

func TestOneLoginWorksInAllOfAUsersProjects(t *testing.T) {
	bob := withToken(t, keystoneToken(t, "acme/bob", ""))
	bob.can("-n acme-data create secret generic bobs") // member through a group
	bob.cannot(noGrant, "-n acme-data create rolebinding more --clusterrole=admin --user=x")
	bob.can("-n acme-web get pods") // reader, inherited from the domain
	bob.cannot(noGrant, "-n acme-web get secrets")
	bob.cannot(noGrant, "-n tenant-acme get pods") // which is no role on the domain itself

	alice := withToken(t, keystoneToken(t, "acme/alice", "project:acme/web"))
	alice.can("create ns acme-by-domain-role")
	alice.can("-n acme-data get secrets")
	globexAlice := withToken(t, keystoneToken(t, "globex/alice", ""))
	globexAlice.can("-n tenant-globex get pods") // the domain's reader
	globexAlice.cannot(noGrant, "-n tenant-globex create configmap x")

	carol := withToken(t, keystoneToken(t, "globex/carol", "project:acme/web"))
	carol.can("-n acme-web get secrets")
	carol.cannot(noGrant, "-n acme-data get pods")
	carol.cannot(`is not in tenant "acme"`, "-n globex-web get pods")
	withToken(t, keystoneToken(t, "globex/carol", "")).cannot(`is not in tenant "globex"`, "-n acme-web get pods")
}

func TestDisabledProjectGivesNothing(t *testing.T) {
	ok(t, lab.Keystone.Create(t.Context(), "project:acme/old"))
	keystoneUser(t, "acme/olga", "project:acme/old role:member", "project:acme/web role:member")
	keystoneEdit(t, "project:acme/old", "enabled", false)
	admin := as(t, "admin")
	admin.apply(namespace("acme-old", "tenantgate.io/tenant: acme"))
	admin.can("annotate ns acme-old tenantgate.io/keystone-project=" + lab.Keystone.ID("project:acme/old"))
	olga := withToken(t, keystoneToken(t, "acme/olga", ""))
	olga.can("-n acme-web get pods")
	olga.cannot(noGrant, "-n acme-old get pods")
}

func readOnlyToken(t *testing.T, user, project string) string {
	t.Helper()
	credential := readerCredential(t, user, project)
	options := &tokens.AuthOptions{
		ApplicationCredentialID: credential.ID, ApplicationCredentialSecret: credential.Secret,
	}
	return must(tokens.Create(t.Context(), lab.Keystone.Client(""), options).ExtractTokenID())(t)
}

func readerCredential(t *testing.T, user, project string) *applicationcredentials.ApplicationCredential {
	t.Helper()
	client := lab.Keystone.Client(keystoneToken(t, user, project))
	options := applicationcredentials.CreateOpts{
		Name: uniqueName(), Roles: []applicationcredentials.Role{{Name: "reader"}},
	}
	return must(applicationcredentials.Create(t.Context(), client, lab.Keystone.ID("user:"+user), options).Extract())(t)
}

func TestDelegatedTokensKeepToTheirRoles(t *testing.T) {
	k := lab.Keystone
	as(t, "acme-alice").can("-n acme-web create rolebinding alice --clusterrole=admin --user=keystone:acme:alice")
	trust := must(
		trusts.Create(t.Context(), k.Client(keystoneToken(t, "acme/alice", "project:acme/web")), trusts.CreateOpts{
			TrustorUserID: k.ID("user:acme/alice"), TrusteeUserID: k.ID("user:globex/carol"), Impersonation: true,
			ProjectID: k.ID("project:acme/web"), Roles: []trusts.Role{{Name: "member"}},
		}).Extract())(t)
	logIn := func(options tokens.AuthOptions) actor {
		return withToken(t, must(tokens.Create(t.Context(), k.Client(""), &options).ExtractTokenID())(t))
	}
	const why = "holds only its own Keystone roles"

	reader := withToken(t, readOnlyToken(t, "acme/alice", "project:acme/web"))
	reader.can("-n acme-web get pods")
	reader.cannot(why, "-n acme-web create configmap x")
	reader.cannot(why, "-n acme-data get pods")
	reader.cannot("needs an owner", "create ns acme-delegated")

	trustee := logIn(tokens.AuthOptions{
		TokenID: keystoneToken(t, "globex/carol", ""), Scope: tokens.Scope{TrustID: trust.ID},
	})
	trustee.can("-n acme-web get secrets")
	trustee.cannot(why, "-n acme-data get pods")
}

// Both are used without pause, which keeps every cache as full as it can be.
func TestRevocationTakesNoLongerThanDocumented(t *testing.T) {
	const documented = 70 * time.Second
	keystoneUser(t, "acme/rita", "project:acme/web role:member", "project:acme/data role:member")
	keystoneUser(t, "acme/tom", "project:acme/web role:member")
	toms := keystoneToken(t, "acme/tom", "project:acme/web")
	rita, tom := withToken(t, keystoneToken(t, "acme/rita", "project:acme/data")), withToken(t, toms)
	const request = "get --raw /api/v1/namespaces/acme-web/secrets"
	rita.can(request)
	tom.can(request)

	keystoneCall(t, http.MethodDelete, "project:acme/web user:acme/rita role:member")
	ok(t, lab.Keystone.Revoke(t.Context(), toms))
	revoked := time.Now()
	var last [2]time.Duration
	for time.Since(revoked) < documented+time.Second {
		for i, user := range []actor{rita, tom} {
			asked := time.Since(revoked)
			if _, err := user.try(request); err == nil {
				last[i] = asked
			}
		}
		time.Sleep(500 * time.Millisecond)
	}
	t.Logf("the removed role last worked after %.0f s, the revoked token after %.0f s", last[0].Seconds(),
		last[1].Seconds())
	if max(last[0], last[1]) > documented {
		t.Errorf("want at most %v", documented)
	}
	rita.cannot("Forbidden", request)
	tom.cannot("Unauthorized", request)
}

func TestManyReviewsCostFewKeystoneCalls(t *testing.T) {
	const users, reviews = 20, 10_000
	var signedIn []string
	for i := range users {
		name := fmt.Sprint("acme/user", i)
		keystoneUser(t, name, "project:acme/web role:member", "project:acme/data role:reader")
		signedIn = append(signedIn, keystoneToken(t, name, []string{"", "project:acme/web", "project:acme/data"}[i%3]))
	}
	count := func() int { // less the leader's readiness checks
		return must(lab.Keystone.Requests(t.Context(), "GET /v3/"))(t) -
			must(lab.Keystone.Requests(t.Context(), "GET /v3/role_inferences"))(t)
	}
	before := count()
	// This Keystone serves one request at a time, so only a few users arrive at once.
	turns := make(chan struct{}, 6)
	var clients sync.WaitGroup
	for client := range 2 * users {
		turns <- struct{}{}
		clients.Go(func() {
			defer func() { <-turns }()
			for i := range reviews / (2 * users) / 2 {
				status, err := lab.Gate.Authenticate(t.Context(), signedIn[client/2])
				namespace := []string{"acme-web", "acme-data", "tenant-acme", "globex-web"}[i%4]
				got, authorizeErr := lab.Gate.Authorize(t.Context(), status.User, authorizationv1.ResourceAttributes{
					Verb: "create", Resource: "pods", Namespace: namespace,
				})
				if err != nil || authorizeErr != nil || got.Allowed != (namespace == "acme-web") ||
					got.EvaluationError != "" {
					t.Errorf("%s in %s: got %+v, %v, %v", status.User.Username, namespace, got, err, authorizeErr)
					return
				}
			}
		})
	}
	clients.Wait()
	calls := count() - before
	t.Logf("%d reviews by %d users caused %d calls", reviews, users, calls)
	if calls > 4*users {
		t.Errorf("want at most %d", 4*users)
	}
}
