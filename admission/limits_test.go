package admission_test

import (
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/ledger"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	lee    = "lee@labs"
	newPod = "CREATE pods in labs-x"
)

func labsWorld(t *testing.T, spec string, more ...string) *testworld.World {
	t.Helper()
	return testworld.New(t, tenancy.Options{},
		append(more, testworld.Ours("Tenant", "labs", "{owners: [{kind: User, name: lee}], "+spec+"}"),
			"{apiVersion: v1, kind: Namespace, metadata: {name: labs-x, labels: {tenantgate.io/tenant: labs, "+
				"team: a}}}")...)
}

func pod(name string, cores int) string {
	return fmt.Sprintf("{metadata: {name: %s, namespace: labs-x, uid: %[1]s}, spec: {containers: [{name: c, "+
		"resources: {requests: {cpu: %d}}}]}}", name, cores)
}

func infeasible(pod string) string {
	return strings.Replace(pod, "spec:", "status: {conditions: [{type: PodResizePending, status: 'True', "+
		"reason: Infeasible}], containerStatuses: [{name: c, resources: {requests: {cpu: 4}}}]}, spec:", 1)
}

func TestQuota(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := labsWorld(t, "quota: {requests.cpu: 10, services.nodeports: 0, count/namespaces: 1, count/vms.x.io: 1}",
			"{apiVersion: v1, kind: Pod, "+pod("old", 4)[1:],
			"{apiVersion: x.io/v1, kind: VM, metadata: {name: v, namespace: labs-x}}")
		ledgers := ledger.InMemory(w.Store, slog.New(slog.DiscardHandler))
		go func() { _ = ledgers.Settle(t.Context()) }()
		defer time.Sleep(time.Second) // for the last batch
		gate := admission.New(w, admission.Options{Quota: ledgers})
		const resize, service = "UPDATE pods/resize in labs-x", "UPDATE services in labs-x"

		dryRun := scenario{who: lee, request: newPod, new: pod("dry", 6)}.review(t)
		dryRun.DryRun = new(true)
		if response, err := gate.Validate(t.Context(), dryRun); !response.Allowed {
			t.Fatal(response, err)
		}
		checkWith(t, gate, []scenario{
			{lee, newPod, "", pod("a", 4), ""},
			{lee, newPod, "", pod("a", 4), ""},
			{ops, newPod, "", pod("b", 3), "requested requests.cpu=3, used requests.cpu=8, limit requests.cpu=10"},
			{
				lee, newPod, "", strings.Replace(pod("b", 3), "spec:", "status: {phase: Failed}, spec:", 1),
				"exceeded quota",
			},
			{lee, newPod, "", pod("old", 4), `pods "old" already exists`},
			{
				lee, newPod, "", withSpec("bare", "{containers: [{name: c}]}"),
				`container "c" must set resources.requests.cpu`,
			},
			{lee, resize, pod("old", 4), pod("old", 7), "requested requests.cpu=3"},
			{lee, resize, infeasible(pod("old", 4)), infeasible(pod("old", 7)), "requested requests.cpu=3"},
			{lee, resize, pod("old", 4), pod("old", 6), ""},
			{lee, resize, pod("old", 99), pod("old", 98), ""},
			{
				lee, service, withSpec("s", "{ports: [{}]}"), withSpec("s", "{type: NodePort, ports: [{}]}"),
				"services.nodeports=1",
			},
			{lee, "CREATE vms.x.io in labs-x", "", object("w", ""), "used count/vms.x.io=1"},
			{lee, "CREATE namespaces", "", object("labs-y", "T: labs, PSS: baseline"), "used count/namespaces=1"},
			{ops, "CREATE namespaces", "", object("tenant-labs", "T: labs"), ""},
			{
				lee, "UPDATE tenants.tenantgate.io", withSpec("labs", "{}"),
				withSpec("labs", "{quota: {pods: '1e-999999999'}}"), "exponent",
			},
			{
				lee, "CREATE tenants.tenantgate.io", "", withSpec("x", "{}, status: {used: {pods: '1e-999999999'}}"),
				"exponent",
			},
			{
				lee, "CREATE tenants.tenantgate.io", "", withSpec("x", "{}, status: {quota: {pods: '1e-999999999'}}"),
				"exponent",
			},
			{
				ops, "CREATE tenants.tenantgate.io", "", withSpec("x", "{quota: {request.cpu: 1}}"),
				"must be a name of ResourceQuota's",
			},
			{
				ops, "CREATE tenants.tenantgate.io", "", withSpec("x", "{quota: {count/deployments: 1}}"),
				"must be a name of ResourceQuota's",
			},
		})
		// None of those writes happened.
		time.Sleep(time.Minute)
		// The first is not charged twice.
		checkWith(t, gate, []scenario{{lee, newPod, "", pod("old", 4), ""}, {lee, newPod, "", pod("c", 6), ""}})
	})
}

