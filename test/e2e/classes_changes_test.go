//go:build e2e

package e2e

import "testing"

// These steps of TestCompanyWithThreeClasses change a team's class, or close the team.

func tierUpgrade(t *testing.T) {
	const (
		settings = "get tenant interns -o=jsonpath={.status.settings.podSecurity},{.status.settings.ceiling}," +
			"{.status.settings.quota.pods},{.status.quota.pods}"
		tier   = `get namespace interns-app -o=jsonpath={.metadata.labels.example\.com/tier}`
		memory = "-n interns-app get limitrange container-defaults -o=jsonpath={.spec.limits[0].default.memory}"
		loosen = "label namespace interns-app --overwrite pod-security.kubernetes.io/enforce=baseline"
	)
	owner, large := leadOf(t, "interns"), hardenedPod("resources: {}", "resources: {requests: {cpu: 3}}")
	soonHasSandboxQuota(owner, "interns-app")
	owner.soonSees("restricted,sandbox-ceiling,20,20", settings)
	owner.sees("sandbox", tier)
	owner.sees("256Mi", memory)
	owner.dryRuns("interns-app", refusedWith(`exceeded quota of tenant "interns"`, large))
	owner.cannot(`must be "restricted" or stricter`, loosen)

	patchTeam(t, "interns", `{"class":"standard"}`)
	owner.soonSees("baseline,,200,200", settings)
	owner.soonSees("standard", tier)
	owner.soonSees("512Mi", memory)
	owner.soonCannot("not found", "-n interns-app get resourcequota sandbox")
	owner.soonCan("-n interns-app get secret registry-pull")
	owner.soonDryRuns("interns-app", admitted(large))
	// A namespace keeps a level that is stricter than its class requires, until its owner lowers it.
	owner.dryRuns("interns-app", refusedWith(`violates PodSecurity "restricted`, podOfImage("nginx")))
	owner.can(loosen)
	owner.soonDryRuns("interns-app", admitted(podOfImage("nginx")))

	// One value of the Tenant's own leaves the rest of the class's quota in force.
	patchTeam(t, "interns", `{"quota":{"pods":"7"}}`)
	owner.soonSees("7 10", "get tenant interns", "-o=jsonpath={.status.quota.pods} {.status.quota.count/namespaces}")
	as(t, "admin").soonSees("1 3", "get tenantclasses sandbox standard -o=jsonpath={.items[*].status.tenants}")
}

func teamFreeze(t *testing.T) {
	const in, frozen = "-n payments-app ", `tenant "payments" is read-only`
	const write = in + "create configmap change --dry-run=server"
	owner := leadOf(t, "payments")
	owner.can(in + "run ledger --image=nginx")
	owner.can(write) // the API server now caches an allow, so admission must refuse the next one

	patchTeam(t, "payments", `{"readOnly":true}`)
	owner.soonCannot(frozen, write)
	owner.cannot(frozen, in+"delete pod ledger")
	owner.cannot(frozen, in+"exec ledger -- true")
	owner.cannot(frozen, "create namespace payments-more")
	owner.cannot("owners can change only spec.owners", "patch tenant payments --type=merge -p",
		`{"spec":{"readOnly":false}}`)
	owner.sees("pod/ledger", in+"get pods -o name")
	leadOf(t, "research").can("-n research-app create configmap change --dry-run=server")

	patchTeam(t, "payments", `{"readOnly":false}`)
	owner.soonCan(write)
	// The stack has no nodes, so this is as far as an allowed exec gets.
	owner.cannot("does not have a host assigned", in+"exec ledger -- true")
}

// workshopClass allows one registry, which no example allows.
func workshopClass() string {
	return ours("TenantClass", "workshop", "{podSecurity: restricted, allow: {registries: [workshop.example.com]}}")
}

