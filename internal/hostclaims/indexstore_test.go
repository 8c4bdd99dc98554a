package hostclaims

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/tools/cache"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

// A reflector looks for these interfaces at run time, and silently works without them.
var _ interface {
	cache.ReflectorStore
	cache.ReflectorBookmarkStore
	cache.TransformingStore
} = (*indexStore)(nil)

func TestIndexStore(t *testing.T) {
	resource := schema.GroupResource{Group: "networking.k8s.io", Resource: "ingresses"}
	ingress := func(name, version string) *unstructured.Unstructured {
		return &unstructured.Unstructured{Object: map[string]any{
			"metadata": map[string]any{"namespace": "acme-web", "name": name, "resourceVersion": version},
			"spec":     map[string]any{"rules": []any{map[string]any{"host": name + ".example.com"}}},
		}}
	}
	into := newIndex()
	store, feed := newIndexStore(resource, into), into.feeds[resource.String()]
	expect := func(wantReached uint64, wantNames ...string) {
		t.Helper()
		var names []string
		for _, o := range feed.objects {
			if names = append(names, o.name); len(o.hosts) != 1 {
				t.Errorf("%s has the hosts %v, want one", o.name, o.hosts)
			}
		}
		if slices.Sort(names); feed.reached != wantReached || !slices.Equal(names, wantNames) {
			t.Errorf("the index has %v at version %d, want %v at %d", names, feed.reached, wantNames, wantReached)
		}
	}

	streamed := testworld.Must(store.Transformer()(ingress("streamed", "1")))(t)
	if short, ok := streamed.(*summary); !ok || short.Name != "streamed" {
		t.Fatalf("a streamed list keeps %#v, want a summary with the object's name", streamed)
	}
	page := store.summarizePage(&unstructured.UnstructuredList{
		Items: []unstructured.Unstructured{*ingress("paged", "2")},
	})
	testworld.OK(t, store.Replace([]any{streamed, page.Items[0].Object}, "3"))
	expect(3, "paged", "streamed")
	testworld.OK(t, store.Add(ingress("added", "4")))
	testworld.OK(t, store.Delete(ingress("paged", "5")))
	expect(5, "added", "streamed")
	testworld.OK(t, store.Bookmark("6"))
	expect(6, "added", "streamed")
}
