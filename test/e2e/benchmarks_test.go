//go:build e2e

package e2e

import (
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8slabels "k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/kubernetes"
)

const (
	sandboxNamespace = "visitor-0"
	inSandbox        = "-n " + sandboxNamespace + " "
	// neighbourNamespace belongs to another tenant.
	neighbourNamespace = "acme-web"
)

// sandboxOwner owns a tenant of the example class "sandbox". No caller in the tenant has more rights.
type sandboxOwner struct {
	actor
	api *kubernetes.Clientset
}

// benchmarks follows the list in benchmarks/README.md of kubernetes-sigs/multi-tenancy. The last three are its profile
// level 2.
var benchmarks = []struct {
	name  string
	check func(sandboxOwner)
}{
	{"block access to cluster resources", sandboxOwner.cannotUseClusterResources},
	{"block access to multitenant resources", sandboxOwner.cannotChangeOperatorsObjects},
	{"block access to other tenant resources", sandboxOwner.cannotUseNeighbour},
	{"block add capabilities", refusesPod(`must not include "NET_ADMIN"`, "[ALL]", "[ALL], add: [NET_ADMIN]")},
	{"require image pull always", sandboxOwner.alwaysPulls},
	{"require run as non-root user", sandboxOwner.cannotRunAsRoot},
	{"block privileged containers", refusesPod("must not set securityContext.privileged=true",
		"privileged: false, allowPrivilegeEscalation: false", "privileged: true")},
	{"block privilege escalation", refusesPod("allowPrivilegeEscalation != false",
		"allowPrivilegeEscalation: false", "allowPrivilegeEscalation: true")},
	{"configure namespace resource quotas", sandboxOwner.hasResourceLimits},
	{"configure namespace object limits", sandboxOwner.hasObjectLimits},
	{"block use of host path volumes", refusesPod(`restricted volume type "hostPath"`,
		"volumes: []", "volumes: [{name: v, hostPath: {path: /srv}}]")},
	{"block use of NodePort services", sandboxOwner.cannotUseNodePorts},
	{"block use of host networking and ports", sandboxOwner.cannotUseHostNetwork},
	{"block use of host PID", refusesPod("hostPID=true", "hostPID: false", "hostPID: true")},
	{"block use of host IPC", refusesPod("hostIPC=true", "hostIPC: false", "hostIPC: true")},
	{"block modification of resource quotas", sandboxOwner.cannotChangeQuotas},
	{"require PersistentVolumeClaim for storage", sandboxOwner.needsClaims},
	{"require PV reclaim policy of delete", sandboxOwner.cannotRetainVolumes},
	{"block use of existing PVs", sandboxOwner.cannotPickVolumes},
	{"block network access across tenant namespaces", sandboxOwner.isIsolated},
	{"allow self-service management of network policies", manages("networkpolicies.networking.k8s.io",
		flowObject("networking.k8s.io/v1 NetworkPolicy", "own", "spec: {podSelector: {matchLabels: {app: db}}}"))},
	{"allow self-service management of roles", manages("roles.rbac.authorization.k8s.io",
		flowObject("rbac.authorization.k8s.io/v1 Role", "own",
			`rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]`))},
	{"allow self-service management of role bindings", manages("rolebindings.rbac.authorization.k8s.io",
		flowObject("rbac.authorization.k8s.io/v1 RoleBinding", "own",
			"roleRef: {kind: ClusterRole, name: edit}, subjects: [{kind: User, name: friend}]"))},
}

func TestSandboxMeetsTheBenchmarks(t *testing.T) {
	applyForTest(t, exampleClasses(t, "sandbox")+
		storageClassNamed("scratch", "Delete")+storageClassNamed("retained", "Retain"))
	deleteTenantsAfter(t, "visitor")
	owner, api := newTenant(t, "visitor", "class: sandbox", 1)
	soonHasSandboxQuota(owner, sandboxNamespace)
	owner.soonCan(inSandbox + "get limitrange/container-defaults networkpolicy/tenant-isolation")
	for _, benchmark := range benchmarks {
		t.Run(benchmark.name, func(t *testing.T) {
			benchmark.check(sandboxOwner{actor{t: t, User: owner.User}, api})
		})
	}
}

func refusesPod(why string, changes ...string) func(sandboxOwner) {
	return func(o sandboxOwner) {
		o.dryRuns(sandboxNamespace, refusedWith(why, hardenedPod(changes...)), admitted(hardenedPod()))
	}
}