func missingClass(t *testing.T) {
	const write, missing = "-n hackday-app create configmap c --dry-run=server", `its class "workshop" does not exist`
	admin, owner := as(t, "admin"), leadOf(t, "hackday")
	soonHasSandboxQuota(owner, "hackday-app")
	patchTeam(t, "hackday", `{"class":"workshop"}`)
	owner.soonSees("ClassMissing", "get tenant hackday", readyReason)
	owner.sees(missing, "get tenant hackday", `-o=jsonpath={.status.conditions[?(@.type=="Ready")].message}`)
	owner.cannot(missing, write)
	owner.cannot(missing, "create namespace hackday-more")
	// Reads go on, and a misspelt class does not take the isolation away.
	owner.can("-n hackday-app get networkpolicy/tenant-isolation resourcequota/sandbox")

	admin.apply(workshopClass())
	owner.soonSees("InEffect", "get tenant hackday", readyReason)
	owner.soonCan(write)
	patchTeam(t, "hackday", `{"class":"sandbox"}`)
	admin.can("delete tenantclass workshop")
}

func deletedClass(t *testing.T) {
	admin, owner := as(t, "admin"), leadOf(t, "hackday")
	admin.apply(workshopClass())
	patchTeam(t, "hackday", `{"class":"workshop"}`)
	admin.soonSees("tenantgate.io/", "get tenantclass workshop -o=jsonpath={.metadata.finalizers}")
	admin.can("delete tenantclass workshop --wait=false")
	admin.soonSees("Deleting", "get tenantclass workshop", readyReason)
	owner.soonDryRuns("hackday-app", refusedWith("workshop.example.com", hardenedPod()),
		admitted(hardenedPod("nginx", "workshop.example.com/web")))
	owner.sees("InEffect", "get tenant hackday", readyReason)
	admin.cannot(`class "workshop" is being deleted`, "patch tenant research --dry-run=server --type=merge -p",
		`{"spec":{"class":"workshop"}}`)

	patchTeam(t, "hackday", `{"class":"sandbox"}`)
	admin.soonCannot("NotFound", "get tenantclass workshop")
}

func badClassesAreRefused(t *testing.T) {
	class := func(spec string) string { return ours("TenantClass", "draft", "{"+spec+"}") }
	runs := []dryRun{admitted(class("allow: {registries: [docker.io/library]}"))}
	for path, spec := range map[string]string{
		"spec.quota[deployments]":            "quota: {deployments: 1}",
		"spec.allow.registries[1]":           `allow: {registries: [quay.io, "https://quay.io"]}`,
		"spec.allow.hosts[0]":                `allow: {hosts: ["$(team).example.com"]}`,
		"spec.allow.serviceTypes[0]":         "allow: {serviceTypes: [Headless]}",
		"spec.allow.storageClasses[0]":       "allow: {storageClasses: [Fast_SSD]}",
		"spec.allow.loadBalancerIPs[0]":      "allow: {loadBalancerIPs: [192.0.2.0/33]}",
		"spec.allow.status[0]":               "allow: {status: [pods]}",
		"spec.allow.customResources[0]":      "allow: {customResources: [clusters]}",
		"spec.nodes.tolerations[0].effect":   "nodes: {tolerations: [{key: pool, effect: Never}]}",
		"spec.defaults.storageClass":         `defaults: {storageClass: "ssd-*"}`,
		"spec.defaults.imagePullPolicy":      "defaults: {imagePullPolicy: Sometimes}",
		"spec.secrets[0]":                    "secrets: [tenantgate-login]",
		"spec.objects[0].kind":               "objects: [{apiVersion: v1, kind: Namespace, metadata: {name: a}}]",
		"spec.objects[0].metadata.name":      "objects: [{apiVersion: v1, kind: ConfigMap}]",
		"spec.metadata.pods.labels[a b]":     "metadata: {pods: {labels: {a b: c}}}",
		`unknown field "spec.allow.regions"`: "allow: {regions: [north]}",
	} {
		runs = append(runs, refusedWith(path, class(spec)))
	}
	as(t, "admin").dryRuns("", runs...)
	leadOf(t, "payments").dryRuns("", refusedWith("only your own tenant's class", class("")))
}
