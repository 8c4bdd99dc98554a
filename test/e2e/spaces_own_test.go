//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// crdOf returns a CRD whose spec has one field.
func crdOf(kind, group, scope, field string, more ...string) string {
	plural := strings.ToLower(kind) + "s"
	return flowObject("apiextensions.k8s.io/v1 CustomResourceDefinition", plural+"."+group, fmt.Sprintf(
		`spec: {group: %s, scope: %s, names: {plural: %s, kind: %s}, versions: [{name: v1, served: true, storage: true,
 subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, properties: {
 spec: {type: object, properties: {%s}}, status: {type: object, x-kubernetes-preserve-unknown-fields: true}}}}}], %s}`,
		group, scope, plural, kind, field, strings.Join(more, ", ")))
}

func ownCRDsOfTwoTenants(t *testing.T) {
	const group, gizmo = "tools.example.com", "tools.example.com/v1 Gizmo"
	admin := as(t, "admin")
	applyForTest(t, schemalessCRD("Gizmo", group, "multi-tenancy.k8s.io/published: 'true'"))
	pine, pineAtRoot := spaceOwner(t, "pine")
	lime, _ := spaceOwner(t, "lime")
	pine.sending(flowObject(gizmo, "published", "")).soonCan("create -f -")

	pine.apply(crdOf("Gizmo", group, "Namespaced", "size: {type: integer}, namespace: {type: string}"))
	lime.apply(crdOf("Gizmo", group, "Cluster", "size: {type: string}"))
	// kubectl has cached what it discovered of the published CRD.
	lime.soonSees(`"namespaced":false`, "get --raw /space/apis/"+group+"/v1")
	lime.soonSees("gizmos", "api-resources --namespaced=false --api-group="+group)
	pine.sending(flowObject(gizmo, "one", "spec: {size: 1}")).soonCan("apply --server-side -f -")
	lime.sending(flowObject(gizmo, "one", "spec: {size: large}")).soonCan("apply --server-side -f -")
	pine.prints("one", "get gizmos -A", onlyNames)
	pineAtRoot.prints("pine-default", "get gizmos -A --cache-dir="+t.TempDir(), "-o=jsonpath={..metadata.namespace}")
	pine.soonSees("<integer>", "explain gizmos.spec.size")
	lime.soonSees("<string>", "explain gizmos.spec.size --output=plaintext-openapiv2")
	pine.sending(flowObject(gizmo, "two", "spec: {size: large}")).cannot("must be of type integer", "create -f -")
	pine.sending(flowObject(gizmo, "two", "spec: {colour: red}")).cannot(`unknown field "spec.colour"`, "create -f -")
	shows(t, pine.raw().text(
		"POST",
		"/apis/"+group+"/v1/namespaces/default/gizmos?dryRun=All",
		`{"apiVersion": "tools.example.com/v1", "kind": "Gizmo", "metadata": {"name": "x"}, `+
			`"spec": {"namespace": "web"}}`,
		"Content-Type",
		"application/json",
	), "201 Warning pine-web", "")

	// An update must keep the owners of the fields.
	pine.sending(pine.can("get gizmo one -o yaml --show-managed-fields")).can("replace -f -")
	pine.sending(
		flowObject(gizmo, "one", "spec: {size: 2}"),
	).cannot(
		"conflict",
		"apply --server-side --field-manager=b -f -",
	)

	lime.can("delete crd gizmos." + group + " --dry-run=server")
	lime.sending(
		flowObject(
			"v1 ConfigMap",
			"dependent, ownerReferences: [{apiVersion: "+group+"/v1, kind: Gizmo, name: one, uid: "+
				lime.can("get gizmo one -o=jsonpath={.metadata.uid}")+"}]",
			"",
		),
	).can(
		"create -f -",
	)
	lime.can("patch gizmo one --subresource=status --type=merge", `-p={"status": {"ready": true}}`)
	lime.can("get configmap dependent")
	lime.can("delete gizmo one")
	lime.soonCannot("not found", "get configmap dependent")

	ownCRDsStayInTheirTenant(t, pine, lime)

	admin.can("patch tenant lime --type=merge", `-p={"spec": {"quota": {"count/gizmos.tools.example.com": "1"}}}`)
	lime.sending(flowObject(gizmo, "first", "")).soonCan("create -f -")
	lime.sending(flowObject(gizmo, "second", "")).soonCannot("quota", "create -f - --dry-run=server")
}