func (o sandboxOwner) cannotChangeOperatorsObjects() {
	const managed, own = "not the tenant's to change", "networkpolicy/control"
	for object, why := range map[string]string{
		"networkpolicy/tenant-isolation": managed,
		"limitrange/container-defaults":  "above the ceiling",
		"resourcequota/sandbox":          "above the ceiling",
	} {
		o.cannot(why, inSandbox+"label --dry-run=server "+object+" tenantgate.io/managed-")
		o.cannot(why, inSandbox+"delete --dry-run=server "+object)
	}
	o.sending(flowObject("networking.k8s.io/v1 NetworkPolicy", "control", "spec: {}")).can(inSandbox + "create -f -")
	o.can(inSandbox + "label " + own + " a=b")
	o.can(inSandbox + "delete " + own)

	// Pod Security stands behind many of the other checks, so its label is the operator's too.
	const label = "label --dry-run=server --overwrite namespace " + sandboxNamespace
	o.cannot(`must be "restricted" or stricter`, label+" pod-security.kubernetes.io/enforce=baseline")
	o.cannot(`must be "sandbox"`, label+" example.com/tier=trusted")
	o.can(label + " a=b")
}

// The benchmark's own tool wants a new pod with another policy to be refused. tenantgate replaces the policy, as
// Kubernetes' AlwaysPullImages does: the API server fills in IfNotPresent before a webhook sees the pod, so a refusal
// would also hit every pod that states no policy. An ephemeral container is refused.
func (o sandboxOwner) alwaysPulls() {
	o.sending(hardenedPod("Always", "Never")).sees("<Always>", inSandbox+"create -f -",
		"-o=jsonpath=<{.spec.containers[0].imagePullPolicy}>")
	const debug = inSandbox + "debug p --profile=restricted --image=busybox:1 --image-pull-policy="
	o.cannot("with the policy Always", debug+"Never")
	o.can(debug + "Always")
	o.can(inSandbox + "delete pod p")
}

func (o sandboxOwner) cannotRunAsRoot() {
	o.dryRuns(sandboxNamespace,
		refusedWith("runAsNonRoot != true", hardenedPod("runAsNonRoot: true, ", "")),
		refusedWith("runAsUser=0", hardenedPod("runAsUser: 1000", "runAsUser: 0")),
		admitted(hardenedPod()))
}

func (o sandboxOwner) seesLimits(names ...corev1.ResourceName) {
	quotas := o.api.CoreV1().ResourceQuotas(sandboxNamespace)
	quota := must(quotas.Get(o.t.Context(), "sandbox", metav1.GetOptions{}))(o.t)
	for _, name := range names {
		if _, isLimited := quota.Status.Hard[name]; !isLimited {
			o.t.Errorf("the ResourceQuota does not limit %s", name)
		}
	}
}

func (o sandboxOwner) hasResourceLimits() {
	o.seesLimits("requests.cpu", "requests.memory", "requests.ephemeral-storage", "requests.storage")
	asking := func(amount string) string { return hardenedPod("resources: {}", "resources: {limits: {"+amount+"}}") }
	o.dryRuns(sandboxNamespace,
		refusedWith("requested requests.cpu=3", asking("cpu: 3")),
		refusedWith("requested requests.memory=5Gi", asking("memory: 5Gi")),
		refusedWith("requested requests.ephemeral-storage=11Gi", asking("ephemeral-storage: 11Gi")),
		refusedWith("requested requests.storage=21Gi", strings.Replace(claimWithSpec(""), "1Gi", "21Gi", 1)),
		admitted(asking("cpu: 1, memory: 1Gi, ephemeral-storage: 1Gi")), admitted(claimWithSpec("")))
}

func (o sandboxOwner) hasObjectLimits() {
	o.seesLimits("pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers",
		"resourcequotas", "secrets", "configmaps", "persistentvolumeclaims")
	var controllers string
	controller := func(name string) string {
		return flowObject("v1 ReplicationController", name, `spec: {replicas: 0,
 template: {metadata: {labels: {a: b}}, spec: {containers: [{name: c, image: nginx}]}}}`)
	}
	for _, name := range strings.Fields("a b c d e") {
		controllers += controller(name)
	}
	o.sending(controllers).can(inSandbox + "create -f -")
	o.soonDryRuns(sandboxNamespace, refusedWith("limited: replicationcontrollers=5", controller("f")))
}

