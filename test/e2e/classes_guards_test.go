//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

// These steps of TestCompanyWithThreeClasses try each guard. The team storefront has the class standard, and the team
// payments has the class trusted.

func guardsOfImages(t *testing.T) {
	const in, foreign = "-n storefront-app ", `cannot run the image "quay.io/any/web:1"`
	owner := leadOf(t, "storefront")
	owner.dryRuns("storefront-app",
		admitted(podOfImage("nginx")),
		admitted(podOfImage("registry.example.com/storefront/shop/web:1")),
		refusedWith(foreign, podOfImage("quay.io/any/web:1")),
		refusedWith("cannot run the image", podOfImage("somebody/nginx")),
		refusedWith(`"registry.example.com/storefront"`, podOfImage("registry.example.com/gallery/web")),
		refusedWith("cannot run the image", podOfImage("registry.example.com/storefront-old/web")),
		refusedWith(foreign, podWithSpec(`initContainers: [{name: i, image: "quay.io/any/web:1"}]`)))
	leadOf(t, "payments").dryRuns("payments-app", admitted(podOfImage("quay.io/any/web:1")))

	owner.sending(podWithSpec(`imagePullSecrets: [{name: own}],
 initContainers: [{name: i, image: "busybox:1", imagePullPolicy: Never}]`)).
		sees("own registry-pull, Always Always", in+"create -f -", "-o=jsonpath={.spec.imagePullSecrets[*].name}, "+
			"{.spec.initContainers[0].imagePullPolicy} {.spec.containers[0].imagePullPolicy}")
	owner.cannot(foreign, in+"set image pod/p c=quay.io/any/web:1")
	owner.can(in + "set image pod/p c=nginx:2")
	const debug = in + "debug p --profile=baseline "
	owner.cannot(foreign, debug+"--image=quay.io/any/web:1 --image-pull-policy=Always")
	owner.cannot("with the policy Always", debug+"--image=busybox:1")
	owner.can(debug + "--image=busybox:1 --image-pull-policy=Always")
	owner.can(in + "delete pod p")
}

func guardsOfHosts(t *testing.T) {
	const own = "www.storefront.apps.example.com"
	const rules = "rules: [{host: " + own + "}]"
	ofHost := func(host string) string { return ingressWithSpec(fmt.Sprintf("rules: [{host: %q}]", host)) }
	annotated := func(class string) string {
		return withMetadata("annotations: {kubernetes.io/ingress.class: "+class+"}", ingressWithSpec(rules))
	}
	gateway := func(class, host string) string {
		return flowObject("gateway.networking.k8s.io/v1 Gateway", "g",
			"spec: {gatewayClassName: "+class+", listeners: [{name: web, hostname: "+host+"}]}")
	}
	leadOf(t, "storefront").dryRuns("storefront-app",
		admitted(ofHost(own)), admitted(ofHost("*.storefront.apps.example.com")),
		refusedWith(`cannot use the host "www.gallery.apps.example.com"`, ofHost("www.gallery.apps.example.com")),
		refusedWith("cannot use the host", ofHost("deep."+own)),
		refusedWith("cannot use the host", ofHost("*.apps.example.com")),
		refusedWith(`cannot use the host "example.com"`, ingressWithSpec(rules+", tls: [{hosts: [example.com]}]")),
		refusedWith("a rule without a host", ofHost("")),

		admitted(ingressWithSpec(rules+", ingressClassName: public")), admitted(annotated("public")),
		refusedWith(`cannot use the ingress class "edge"`, ingressWithSpec(rules+", ingressClassName: edge")),
		refusedWith(`cannot use the ingress class "edge"`, annotated("edge")),

		admitted(gateway("shared", own)),
		refusedWith(`cannot use the gateway class "edge"`, gateway("edge", own)),
		refusedWith(`cannot use the host "example.com"`, gateway("shared", "example.com")))
	leadOf(t, "payments").dryRuns("payments-app", admitted(gateway("edge", "payments.example.org")))
}

