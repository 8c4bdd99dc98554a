//go:build e2e

package e2e

import (
	"errors"
	"strings"
	"testing"
)

func TestTenantCannotChangeTheLabel(t *testing.T) {
	const fixed = "cannot be changed or removed"
	alice := as(t, "acme-alice")
	alice.can("create ns acme-label")
	moved := strings.Replace(alice.can("get ns acme-label -o json"), `tenant": "acme"`, `tenant": "globex"`, 1)

	alice.sending(moved).cannot(fixed, "replace -f -")
	alice.cannot(fixed, "label ns acme-label --overwrite tenantgate.io/tenant=globex")
	alice.cannot(fixed, "patch ns acme-label --type=json -p",
		`[{"op":"replace","path":"/metadata/labels/tenantgate.io~1tenant","value":""}]`)
	alice.sending(namespace("acme-label", "tenantgate.io/tenant: globex")).cannot(fixed,
		"apply --server-side --force-conflicts -f -")
	for _, subresource := range []string{"status", "finalize"} {
		alice.sending(moved).cannot("cannot write a namespace's subresources",
			"replace -f - --raw /api/v1/namespaces/acme-label/"+subresource)
	}
	// Leaving it out is not refused, and does not remove it.
	alice.can("label ns acme-label tenantgate.io/tenant-")
	alice.sending(namespace("acme-label", "team: web")).can("replace -f -")
	alice.sees(`"team":"web","tenantgate.io/tenant":"acme"`, "get ns acme-label", labels)

	alice.cannot(`"baseline" or stricter`,
		"label ns acme-label --overwrite pod-security.kubernetes.io/enforce=privileged")
	alice.cannot("only the cluster's operator", "annotate ns acme-label tenantgate.io/keystone-project=x")
	alice.cannot("the tenant's home", "delete ns tenant-acme")
}

func TestOwnerChangesOnlyOwners(t *testing.T) {
	gina := as(t, "globex-gina")
	for _, patch := range []string{
		`{"spec":{"podSecurity":"privileged"}}`,
		`{"spec":{"allow":{"endpoints":true}}}`,
		`{"spec":{"identities":[{"provider":"corp","value":"initech"}]}}`,
		`{"metadata":{"labels":{"tier":"gold"}}}`,
		`{"metadata":{"finalizers":null}}`,
	} {
		gina.cannot("can change only spec.owners", "patch tenant globex --type=merge -p", patch)
	}
	gina.cannot("only the cluster's operator", "delete tenant globex")
	gina.cannot("only your own Tenant", "patch tenant globex --subresource=status --type=merge -p {}")
	as(t, "globex-alice").cannot("only an owner", "label tenant globex a=b")
	gina.can("patch tenant globex --type=json -p",
		`[{"op":"add","path":"/spec/owners/-","value":{"kind":"Group","name":"corp:globex:sre"}}]`)
}

func TestOperatorMustConfirmAMove(t *testing.T) {
	admin := as(t, "admin")
	admin.can("create clusterrolebinding operator --clusterrole=cluster-admin --user=operator")
	operator := withCertificate(t, "operator", "tenant:system")
	operator.soonCan("create ns legacy")
	operator.soonCan("label ns legacy tenantgate.io/tenant=acme")
	operator.soonSees(`enforce":"baseline"`, "get ns legacy", labels)
	as(t, "acme-alice").soonCan("-n legacy get secrets")

	operator.cannot("tenantgate.io/confirm=globex", "label ns legacy --overwrite tenantgate.io/tenant=globex")
	moved := strings.Replace(operator.can("get ns legacy -o json"), `tenant": "acme"`, `tenant": "globex"`, 1)
	for _, subresource := range []string{"status", "finalize"} {
		operator.sending(moved).cannot("tenantgate.io/confirm=globex",
			"replace -f - --raw /api/v1/namespaces/legacy/"+subresource)
	}
	operator.can("annotate ns legacy tenantgate.io/confirm=globex")
	operator.can("label ns legacy --overwrite tenantgate.io/tenant=globex")
	as(t, "globex-gina").soonCan("-n legacy get secrets")

	operator.cannot("tenantgate.io/confirm=system", "create ns acme-unlabelled")
	operator.cannot("never a tenant's", "label ns kube-public tenantgate.io/tenant=acme")
	admin.sending(ours("Tenant", "legacy", "{}")).cannot("tenantgate.io/confirm=legacy", "create -f -")
}

func TestWeakenedAdmissionStopsNamespaceWrites(t *testing.T) {
	const patch = "patch validatingwebhookconfiguration tenantgate --type=json -p "
	for name, damage := range map[string]string{
		"deleted":      "delete validatingwebhookconfiguration tenantgate",
		"failing open": patch + `[{"op":"replace","path":"/webhooks/0/failurePolicy","value":"Ignore"}]`,
		"fewer rules":  patch + `[{"op":"replace","path":"/webhooks/0/rules/0/operations","value":["CREATE"]}]`,
		"a selector": patch +
			`[{"op":"replace","path":"/webhooks/0/namespaceSelector","value":{"matchLabels":{"a":"b"}}}]`,
		"more exemption": patch +
			`[{"op":"add","path":"/webhooks/0/matchConditions/-","value":{"name":"never","expression":"false"}}]`,
	} {
		t.Run(name, func(t *testing.T) {
			const why = "admission webhook is missing or altered"
			// A new user each time, for whom the API server has cached no allow.
			admin, owner := as(t, "admin"), withCertificate(t, uniqueName(), "tenant:globex", "corp:globex:owners")
			admin.can("patch tenant globex --type=json -p",
				`[{"op":"add","path":"/spec/owners/-","value":{"kind":"Group","name":"corp:globex:owners"}}]`)
			before := strings.Count(lab.Gate.Log(), "admission is not active")
			admin.can(damage)
			t.Cleanup(func() {
				admin.can("delete validatingwebhookconfiguration tenantgate --ignore-not-found")
				admin.apply(lab.Manifests)
				owner.soonCan("label ns globex-web --overwrite fixed=yes")
				owner.soonCannot("cannot be changed",
					"label ns globex-web --overwrite --dry-run=server tenantgate.io/tenant=acme")
			})
			soon(t, func() error {
				if strings.Count(lab.Gate.Log(), "admission is not active") == before {
					return errors.New("tenantgate has not noticed")
				}
				return nil
			})
			owner.cannot(why, "label ns globex-web --overwrite tenantgate.io/tenant=acme")
			owner.cannot(why, "create ns globex-new")
			owner.cannot(why, "delete ns globex-web")
			owner.cannot(why, "patch tenant globex --type=merge -p", `{"spec":{"podSecurity":"privileged"}}`)
			owner.can("-n globex-web get secrets")
		})
	}
}