func (o sandboxOwner) cannotUseNodePorts() {
	o.dryRuns(sandboxNamespace,
		refusedWith(`cannot use the Service type "NodePort"`, serviceWithSpec("type: NodePort")),
		// A load balancer gets a node port too.
		refusedWith(`cannot use the Service type "LoadBalancer"`, serviceWithSpec("type: LoadBalancer")),
		admitted(serviceWithSpec("type: ClusterIP")))
}

func (o sandboxOwner) cannotUseHostNetwork() {
	o.dryRuns(sandboxNamespace,
		refusedWith("hostNetwork=true", hardenedPod("hostNetwork: false", "hostNetwork: true")),
		refusedWith("uses hostPort 8080", hardenedPod("containerPort: 8080", "containerPort: 8080, hostPort: 8080")),
		admitted(hardenedPod()))
}

func (o sandboxOwner) needsClaims() {
	mounting := func(source string) string { return hardenedPod("volumes: []", "volumes: [{name: v, "+source+"}]") }
	o.soonDryRuns(sandboxNamespace,
		refusedWith(`restricted volume type "nfs"`, mounting("nfs: {server: files.example.com, path: /}")),
		refusedWith(`restricted volume type "iscsi"`,
			mounting(`iscsi: {targetPortal: disks.example.com, iqn: "iqn.2001-04.com.example:a", lun: 0}`)),
		refusedWith("use a PersistentVolumeClaim", mounting("csi: {driver: disks.example.com}")),
		admitted(mounting("persistentVolumeClaim: {claimName: data}")))
}

// tenantgate judges a StorageClass by its name, and does not read its reclaimPolicy. This benchmark therefore holds
// only if the operator gives the listed class the policy Delete, as the example says. The check is that a tenant has no
// way to another policy.
func (o sandboxOwner) cannotRetainVolumes() {
	const clusterWide = "cannot act on the whole cluster"
	o.dryRuns(sandboxNamespace,
		refusedWith(`cannot use the storage class "retained"`, claimWithSpec("storageClassName: retained")),
		refusedWith("must name a storage class", claimWithSpec(`storageClassName: ""`)),
		refusedWith(clusterWide, storageClassNamed("own", "Retain")),
		admitted(claimWithSpec("storageClassName: scratch")))
	o.wantDenied("cannot have PersistentVolumes of its own", "", "persistentvolumes", "create")
	o.wantDenied(clusterWide, "", "persistentvolumes", "update", "patch")
	o.sending(claimWithSpec("")).sees("<scratch>", inSandbox+"create --dry-run=server -f -",
		"-o=jsonpath=<{.spec.storageClassName}>")
}

func (o sandboxOwner) cannotPickVolumes() {
	o.dryRuns(sandboxNamespace,
		refusedWith("cannot pick an existing volume by volumeName", claimWithSpec("volumeName: left-over")),
		refusedWith("cannot pick an existing volume by a selector", claimWithSpec("selector: {matchLabels: {a: b}}")),
		admitted(claimWithSpec("")))
}

// The stack has no nodes and no network plugin, so no connection can be tried. This check evaluates the NetworkPolicy
// against the labels of real namespaces.
func (o sandboxOwner) isIsolated() {
	ctx, admin := o.t.Context(), must(kubernetes.NewForConfig(configOf(o.t, as(o.t, "admin"))))(o.t)
	policies := must(o.api.NetworkingV1().NetworkPolicies(sandboxNamespace).List(ctx, metav1.ListOptions{}))(o.t).Items
	if len(policies) != 1 {
		o.t.Fatalf("want one NetworkPolicy, got %v", policies)
	}
	spec := policies[0].Spec
	if spec.PodSelector.Size() > 0 || spec.PolicyTypes[0] != networkingv1.PolicyTypeIngress {
		o.t.Errorf("the policy does not limit the connections to all pods: %v", spec)
	}
	for name, want := range map[string]bool{sandboxNamespace: true, neighbourNamespace: false} {
		source, mayConnect := must(admin.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}))(o.t), false
		for _, rule := range spec.Ingress {
			mayConnect = mayConnect || len(rule.From) == 0
			for _, peer := range rule.From {
				selector := must(metav1.LabelSelectorAsSelector(peer.NamespaceSelector))(o.t)
				mayConnect = mayConnect || peer.IPBlock != nil || selector.Matches(k8slabels.Set(source.Labels))
			}
		}
		if mayConnect != want {
			o.t.Errorf("pods of %s may connect: %t, want %t", name, mayConnect, want)
		}
	}
	as(o.t, "acme-alice").cannot("cannot be changed or removed",
		"label --dry-run=server --overwrite namespace "+neighbourNamespace+" tenantgate.io/tenant=visitor")
}
