//go:build e2e

package e2e

import (
	"strings"
	"testing"
)

// defaultsReplaceTheClusters is a step of TestCompanyWithThreeClasses. The API server fills in the cluster's default
// classes before it calls tenantgate, which must tell them from an author's choice of the same class.
func defaultsReplaceTheClusters(t *testing.T) {
	const (
		create  = " create --dry-run=server -f -"
		classes = "-o=jsonpath=<{.spec.storageClassName}{.spec.ingressClassName}" +
			"{.spec.priorityClassName}{.spec.priority}>"
		rules = "rules: [{host: defaults.gallery.apps.example.com}]"
	)
	applyForTest(t, withMetadata(isClusterDefaultStorage, storageClassNamed("ssd-general", "Delete"))+
		withMetadata(isClusterDefaultIngress,
			flowObject("networking.k8s.io/v1 IngressClass", "public", "spec: {controller: example.com/none}"))+
		priorityClassNamed("everyday", "value: 100, globalDefault: true")+
		priorityClassNamed("background", "value: 1, preemptionPolicy: Never"))
	unstated := claimWithSpec("") + ingressWithSpec(rules) + podWithSpec("")
	stated := claimWithSpec("storageClassName: ssd-general") + ingressWithSpec(rules+", ingressClassName: public") +
		podWithSpec("priorityClassName: everyday")

	// The class trusted has no defaults, so it gets the cluster's.
	leadOf(t, "research").sending(unstated).
		soonSees("<ssd-general><public><everyday100>", "-n research-app"+create, classes)

	owner := leadOf(t, "gallery")
	patchTeam(t, "gallery", `{"defaults":{"priorityClass":"background","runtimeClass":"kata"}}`)
	t.Cleanup(func() { patchTeam(t, "gallery", `{"defaults":null}`) })
	owner.sending(unstated).soonSees("<standard><internal><background1>", "-n gallery-app"+create, classes)
	owner.sending(stated).sees("<ssd-general><public><everyday100>", "-n gallery-app"+create, classes)
	// Server-side apply records an author's fields in another way. kubectl prints its results as one list.
	const apply = "-n gallery-app apply --server-side --dry-run=server -f -"
	eachClass := strings.Replace(classes, "<", "{range .items[*]}<", 1) + "{end}"
	owner.sending(unstated).sees("<standard><internal><background1>", apply, eachClass)
	owner.sending(stated).sees("<ssd-general><public><everyday100>", apply, eachClass)
	owner.sending(podWithSpec("")+podWithSpec("runtimeClassName: gvisor, priorityClassName: batch")).
		sees("<kata Never><gvisor PreemptLowerPriority>", "-n gallery-app"+create,
			"-o=jsonpath=<{.spec.runtimeClassName} {.spec.preemptionPolicy}>")

	// Controllers create most pods and claims.
	owner.sending(flowObject("apps/v1 StatefulSet", "db", `spec: {selector: {matchLabels: {app: db}},
 template: {metadata: {labels: {app: db}}, spec: {containers: [{name: c, image: postgres}]}},
 volumeClaimTemplates: [{metadata: {name: data},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}`)).can("-n gallery-app create -f -")
	owner.soonSees("<background1>", "-n gallery-app get pod db-0", classes)
	owner.sees("<standard>", "-n gallery-app get persistentvolumeclaim data-db-0", classes)
	owner.can("-n gallery-app delete --wait=false statefulset/db persistentvolumeclaim/data-db-0")
}