func TestWriteRate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate, x := admitter(labsWorld(t, "writesPerSecond: 2")), object("x", "")
		write := scenario{lee, "CREATE secrets in labs-x", "", x, ""}
		checkWith(t, gate, []scenario{
			write, write, {ops, write.request, "", x, ""}, {alice, "CREATE secrets in acme-web", "", x, ""},
		})
		if response, _ := gate.Validate(t.Context(), write.review(t)); response.Allowed ||
			response.Result.Code != http.StatusTooManyRequests || response.Result.Details.RetryAfterSeconds != 1 {
			t.Errorf("got %+v", response)
		}
		time.Sleep(time.Second)
		checkWith(t, gate, []scenario{write})
	})
}

func TestPlacementAndNeighbours(t *testing.T) {
	w := labsWorld(t, "nodes: {selector: {pool: shared}, allowedKeys: [zone]}, allow: {priorityClasses: [batch], "+
		"externalIPs: [192.0.2.0/28]}",
		"{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: usual}, value: 1, "+
			"globalDefault: true}",
		"{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: h, "+
			"scheduling: {nodeSelector: {kvm: 'on'}, tolerations: [{key: kvm, operator: Exists}]}}")
	const affinity = "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: " +
		"[{%s: [{key: %s}]}]}}}"
	for spec, want := range map[string]string{
		"nodeSelector: {pool: shared, zone: a, " +
			"kubernetes.io/os: linux}": "",
		"runtimeClassName: vm, nodeSelector: {pool: shared, kvm: 'on'}, tolerations: [{key: kvm, " +
			"operator: Exists}]": "",
		"tolerations: [{key: zone}, {key: node.kubernetes.io/not-ready, " +
			"effect: NoExecute}]": "",
		fmt.Sprintf(affinity, "matchExpressions", "zone"): "",
		"priorityClassName: usual":                        "",
		"priorityClassName: batch":                        "",
		"priorityClassName: system-node-critical":         "priority class",
		"tolerations: [{key: x.io/gpu, effect: NoSchedule}], containers: [{resources: {limits: {x.io/gpu: 1}}}]": "",
		"tolerations: [{key: pool, value: shared, effect: NoSchedule}]":                                          "",
		"tolerations: [{key: node.kubernetes.io/memory-pressure, operator: Exists, effect: NoSchedule}]":         "",
		"nodeName: n1":                                        "nodeName",
		"nodeSelector: {pool: gold}":                          "pool=shared",
		"nodeSelector: {pool: shared, kvm: 'on'}":             "select nodes by kvm=on",
		"tolerations: [{operator: Exists}]":                   "toleration",
		"tolerations: [{key: x.io/gpu, effect: NoSchedule}]":  "toleration",
		"tolerations: [{key: node.kubernetes.io/not-ready}]":  "toleration",
		fmt.Sprintf(affinity, "matchFields", "metadata.name"): "node affinity",
	} {
		ofPod := spec
		if !strings.Contains(spec, "nodeSelector:") {
			ofPod += ", nodeSelector: {pool: shared}"
		}
		deployment := withSpec("x", "{template: {spec: {"+spec+"}}}")
		check(t, w, []scenario{
			{ops, newPod, "", withSpec("x", "{"+ofPod+"}"), want},
			{
				lee, "CREATE cronjobs.batch in labs-x", "",
				withSpec("x", "{jobTemplate: {spec: {template: {spec: {"+spec+"}}}}}"), want,
			},
			{lee, "UPDATE deployments.apps in labs-x", withSpec("x", "{template: {}}"), deployment, want},
			{lee, "UPDATE deployments.apps in labs-x", deployment, deployment, ""},
		})
	}
	check(t, w, []scenario{
		{lee, newPod, "", withSpec("x", "{}"), "pool=shared"},
		{
			lee, newPod, "", withSpec("x",
				"{nodeSelector: {pool: shared}, nodeName: n1, template: {spec: {nodeSelector: {pool: shared}}}}"),
			"nodeName",
		},
		{
			lee, "CREATE cronjobs.batch in labs-x", "",
			withSpec("x", "{template: {}, jobTemplate: {spec: {template: {spec: {nodeName: n1}}}}}"), "nodeName",
		},
		{lee, "CREATE services in labs-x", "", withSpec("x", "{externalIPs: [192.0.2.3]}"), ""},
		{
			lee, "UPDATE services in labs-x", withSpec("x", "{}"), withSpec("x", "{externalIPs: [192.0.2.99]}"),
			"external IP",
		},
	})
}
