//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

func TestPeopleWorkInTheirTenant(t *testing.T) {
	for person, name := range map[string]string{
		"acme-alice": "keystone:acme:alice", "acme-dana": "corp:acme:dana", "acme-carl": "carl",
	} {
		t.Run(person, func(t *testing.T) {
			user := as(t, person)
			user.sees(name, "auth whoami")
			user.sees("tenant:acme", "auth whoami")
			user.can("-n acme-web create configmap " + person)
			user.sees(person, "-n acme-web get configmaps")
			user.sees("acme-data", "get ns -l tenantgate.io/tenant=acme")
			user.sees("InEffect", "get tenant acme")
			user.can("get storageclasses")
			user.cannot(`namespace "globex-web" is not in tenant "acme"`, "-n globex-web get configmaps")
			user.cannot("kubectl get ns -l tenantgate.io/tenant=acme", "get ns")
			user.cannot("kubectl get ns -l tenantgate.io/tenant=acme", "get ns -l tenantgate.io/tenant=globex")
			user.cannot("only your own Tenant", "get tenant globex")
		})
	}
	as(t, "acme-dana").cannot("you hold no grant", "-n acme-data get configmaps")
	withToken(t, must(lab.Issuer.Token(t.Context(), "ivan", "initech"))(t)).cannot("Unauthorized",
		"-n acme-web get configmaps")
}

func TestMistakenClusterAdminStaysInItsTenant(t *testing.T) {
	admin, alice := as(t, "admin"), as(t, "globex-alice")
	admin.can(
		"create clusterrolebinding mistake --clusterrole=cluster-admin --user=keystone:globex:alice --user=stranger")
	t.Cleanup(func() { admin.can("delete clusterrolebinding mistake") })
	// Only the binding gives her this, so RBAC has seen it.
	alice.soonCan("-n tenant-globex get secrets")

	alice.cannot(`namespace "acme-web" is not in tenant "globex"`, "-n acme-web get secrets")
	alice.cannot(`namespace "acme-none" is not in tenant "globex"`, "-n acme-none get secrets")
	alice.cannot(`namespace "kube-system" is not in tenant "globex"`, "-n kube-system get secrets")
	alice.cannot("across all namespaces", "get secrets -A")
	alice.cannot("take part in every tenant", "delete validatingwebhookconfiguration tenantgate")
	alice.cannot("no access to nodes", "get nodes")
	alice.cannot("belongs to the cluster", "get --raw /metrics")
	alice.cannot("impersonate only", "--as=admin --as-group=system:masters get --raw /api/v1/secrets")
	withCertificate(t, "stranger").cannot("you belong to no tenant", "-n default get secrets")
}

func TestServiceAccountStaysInItsTenant(t *testing.T) {
	admin, alice := as(t, "admin"), as(t, "acme-alice")
	alice.can("-n acme-web create serviceaccount ci")
	alice.can("-n tenant-acme create rolebinding ci --clusterrole=view --serviceaccount=acme-web:ci")
	as(t, "globex-gina").can("-n globex-web create rolebinding ci --clusterrole=view --serviceaccount=acme-web:ci")
	ci := withToken(t, alice.can("-n acme-web create token ci"))

	ci.soonCan("-n acme-data get configmaps") // by the home's binding, which RBAC knows nothing of
	admin.can("create clusterrolebinding ci --clusterrole=cluster-admin --serviceaccount=acme-web:ci")
	t.Cleanup(func() { admin.can("delete clusterrolebinding ci") })
	ci.soonCan("-n acme-data get secrets")
	ci.cannot(`is not in tenant "acme"`, "-n globex-web get configmaps")
	ci.cannot(`is not in tenant "acme"`, "-n kube-system get secrets")
	ci.cannot("across all namespaces", "get pods -A")
	alice.cannot(`is not in tenant "acme"`, "--as=system:serviceaccount:acme-web:ci -n globex-web get configmaps")
	alice.cannot("impersonate only", "--as=system:serviceaccount:kube-system:default get --raw /api/v1/secrets")
}

func TestCertificateNamesItsTenant(t *testing.T) {
	withCertificate(t, "carl", "tenant:ACME").can("-n acme-web get configmaps")
	withCertificate(t, "carl", "tenant:globex").cannot(`is not in tenant "globex"`, "-n acme-web get configmaps")
	withCertificate(t, "carl", "tenant:acme", "tenant:globex").cannot("more than one tenant",
		"-n acme-web get configmaps")
	withCertificate(t, "globex:demo").can("get tenant globex")
}

func TestKindsThatTenantsCannotHave(t *testing.T) {
	alice, admin := as(t, "acme-alice"), as(t, "admin")
	daemonSet := strings.Replace(deployment(t), "Deployment", "DaemonSet", 1)
	alice.sending(daemonSet).cannot("cannot create DaemonSets", "-n acme-web create -f -")
	alice.sending(daemonSet).cannot("cannot create DaemonSets", "-n acme-web apply --server-side -f -")
	admin.sending(daemonSet).cannot("cannot hold DaemonSets", "-n acme-web create -f -")
	alice.sending(deployment(t)).cannot("holds policy and no workloads", "-n tenant-acme create -f -")
	alice.soonCannot("violates PodSecurity", "-n acme-web run root --image=example.com/web",
		`--overrides={"spec":{"hostNetwork":true}}`)
}
