package kinds

import (
	"testing"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

func TestCustomKinds(t *testing.T) {
	for kind, want := range map[string]string{
		"Gateway": "gateways", "RegoPolicy": "regopolicies", "Mailbox": "mailboxes", "Elasticsearch": "elasticsearches",
		"Prometheus": "prometheuses", "VM": "vms", "AzureClusterIdentity": "azureclusteridentities",
	} {
		if got := ResourceOf(schema.GroupVersionKind{Kind: kind}).Resource; got != want {
			t.Errorf("%s: got %q, want %q", kind, got, want)
		}
	}
}

func TestBuiltInKinds(t *testing.T) {
	for kind := range scheme.Scheme.AllKnownTypes() {
		want, _ := meta.UnsafeGuessKindToResource(kind) // which is right for these
		if scheme.Scheme.Recognizes(kind.GroupVersion().WithKind(kind.Kind+"List")) && ResourceOf(kind) != want {
			t.Errorf("got %v, want %v", ResourceOf(kind), want)
		}
	}
}
