package subjectaccessreview_test

import (
	"fmt"
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func ownCRD(plural, tenant, scope string) string {
	return fmt.Sprintf(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
 metadata: {name: %s.example.com.%s.t.tenantgate.io, annotations: {multi-tenancy.k8s.io/published: "true"}},
 spec: {group: example.com.%[2]s.t.tenantgate.io, scope: %s, names: {plural: %[1]s, kind: K}}}`, plural, tenant, scope)
}

func TestOwnObjects(t *testing.T) {
	const (
		fay, crds = "fay@fir", "customresourcedefinitions.apiextensions.k8s.io"
		ofFir     = ".example.com.fir.t.tenantgate.io"
	)
	w := world(t,
		testworld.Ours("Tenant", "fir", "{owners: [{kind: User, name: fay}], allow: {customResourceDefinitions: 1}}"),
		"{apiVersion: v1, kind: Namespace, metadata: {name: tenant-fir, labels: {tenantgate.io/tenant: fir}}}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: fir-web, labels: {tenantgate.io/tenant: fir}}}",
		ownCRD("plans", "fir", "Cluster"), ownCRD("parts", "fir", "Namespaced"),
		`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reader, namespace: tenant-fir},
 rules: [{apiGroups: [example.com], resources: [plans, parts], verbs: [get]}]}`,
		testworld.Binding("tenant-fir", "Role/reader", "User/wide"),
		testworld.Binding("fir-web", "ClusterRole/reader.fir.t.tenantgate.io", "User/narrow"),
		testworld.Binding("acme-web", "ClusterRole/reader.fir.t.tenantgate.io", "User/thief"),
		testworld.Binding("", "ClusterRole/cluster-admin", "User/alice"))
	check(t, w, []scenario{
		{fay, "create " + crds, allow, ""},
		{fay, "patch " + crds + " plans" + ofFir, allow, ""},
		{fay, "delete persistentvolumes a.fir.t.tenantgate.io", allow, ""},
		{fay, "deletecollection plans" + ofFir, allow, ""},
		{fay, "create parts" + ofFir + " in fir-web", allow, ""},
		{"wide@fir", "get plans" + ofFir + " a", allow, ""},
		{"narrow@fir", "get parts" + ofFir + " a in fir-web", allow, ""},

		{"narrow@fir", "get plans" + ofFir + " a in fir-web", noOpinion, "RoleBinding"},
		{"thief@acme", "get parts.example.com a in acme-web", noOpinion, ""},
		{"wide@fir", "create " + crds, deny, "needs an owner"},
		{fay, "create " + crds + " plans.example.com", deny, "whole cluster"},
		{fay, "deletecollection " + crds, deny, "whole cluster"},
		{fay, "list parts" + ofFir, deny, "across all namespaces"},
		{fay, "create persistentvolumes", deny, "volumeSources"},
		{fay, "patch persistentvolumes a.fir.t.tenantgate.io", deny, "volumeSources"},
		{fay, "update " + crds + "/status plans" + ofFir, deny, "status"},
		{fay, "create validatingwebhookconfigurations.admissionregistration.k8s.io", deny, "every tenant's requests"},
		{alice, "create " + crds, deny, "customResourceDefinitions"},
		{alice, "create parts" + ofFir + " in acme-web", deny, ""},
		{alice, "list plans" + ofFir, deny, "whole cluster"},
		{alice, "delete " + crds + " plans" + ofFir, deny, "whole cluster"},
		{alice, "delete " + crds + " plans.example.com.missing.t.tenantgate.io", deny, "whole cluster"},
	})
	w.SetOwnObjectsUnseen(true)
	check(t, w, []scenario{
		{fay, "create " + crds, deny, "manifests"},
		{fay, "create plans" + ofFir, deny, "manifests"},
		{fay, "get plans" + ofFir + " a", allow, ""},
	})
}
