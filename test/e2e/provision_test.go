//go:build e2e

package e2e

import (
	"net/http"
	"testing"
)

func TestNewDomainBecomesATenant(t *testing.T) {
	const provisioned = `-o=jsonpath=[{.status.conditions[?(@.type=="Provisioned")].reason}]`
	admin := as(t, "admin")
	admin.can("patch identityprovider keystone --type=merge -p",
		`{"spec":{"keystone":{"provision":{"intervalSeconds":1,`+
			`"domains":{"exclude":[{"id":"default"},{"name":"acme"},{"name":"globex"}]}}}}}`)
	t.Cleanup(func() {
		admin.can("patch identityprovider keystone --type=merge -p", `{"spec":{"keystone":{"provision":null}}}`)
		admin.soonSees("[]", "get identityprovider keystone", provisioned)
	})
	admin.soonSees("UpToDate", "get identityprovider keystone", provisioned)

	// From here on, the administrator only looks.
	ok(
		t, lab.Keystone.Create(t.Context(), "domain:initech", "project:initech/web", "project:initech/Big Data",
			"domain:system"))
	keystoneUser(t, "initech/peter", "project:initech/web role:member")
	keystoneUser(t, "initech/bill", "domain:initech role:admin")
	peter := withToken(t, keystoneToken(t, "initech/peter", ""))
	bill := withToken(t, keystoneToken(t, "initech/bill", ""))
	peter.sending(deployment(t)).soonCan("-n initech-web create -f -")
	peter.soonSees("pod/web-", "-n initech-web get pods -o name")
	bill.soonSees("namespace/initech-bigdata", "get ns -o name -l tenantgate.io/tenant=initech")
	bill.can("create ns initech-own")
	admin.soonSees("tenant.tenantgate.io/system", "get tenants -o name")
	admin.cannot("NotFound", "get tenant system")

	keystoneEdit(t, "domain:initech", "name", "initrode")
	keystoneEdit(t, "project:initech/web", "name", "www")
	keystoneEdit(t, "domain:initech", "enabled", false)
	admin.soonSees("Suspended", "get tenant initech", readyReason)
	keystoneEdit(t, "domain:initech", "enabled", true)
	admin.soonSees("InEffect", "get tenant initech", readyReason)
	keystoneEdit(t, "domain:initech", "enabled", false)
	keystoneCall(t, http.MethodDelete, "domain:initech")
	admin.soonSees("Suspended", "get tenant initech", readyReason)
	admin.cannot("NotFound", "get tenant initrode")
	admin.cannot("NotFound", "get ns initech-www")
	admin.sees("Active", "get ns initech-web")
}