func ownCRDsStayInTheirTenant(t *testing.T, pine, lime actor) {
	const theirs = "tools.example.com.lime.t.tenantgate.io"
	for why, manifest := range map[string]string{
		"cannot be a tenant's own": crdOf("Ingress", "networking.k8s.io", "Namespaced", ""),
		"conversion webhook": crdOf("Hook", "example.org", "Namespaced", "", `conversion: {strategy: Webhook,
 webhook: {conversionReviewVersions: [v1], clientConfig: {url: "https://hook.example.com"}}}`),
		"would not be your tenant's own": crdOf("Plain", "example.org.real", "Namespaced", ""),
		"under its plain name":           crdOf("Intruder", theirs, "Namespaced", ""),
		"only the cluster's operator": withMetadata("annotations: {multi-tenancy.k8s.io/published: 'true'}",
			crdOf("Open", "example.org", "Namespaced", "")),
	} {
		pine.sending(manifest).cannot(why, "create -f -")
	}
	pine.cannot("could not find", "get --raw /space/apis/"+theirs+"/v1/gizmos")
	pine.cannot("orbidden", "delete crd gizmos."+theirs)
	pine.cannot("orbidden", "delete crd gizmos.tools.example.com.real")
	pine.cannot("orbidden", "delete --raw /space/apis/apiextensions.k8s.io/v1/customresourcedefinitions")
	if !lab.Managed {
		direct := must(lab.DirectUser(uniqueName(), configOf(t, pine).BearerToken))(t)
		around := actor{t: t, User: direct}
		around.cannot("orbidden", "get --raw /apis/"+theirs+"/v1/gizmos")
		around.sending(crdOf("Plain", "example.org", "Namespaced", "")).cannot("through the gateway", "create -f -")
	}
	lime.sees("gizmos.tools.example.com", "get crd gizmos.tools.example.com")

	created, refused := atOnce(6, func(i int) error {
		_, err := pine.sending(crdOf(fmt.Sprint("Extra", i), "example.org", "Namespaced", "")).try("create -f -")
		return err
	})
	if created != 2 {
		t.Errorf("%d more CRDs were created, want 2 under a limit of 3; the others: %v", created, refused)
	}
}

func ownVolumes(t *testing.T) {
	admin := as(t, "admin")
	owner, _ := spaceOwner(t, "teak")
	volume := func(name, source string) string {
		return flowObject("v1 PersistentVolume", name,
			"spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteMany], "+source+"}")
	}
	const nfs = "nfs: {server: nfs.example.com, path: /exports/teak/data}"
	const reserved = ", claimRef: {namespace: default, name: data}"
	manifests := owner.sending(volume("data", nfs+reserved) + flowObject(
		"v1 PersistentVolumeClaim",
		"data",
		`spec: {volumeName: data, storageClassName: "", accessModes: [ReadWriteMany], `+
			`resources: {requests: {storage: 1Gi}}}`,
	))
	manifests.can("apply -f -")
	owner.soonSees("Bound data", "get pvc data", "-o=jsonpath={.status.phase} {.spec.volumeName}")
	manifests.prints("persistentvolume/data unchanged persistentvolumeclaim/data unchanged", "apply -f -")
	shows(t, owner.can("get pv,pvc"), "persistentvolume/data default/data", "teak")
	admin.sees("teak-default/data", "get pv data.teak.t.tenantgate.io")
	for source, why := range map[string]string{
		"hostPath: {path: /}" + reserved:                                         "can use only",
		"nfs: {server: nfs.example.com, path: /exports/teak-labs}" + reserved:    "can use only",
		"csi: {driver: disk.example.com, volumeHandle: teak/../acme}" + reserved: "can use only",
		nfs: "must be reserved",
		nfs + ", claimRef: {namespace: acme-web.real, name: data}":  "must be reserved",
		nfs + reserved + ", persistentVolumeReclaimPolicy: Recycle": "Retain",
		nfs + reserved + ", mountOptions: [addr=192.0.2.1]":         "mountOptions",
		"csi: {driver: disk.example.com, volumeHandle: teak/a, nodeStageSecretRef: " +
			"{namespace: kube-system.real, name: key}}" + reserved: "only Secrets",
	} {
		owner.sending(volume("other", source)).cannot(why, "create -f -")
	}
	owner.cannot("must be reserved", "patch pv data", `-p={"spec": {"claimRef": null}}`)

	// A later tenant of the same name must inherit nothing.
	admin.apply(ours("Tenant", "larch", `{identities: [{provider: corp, value: larch-inc}],
 owners: [{kind: User, name: "corp:larch:olga"}], `+spaceSettings+"}"))
	admin.soonSees("InEffect", "get tenant larch", readyReason)
	leaving := signedInTo(t, "larch", "olga").at("--space")
	leaving.sending(volume("data", strings.ReplaceAll(nfs, "teak", "larch")+reserved) +
		crdOf("Leftover", "example.org", "Cluster", "")).soonCan("apply -f -")
	admin.can("delete tenant larch")
	admin.cannot("not found", "get pv data.larch.t.tenantgate.io")
	admin.cannot("not found", "get crd leftovers.example.org.larch.t.tenantgate.io")
}
