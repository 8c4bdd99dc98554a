package admission_test

import (
	"fmt"
	"testing"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const fay = "fay@fir"

func worldWithFir(t *testing.T) *testworld.World {
	return testworld.New(t, tenancy.Options{SelfService: 1},
		testworld.Ours("Tenant", "fir", `{owners: [{kind: User, name: fay}], allow: {customResourceDefinitions: 1,
 volumeSources: [{csiDriver: disk, prefix: "$(tenant)_", attributes: [tier]},
  {nfsServer: nfs, prefix: /x/$(tenant)}]}}`),
		testworld.Ours("Tenant", "rocket123, labels: {tenantgate.io/name: rocket}", "{}"),
		"{apiVersion: v1, kind: Namespace, metadata: {name: fir-web, labels: {tenantgate.io/tenant: fir}}}",
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: as.example.com},
 spec: {group: example.com, scope: Cluster, names: {plural: as, kind: A, shortNames: [aa]}}}`)
}

func TestOwnCRDs(t *testing.T) {
	const create = "CREATE customresourcedefinitions.apiextensions.k8s.io"
	crd := func(group, annotations, spec string) string {
		return fmt.Sprintf("{metadata: {name: as.%s, annotations: {%s}}, spec: {group: %[1]s, %[3]s}}",
			group, annotations, spec)
	}
	const own = "example.com.fir.t.tenantgate.io"
	w := worldWithFir(t)
	check(t, w, []scenario{
		{fay, create, "", crd(own, "tenantgate.io/short-names: 'a,b'", ""), ""},
		{ops, create, "", crd("example.org", "", "conversion: {strategy: Webhook}"), ""},
		{"nina@fir", create, "", crd(own, "", ""), "needs an owner"},
		{alice, create, "", crd(own, "", ""), "would not be your tenant's own"},
		{alice, create, "", crd("example.com.gone.t.tenantgate.io", "", ""), "would not be your tenant's own"},
		{alice, create, "", crd("example.com.acme.t.tenantgate.io", "", ""), "cannot have CRDs"},
		{fay, create, "", crd("example.org", "", ""), "would not be your tenant's own"},
		{fay, create, "", crd("fir.t.tenantgate.io", "", ""), "cannot be a tenant's own"},
		{fay, create, "", crd("apps.fir.t.tenantgate.io", "", ""), "cannot be a tenant's own"},
		{fay, create, "", crd("tenantgate.io.fir.t.tenantgate.io", "", ""), "cannot be a tenant's own"},
		{fay, create, "", crd("a.b.acme.t.tenantgate.io.fir.t.tenantgate.io", "", ""), "cannot be a tenant's own"},
		{fay, create, "", crd(own, "", "names: {plural: ns}"), "short name"},
		{fay, create, "", crd(own, "", "names: {plural: bs, kind: Aa}"), "short name"},
		{fay, create, "", crd(own, "", "names: {plural: as, kind: Aa}"), ""},
		{fay, create, "", crd(own, "", "names: {categories: [all]}"), "everybody's kubectl"},
		{fay, create, "", crd(own, "tenantgate.io/categories: 'A B'", ""), "lower-case"},
		{fay, create, "", crd(own, "", "versions: [{},{},{},{},{},{},{},{},{},{},{}]"), "10 versions"},
	})
	checkWith(t, admission.New(w, admission.Options{MaxCRDs: 1}), []scenario{
		{fay, create, "", crd(own, "", ""), "as many CRDs as its operator allows"},
	})
}

func TestOwnVolumes(t *testing.T) {
	volume := func(annotations, source string) string {
		return fmt.Sprintf(`{metadata: {name: a.fir.t.tenantgate.io, annotations: {%s}}, spec: {%s,
 persistentVolumeReclaimPolicy: Retain, claimRef: {namespace: fir-web, name: a}}}`, annotations, source)
	}
	const create, nfs = "CREATE persistentvolumes", "nfs: {server: nfs, path: /x/fir}"
	const claim = "CREATE persistentvolumeclaims a in fir-web"
	check(t, worldWithFir(t), []scenario{
		{fay, create, "", volume("", nfs), ""},
		{fay, create, "", volume("", "csi: {driver: disk, volumeHandle: fir_1, volumeAttributes: {tier: a}}"), ""},
		{fay, create, "", volume("", "csi: {driver: disk, volumeHandle: fir_1, volumeAttributes: {share: /}}"), "only"},
		{fay, create, "", volume("", "csi: {driver: disk, volumeHandle: fir-labs_1}"), "only CSI driver disk"},
		{fay, create, "", volume("", "nfs: {server: nfs, path: /x/fir/../acme}"), "NFS server nfs in /x/fir"},
		{fay, create, "", volume("", "nfs: {server: other, path: /x/fir}"), "only"},
		{fay, create, "", volume("volume.beta.kubernetes.io/mount-options: addr=x", nfs), "annotation"},
		{fay, claim, "", withSpec("a", "{volumeName: a.fir.t.tenantgate.io}"), ""},
		{fay, claim, "", withSpec("a", "{volumeName: a}"), "existingVolumes"},
		{
			controller, "UPDATE persistentvolumeclaims a in acme-web", withSpec("a", "{}"),
			withSpec("a", "{volumeName: a.fir.t.tenantgate.io}"), "another tenant's",
		},
		{
			fay,
			create,
			"",
			volume(
				"",
				"csi: {driver: disk, volumeHandle: fir_1, nodeStageSecretRef: {namespace: fir-later}}",
			),
			"Secrets",
		},
	})
}

func TestChosenNames(t *testing.T) {
	const name = "tenantgate.io/name: "
	organization := func(chosen string) string {
		return fmt.Sprintf(`{metadata: {name: new1, labels: {%s}},
 spec: {creator: {tenant: acme, name: alice}, owners: [{kind: User, name: alice, tenant: acme}]}}`, name+chosen)
	}
	check(t, worldWithFir(t), []scenario{
		{alice, "CREATE namespaces", "", object("acme-x", ofAcme+", "+name+"shop"), ""},
		{alice, "CREATE namespaces", "", object("acme-x", ofAcme+", "+name+"web"), "not available"},
		{alice, "CREATE namespaces", "", object("acme-x", ofAcme+", "+name+"Web.real"), "not available"},
		{alice, "UPDATE namespaces", object("acme-x", ofAcme), object("acme-x", ofAcme+", "+name+"a"), "operator"},
		{alice, "CREATE tenants.tenantgate.io", "", organization("rocket"), ""},
		{alice, "CREATE tenants.tenantgate.io", "", organization("globex"), ""},
		{alice, "CREATE tenants.tenantgate.io", "", organization("all"), "not available"},
	})
}