func guardsOfStorage(t *testing.T) {
	const archive = `cannot use the storage class "archive"`
	ephemeral := func(class string) string {
		return podWithSpec(`volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce],
 resources: {requests: {storage: 1Gi}}, storageClassName: ` + class + "}}}}]")
	}
	leadOf(t, "storefront").dryRuns("storefront-app",
		admitted(claimWithSpec("storageClassName: ssd-fast")), admitted(ephemeral("ssd-fast")),
		refusedWith(archive, claimWithSpec("storageClassName: archive")),
		refusedWith(archive, ephemeral("archive")),
		refusedWith(archive,
			withMetadata("annotations: {volume.beta.kubernetes.io/storage-class: archive}", claimWithSpec(""))),
		refusedWith("must name a storage class", claimWithSpec(`storageClassName: ""`)),

		admitted(claimWithSpec("volumeAttributesClassName: silver")),
		refusedWith(`cannot use the volume attributes class "gold"`, claimWithSpec("volumeAttributesClassName: gold")))
	leadOf(t, "payments").dryRuns("payments-app", admitted(claimWithSpec("storageClassName: archive")))
}

func guardsOfScheduling(t *testing.T) {
	const largeGPU = `cannot use the device class "large-gpu"`
	devices := func(class string) string {
		return "spec: {devices: {requests: [{name: r, exactly: {deviceClassName: " + class + "}}]}}"
	}
	claim := func(class string) string { return flowObject("resource.k8s.io/v1 ResourceClaim", "c", devices(class)) }
	claimTemplate := func(class string) string {
		return flowObject("resource.k8s.io/v1 ResourceClaimTemplate", "c", "spec: {"+devices(class)+"}")
	}
	tolerating := func(key, value string) string {
		return podWithSpec("tolerations: [{key: " + key + ", value: " + value + ", effect: NoSchedule}]")
	}
	owner, urgent := leadOf(t, "storefront"), podWithSpec("priorityClassName: production-high")
	owner.dryRuns("storefront-app",
		admitted(podWithSpec("runtimeClassName: gvisor")),
		refusedWith(`cannot use the runtime class "kata"`, podWithSpec("runtimeClassName: kata")),
		admitted(podWithSpec("priorityClassName: batch")),
		refusedWith(`cannot use the priority class "production-high"`, urgent),
		admitted(claim("small-gpu")), refusedWith(largeGPU, claim("large-gpu")),
		admitted(claimTemplate("small-gpu")), refusedWith(largeGPU, claimTemplate("large-gpu")),
		admitted(tolerating("pool", "shared")),
		refusedWith("cannot have the toleration", tolerating("reserved", "database")),
		refusedWith("cannot have the toleration", podWithSpec("tolerations: [{operator: Exists}]")),
		refusedWith("runs its pods on nodes with pool=shared", podWithSpec("nodeSelector: {pool: dedicated}")))
	owner.sending(podWithSpec("")+tolerating("pool", "shared")).sees("<shared shared><shared shared>",
		"-n storefront-app create --dry-run=server -f -",
		`-o=jsonpath=<{.spec.nodeSelector.pool} {.spec.tolerations[?(@.key=="pool")].value}>`)
	leadOf(t, "payments").dryRuns("payments-app", admitted(urgent), admitted(tolerating("pool", "dedicated")),
		admitted(podWithSpec("runtimeClassName: kata")), admitted(claim("large-gpu")))
}

func guardsOfServices(t *testing.T) {
	const internal, elsewhere = "type: LoadBalancer, loadBalancerClass: example.com/internal", "points into a namespace"
	alias := func(name string) string { return serviceWithSpec("type: ExternalName, externalName: " + name) }
	leadOf(t, "storefront").dryRuns("storefront-app",
		admitted(serviceWithSpec("")),
		refusedWith(`cannot use the Service type "NodePort"`, serviceWithSpec("type: NodePort")),

		admitted(serviceWithSpec(internal)),
		refusedWith("must name a load balancer class", serviceWithSpec("type: LoadBalancer")),
		refusedWith(`cannot use the load balancer class "example.com/public"`,
			serviceWithSpec("type: LoadBalancer, loadBalancerClass: example.com/public")),
		refusedWith(`load balancer address "192.0.2.1"`, serviceWithSpec(internal+", loadBalancerIP: 192.0.2.1")),

		admitted(alias("db.example.com")), admitted(alias("db.storefront-app.svc.cluster.local")),
		refusedWith(elsewhere, alias("db.gallery-app.svc.cluster.local")),
		refusedWith(elsewhere, alias("db.gallery-app")))

	annotated := func(addresses string) string {
		return withMetadata(`annotations: {metallb.io/loadBalancerIPs: "`+addresses+`"}`,
			serviceWithSpec("type: LoadBalancer"))
	}
	leadOf(t, "payments").dryRuns("payments-app",
		admitted(serviceWithSpec("type: NodePort")),
		admitted(serviceWithSpec("type: LoadBalancer, loadBalancerIP: 192.0.2.1")), admitted(annotated("192.0.2.1")),
		refusedWith(`load balancer address "192.0.2.16"`,
			serviceWithSpec("type: LoadBalancer, loadBalancerIP: 192.0.2.16")),
		refusedWith(`load balancer address "192.0.2.16"`, annotated("192.0.2.1,192.0.2.16")))
}

