//go:build e2e

package e2e

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

func reasonOf(condition string) string {
	return fmt.Sprintf(`-o=jsonpath=<{.status.conditions[?(@.type==%q)].reason}>`, condition)
}

func soonReports(t *testing.T, replica *stack.Gate, want string) {
	t.Helper()
	soon(t, func() error {
		page, err := replica.Readiness(t.Context())
		if err == nil && !strings.Contains(page, want) {
			return fmt.Errorf("want %q in:\n%s", want, page)
		}
		return err
	})
}

func TestKindThatCannotBeListedClosesOnlyItsReaders(t *testing.T) {
	owner, _ := newTenant(t, "partly", "", 1)
	admin := as(t, "admin")
	// A stored Dial cannot be listed in v2 while its conversion webhook is down.
	admin.apply(
		fmt.Sprintf(
			`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
			metadata: {name: dials.broken.example.com},
 spec: {group: broken.example.com, scope: Namespaced, names: {kind: Dial, plural: dials},
  conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://%s"}}},
  versions: [{name: v1, served: true, storage: true, schema: &s {openAPIV3Schema: {type: object}}},
   {name: v2, served: true, storage: false, schema: *s}]}}`, stack.FreeAddress()))
	admin.sending("{apiVersion: broken.example.com/v1, kind: Dial, metadata: {name: d, namespace: default}}").
		soonCan("create -f -")
	lab.Gate.Terminate()
	usual := lab.Gate.Args
	t.Cleanup(func() {
		admin.can("-n tenantgate-system delete regopolicy reader --ignore-not-found")
		admin.can("patch crd dials.broken.example.com --type=merge -p",
			`{"spec":{"conversion":{"strategy":"None","webhook":null}}}`)
		admin.can("delete crd dials.broken.example.com")
		lab.Gate.Terminate()
		lab.Gate.Args = usual
		ok(t, lab.Gate.Start())
		soon(t, stackWorks)
	})
	lab.Gate.Args = append(slices.Clone(usual), "--inventory-kind=broken.example.com/v2/Dial")
	ok(t, lab.Gate.Up(t.Context()))
	soonReports(t, lab.Gate, "inventory broken.example.com/v2/Dial: it cannot be listed")
	admin.apply(ours("RegoPolicy", "reader, namespace: tenantgate-system",
		`{match: {name: checked}, modules: ["package p\ndeny if data.inventory.namespace[_][_].Dial.x"]}`))
	owner.soonCannot("reader", "-n partly-0 create configmap checked --dry-run=server")
	owner.can("-n partly-0 create configmap other")
	admin.soonSees("<InventoryUnreadable>", "-n tenantgate-system get regopolicy reader", reasonOf("Ready"))
	admin.soonCannot("v2/Dial: it cannot be listed", "tenantgate doctor")
}

func TestDeletedCRDClosesNothingElse(t *testing.T) {
	admin := as(t, "admin")
	replica := startReplica(t, "--kubeconfig=tenantgate.kubeconfig", "--max-staleness=5s")
	t.Cleanup(func() {
		admin.apply(lab.Manifests)
		admin.can("wait --for=condition=Established crd/roletemplates.tenantgate.io")
		soon(t, func() error {
			page, err := lab.Gate.Readiness(context.Background())
			if strings.Contains(page, "roletemplates") {
				return errors.New(page)
			}
			return err
		})
	})
	admin.can("delete crd roletemplates.tenantgate.io")
	soonReports(t, replica, "roletemplates")
	as(t, "acme-alice").can("-n acme-web create configmap x --dry-run=server")
	if out, _ := admin.try("tenantgate doctor"); !strings.Contains(out,
		"the CRD roletemplates.tenantgate.io is missing") {
		t.Errorf("doctor says:\n%s", out)
	}
	ok(t, replica.Ready(t.Context()))
}

func TestLedgersHeal(t *testing.T) {
	admin, owners := as(t, "admin"), map[string]actor{}
	for tenant, content := range map[string]string{
		"garbled": "{oops", "ahead": `{"used":{"pods":"2"},"seen":{"pods":99999999}}`,
	} {
		owners[tenant], _ = newTenant(t, tenant, "quota: {pods: 2}", 1)
		owners[tenant].can("-n " + tenant + "-0 run first --image=web")
		admin.soonSees("pods 1/2", "get tenant "+tenant)
		admin.can("-n tenantgate-system patch configmap quota-"+tenant+" -p",
			fmt.Sprintf(`{"data":{"ledger.v1.json":%q}}`, content))
	}
	owners["garbled"].soonSees("<LedgerGarbled>", "get tenant garbled", reasonOf("Counted"))
	for tenant, owner := range owners {
		owner.soonCan("-n " + tenant + "-0 run second --image=web")
		owner.cannot("exceeded quota", "-n "+tenant+"-0 run third --image=web")
		owner.soonSees("<>", "get tenant "+tenant, reasonOf("Counted"))
	}
}
