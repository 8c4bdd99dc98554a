//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

func TestTenantLifecycle(t *testing.T) {
	admin, owner := as(t, "admin"), withCertificate(t, "hank", "tenant:hooli")
	admin.apply(ours("Tenant", "hooli", "{owners: [{kind: User, name: hank}]}"))
	admin.soonSees("InEffect", "get tenant hooli", readyReason)
	owner.can("create ns hooli-web")

	admin.can("patch tenant hooli --type=merge -p", `{"spec":{"podSecurity":"restricted"}}`)
	admin.soonSees(`enforce":"restricted"`, "get ns hooli-web", labels)
	admin.can("label ns hooli-web pod-security.kubernetes.io/enforce-")
	admin.soonSees(`enforce":"restricted"`, "get ns hooli-web", labels)

	admin.can("label ns hooli-web pod-security.kubernetes.io/enforce-version=v1.0")
	admin.soonSees("[]", "get ns hooli-web",
		`-o=jsonpath=[{.metadata.labels.pod-security\.kubernetes\.io/enforce-version}]`)

	uid := admin.can("get ns tenant-hooli -o=jsonpath={.metadata.uid}")
	admin.can("delete ns tenant-hooli --wait=false")
	soon(t, func() error {
		if now, err := admin.try("get ns tenant-hooli -o=jsonpath={.metadata.uid}"); err != nil || now == uid {
			return fmt.Errorf("the home is not back: %q", now)
		}
		return nil
	})

	admin.can("patch tenant hooli --type=merge -p", `{"spec":{"suspended":true,"podSecurity":"baseline"}}`)
	admin.soonSees("Suspended", "get tenant hooli", readyReason)
	owner.cannot(`tenant "hooli" is suspended`, "-n hooli-web get secrets")
	admin.can("label ns hooli-web --overwrite pod-security.kubernetes.io/enforce=baseline")
	admin.soonCannot(`tenant "hooli" is suspended`, "-n hooli-web run web --image=example.com/web")

	admin.can("delete tenant hooli --wait=false")
	admin.soonSees("Deleting", "get tenant hooli", readyReason)
	admin.sees("Active Active", "get ns hooli-web tenant-hooli -o=jsonpath={.items[*].status.phase}")
	admin.can("delete ns hooli-web")
	admin.soonCannot("NotFound", "get tenant hooli")
	admin.cannot("NotFound", "get ns tenant-hooli")
}

func TestBrokenObjectsAreRefusedOrGetACondition(t *testing.T) {
	admin := as(t, "admin")
	rival := ours("Tenant", "rival", "{identities: [{provider: corp, value: globex-ltd}]}")
	broken := ours("Tenant", "broken", "{owners: [{kind: ServiceAccount, name: ci}]}")
	reader := ours("IdentityProvider", "reader", "{tokenFile: {file: tokens.csv}}")
	admin.sending(rival).cannot(`tenant "globex" already lists this identity`, "create -f -")
	admin.sending(broken).cannot("spec.owners[0].namespace", "create -f -")
	admin.sending(reader).cannot("cannot read files", "create -f -")
	admin.sending(ours("Tenant", "typo", "{suspend: true}")).cannot(`unknown field "spec.suspend"`, "create -f -")
	admin.sending(ours("Tenant", "kube-x", "{}")).cannot("reserved", "create -f -")
	admin.sending(ours("IdentityProvider", "second", "{keystone: {url: 'https://127.0.0.1:1'}}")).
		cannot("one upstream only", "create -f -")

	admin.can("delete validatingwebhookconfiguration tenantgate")
	admin.sending(rival + broken + reader).soonCan("apply -f -")
	admin.apply(lab.Manifests)
	admin.soonSees("IdentityClaimedTwice", "get tenant rival", readyReason)
	admin.soonSees("IdentityClaimedTwice", "get tenant globex", readyReason)
	admin.soonSees("Invalid", "get tenant broken", readyReason)
	admin.soonSees("Invalid", "get identityprovider reader", readyReason)
	withToken(t, must(lab.Issuer.Token(t.Context(), "greg", "globex-ltd"))(t)).cannot("Unauthorized",
		"get tenant globex")
	withCertificate(t, "bea", "tenant:broken").cannot("is misconfigured", "get tenant broken")
	as(t, "acme-alice").can("-n acme-web get secrets")

	admin.can("delete tenant/rival tenant/broken identityprovider/reader")
	admin.soonSees("InEffect", "get tenant globex", readyReason)
	as(t, "globex-gina").soonCan("get tenant globex")
}

func TestProviderFollowsItsSecret(t *testing.T) {
	admin := as(t, "admin")
	admin.apply(ours("IdentityProvider", "local", "{tokenFile: {secret: {name: tokens, key: tokens.csv}}}"))
	admin.soonSees("Secret tokens, key tokens.csv: not found", "get identityprovider local -o yaml")
	admin.can("-n tenantgate-system create secret generic tokens --from-literal=tokens.csv=lena-token,lena,1,,acme")
	admin.soonSees("InEffect", "get identityprovider local", readyReason)
	withToken(t, "lena-token").sees("tenant:acme", "auth whoami")
	admin.can("delete identityprovider local")
}

func TestAnotherReplicaTakesOver(t *testing.T) {
	admin := as(t, "admin")
	leader := admin.can("-n tenantgate-system get lease tenantgate -o=jsonpath={.spec.holderIdentity}")
	// The second replica also has a default tenant and a tenant from a file.
	token := admin.can("-n tenantgate-system create token tenantgate")
	second := startReplica(t, "--kubeconfig="+withToken(t, token).Kubeconfig, "--default-tenant=guests",
		policyDir(t, "t.yaml", ours("Tenant", "filed", "{}")))
	admin.sees(leader, "-n tenantgate-system get lease tenantgate -o=jsonpath={.spec.holderIdentity}")
	admin.cannot("NotFound", "get ns tenant-filed")

	if code := lab.Gate.Terminate(); code != 0 {
		t.Errorf("exit code on SIGTERM = %d, want 0", code)
	}
	admin.soonSees("InEffect", "get tenant guests", readyReason)
	admin.soonCan("get ns tenant-filed tenant-guests")
	second.Terminate()
	ok(t, lab.Gate.Up(t.Context()))
	admin.can("delete tenant/guests ns/tenant-filed")
}