func guardsOfMetadata(t *testing.T) {
	const (
		in        = "-n gallery-app "
		fixed     = `the label "example.com/team" must be "gallery"`
		protected = "only the cluster's operator can set, change or remove the annotation"
		tier      = `the label "example.com/tier" must be "standard"`
	)
	owner, pod, service := leadOf(t, "gallery"), podWithSpec(""), serviceWithSpec("")
	newNamespace := flowObject("v1 Namespace", "gallery-more", "")
	owner.dryRuns("gallery-app",
		admitted(withMetadata("labels: {example.com/team: gallery}, annotations: {note: a}", pod)),
		refusedWith(fixed, withMetadata("labels: {example.com/team: payments}", pod)),
		refusedWith(protected, withMetadata("annotations: {k8s.v1.cni.cncf.io/networks: storage}", pod)),

		admitted(withMetadata("annotations: {note: a}", service)),
		refusedWith(fixed, withMetadata("labels: {example.com/team: payments}", service)),
		refusedWith(protected,
			withMetadata("annotations: {external-dns.alpha.kubernetes.io/hostname: example.com}", service)),

		admitted(withMetadata("annotations: {note: a}", newNamespace)),
		refusedWith(tier, withMetadata("labels: {example.com/tier: trusted}", newNamespace)),
		refusedWith(protected, withMetadata("annotations: {billing.example.com/account: free}", newNamespace)))

	const team = `-o=jsonpath=<{.metadata.labels.example\.com/team}>`
	owner.sending(pod+service).sees("<gallery><gallery>", in+"create -f -", team)
	owner.cannot(fixed, in+"label pod p example.com/team-")
	owner.cannot(fixed, in+"label service s --overwrite example.com/team=payments")
	owner.can(in + "label service s example.com/team-")
	owner.sees("<gallery>", in+"get service s", team) // an update gets the label again
	owner.can(in + "label pod/p service/s own=yes")
	owner.can(in + "delete pod/p service/s")

	owner.sees(`"example.com/tier":"standard"`, "create --dry-run=server namespace gallery-more", labels)
	owner.cannot(tier, "label namespace gallery-app --overwrite example.com/tier=trusted")
	as(t, "admin").can("annotate namespace gallery-app billing.example.com/account=42")
	owner.cannot(protected, "annotate namespace gallery-app --overwrite billing.example.com/account=free")
	// An update that leaves the operator's keys out is admitted, and they stay.
	owner.can("annotate namespace gallery-app note=a billing.example.com/account-")
	owner.can("label namespace gallery-app example.com/tier-")
	owner.sees("a 42 standard", "get namespace gallery-app", `-o=jsonpath={.metadata.annotations.note} `+
		`{.metadata.annotations.billing\.example\.com/account} {.metadata.labels.example\.com/tier}`)
}

func rightsOfTrustedTeams(t *testing.T) {
	const (
		patchStatus = " patch --subresource=status --type=merge "
		address     = `{"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}}`
		notYours    = "cannot write the status of a built-in kind"
	)
	trusted, standard := leadOf(t, "payments"), leadOf(t, "gallery")
	trusted.sending(ingressWithSpec("rules: [{host: payments.example.org}]") + serviceWithSpec("type: LoadBalancer")).
		can("-n payments-app create -f -")
	standard.sending(ingressWithSpec("rules: [{host: www.gallery.apps.example.com}]")).can("-n gallery-app create -f -")
	trusted.sees("192.0.2.1", "-n payments-app"+patchStatus+"ingress i -o=jsonpath={.status} -p", address)
	trusted.cannot(notYours, "-n payments-app"+patchStatus+"service s -p", address)
	standard.cannot(notYours, "-n gallery-app"+patchStatus+"ingress i -p", address)
	standard.can("-n gallery-app delete ingress i")

	database := flowObject("postgresql.cnpg.io/v1 Cluster", "db", "spec: {instances: 1}")
	trusted.dryRuns("payments-app", admitted(database))
	standard.dryRuns("gallery-app", refusedWith("not published to tenants", database))
}
