package kinds_test

import (
	"os"
	"reflect"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestEveryPolicyKindReachesTheSnapshot(t *testing.T) {
	empty := tenancy.New(tenancy.Options{})
	for _, kind := range kinds.With(kinds.Policy) {
		object := kind.New()
		// A binding without a role or a subject is dropped, and so is a class that is not a default.
		const content = `{metadata: {name: x, annotations: {storageclass.kubernetes.io/is-default-class: "true",
			ingressclass.kubernetes.io/is-default-class: "true"}},
			roleRef: {kind: ClusterRole}, subjects: [{kind: User, name: u}]}`
		if err := yaml.Unmarshal([]byte(content), object); err != nil {
			t.Fatal(err)
		}
		if kind.Is(kinds.Namespaced) {
			object.SetNamespace("tenant-acme")
		}
		with := empty.With(object)
		if reflect.DeepEqual(with, empty) {
			t.Errorf("Snapshot.With ignores a %s", kind.Kind)
		}
		if reflect.DeepEqual(with.Without(object), with) {
			t.Errorf("Snapshot.Without ignores a %s", kind.Kind)
		}
	}
}

func TestOurRowsMatchTheCRDs(t *testing.T) {
	const dir = "../install/crds/"
	files, err := os.ReadDir(dir)
	if err != nil || len(files) != len(kinds.Ours()) {
		t.Fatalf("there are %d CRDs and %d rows (%v)", len(files), len(kinds.Ours()), err)
	}
	for _, kind := range kinds.Ours() {
		var crd apiextensionsv1.CustomResourceDefinition
		content, err := os.ReadFile(dir + kind.Group + "_" + kind.Resource + ".yaml")
		if err == nil {
			err = yaml.Unmarshal(content, &crd)
		}
		isNamespaced := crd.Spec.Scope == apiextensionsv1.NamespaceScoped
		if err != nil || crd.Spec.Names.Kind != kind.Kind || isNamespaced != kind.Is(kinds.Namespaced) {
			t.Errorf("%s: its CRD has the kind %q and the scope %q (%v)", kind.Kind, crd.Spec.Names.Kind,
				crd.Spec.Scope, err)
		}
	}
}
