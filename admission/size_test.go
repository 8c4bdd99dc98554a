package admission_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// roleOf returns a Role of a little under that many KiB.
func roleOf(name string, kibibytes int) string {
	return fmt.Sprintf(
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: %s, uid: %[1]s, namespace: labs-x},
		rules: [{verbs: [get], apiGroups: [""], resources: [pods], resourceNames: [%s]}]}`, name,
		strings.Repeat("x", kibibytes<<10-250))
}

func TestOnlyGrowthPastALimitOnPolicyIsRefused(t *testing.T) {
	const create, update = "CREATE roles.rbac.authorization.k8s.io " +
		"in labs-x", "UPDATE roles.rbac.authorization.k8s.io in labs-x"
	const limit = "bytes/roles.rbac.authorization.k8s.io"
	old := roleOf("old", 10)
	for quota, scenarios := range map[string][]scenario{
		"pods: 1": {
			{lee, create, "", roleOf("a", 2048), ""},
			{lee, create, "", roleOf("b", 2048), "limit " + limit + "=4Mi"},
		},
		"count/namespaces: 100": {
			{lee, create, "", roleOf("a", 2048), ""},
			{lee, create, "", roleOf("b", 2048), ""},
		},
		limit + ": 8Ki": {
			{lee, create, "", roleOf("a", 1), "used " + limit + "=10Ki"},
			{lee, update, old, roleOf("old", 11), "requested " + limit + "=1Ki"},
			{lee, update, old, strings.Replace(old, "get", "list", 1), ""},
			{lee, update, old, roleOf("old", 9), ""},
		},
	} {
		synctest.Test(t, func(t *testing.T) {
			w := labsWorld(t, "quota: {"+quota+"}", old)
			ledgers := ledger.InMemory(w.Store, slog.New(slog.DiscardHandler))
			go func() { _ = ledgers.Settle(t.Context()) }()
			defer time.Sleep(time.Second) // for the last batch
			checkWith(t, admission.New(w, admission.Options{Quota: ledgers}), scenarios)
		})
	}
}

func TestHugeQuantitiesAreNotParsed(t *testing.T) {
	w := labsWorld(t, "")
	for _, quantity := range []string{"1e100000000", "1E-999999999", strings.Repeat("9", 65)} {
		const want = "a quantity can have at most 64 characters"
		spec := fmt.Sprintf("{containers: [{name: c, resources: {requests: {cpu: %q}}}]}", quantity)
		check(t, w, []scenario{
			{lee, newPod, "", withSpec("x", spec), want},
			{lee, "CREATE jobs.batch in labs-x", "", withSpec("x", "{template: {spec: "+spec+"}}"), want},
			{
				ops, "CREATE persistentvolumeclaims in labs-x", "",
				withSpec("x", fmt.Sprintf("{resources: {requests: {storage: %q}}}", quantity)), want,
			},
		})
	}
}

func TestPodsNameFewResources(t *testing.T) {
	naming := func(list string, from, to int) string {
		var amounts []string
		for i := from; i < to; i++ {
			amounts = append(amounts, fmt.Sprintf("example.com/r%d: 1", i))
		}
		return fmt.Sprintf("{name: c%d, resources: {%s: {%s}}}", from, list, strings.Join(amounts, ", "))
	}
	pod := func(initContainer, container string) string {
		return withSpec("x", "{initContainers: ["+initContainer+"], containers: ["+container+"]}")
	}
	const want = "a pod can name at most 64 resources"
	synctest.Test(t, func(t *testing.T) {
		w := labsWorld(t, "quota: {pods: 10}")
		ledgers := ledger.InMemory(w.Store, slog.New(slog.DiscardHandler))
		go func() { _ = ledgers.Settle(t.Context()) }()
		defer time.Sleep(time.Second) // for the last batch
		checkWith(t, admission.New(w, admission.Options{Quota: ledgers}), []scenario{
			{lee, newPod, "", pod("", naming("limits", 0, 65)), want},
			{lee, newPod, "", pod(naming("limits", 0, 33), naming("requests", 33, 65)), want},
			{lee, newPod, "", pod(naming("limits", 0, 64), naming("limits", 1, 64)), ""},
		})
	})
}

func TestOwnerListsHaveASize(t *testing.T) {
	owners := func(count int) string {
		list := `{"kind":"User","name":"lee"}`
		for i := range count {
			list += fmt.Sprintf(`,{"kind":"User","name":"%0900d"}`, i)
		}
		return object("labs-x", "T: labs", "OWNERS: '["+list+"]'")
	}
	check(t, labsWorld(t, ""), []scenario{
		{lee, "UPDATE namespaces", owners(0), owners(8), ""},
		{lee, "UPDATE namespaces", owners(8), owners(9), "can take 8 KiB"},
		{lee, "UPDATE namespaces", owners(12), owners(11), ""},
	})
}

func TestInventoryHasASize(t *testing.T) {
	w := labsWorld(t, "")
	stored := &unstructured.Unstructured{
		Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "data": strings.Repeat("x", 16<<20)},
	}
	stored.SetNamespace("labs-x")
	stored.SetName("full")
	w.Put(&tenancy.InventoryObject{Unstructured: stored})
	const small, large = "{apiVersion: v1, kind: ConfigMap}", "{apiVersion: v1, kind: ConfigMap, data: {a: b}}"
	checkWith(t, admission.New(w, admission.Options{Inventory: []schema.GroupVersionKind{stored.GroupVersionKind()}}),
		[]scenario{
			{lee, "CREATE configmaps in labs-x", "", small, "can have 16 MiB"},
			{lee, "UPDATE configmaps in labs-x", large, small, ""},
			{lee, "CREATE secrets in labs-x", "", "{apiVersion: v1, kind: Secret}", ""},
			{alice, "CREATE configmaps in acme-web", "", small, ""},
		})
}

func TestRefusedWritesCountAgainstTheRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		pinned := withSpec("x", "{nodeName: n1}")
		check(t, labsWorld(t, "writesPerSecond: 1"), []scenario{
			{lee, newPod, "", pinned, "nodeName"},
			{lee, newPod, "", pinned, "may make 1 writes a second"},
		})
	})
}

// spentWorld is a world whose tenants have all spent their time for Rego.
type spentWorld struct{ *testworld.World }

func (spentWorld) RunJob(context.Context, string, *rego.Job) ([]rego.Outcome, error) {
	return nil, &budget.Refusal{Reason: "the share is spent", Wait: time.Second}
}

func TestSpentRegoShareAsksForARetry(t *testing.T) {
	policy := testworld.Rego("tenant-acme", "p", "", `deny contains "no" if input.review.name == "x"`)
	gate := admission.New(spentWorld{testworld.New(t, tenancy.Options{}, policy)}, admission.Options{})
	for _, s := range []scenario{
		{who: alice, request: "CREATE configmaps in acme-web", new: object("c", "")},
		{who: controller, request: "CREATE configmaps in acme-web", new: object("c", "")},
		{who: alice, request: "CREATE regopolicies.tenantgate.io in tenant-acme", new: policy},
	} {
		response, _ := gate.Validate(t.Context(), s.review(t))
		if got := response.Result; got == nil || got.Code != http.StatusTooManyRequests ||
			got.Message != "the share is spent" || (got.Details.RetryAfterSeconds == 0) != (s.who == controller) {
			t.Errorf("%s: got %v", s.request, got)
		}
	}
}
