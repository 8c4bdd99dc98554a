package copies

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

// digestKey is not a valid annotation key. The API server rejects it, so only trim can have set it.
const digestKey = "digest of the copy"

func digestOf(object *unstructured.Unstructured) string {
	// This cannot fail, because the object came from JSON. The encoder sorts map keys, so the digest is stable.
	encoded, _ := json.Marshal([]any{
		content(object), object.GetLabels(), object.GetAnnotations(), object.GetOwnerReferences(),
	})
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// trim reduces a cached copy to its identity and digest. This saves memory: there is one copy for each source in each
// namespace.
func trim(object *unstructured.Unstructured) {
	if object.GetAnnotations()[digestKey] != "" {
		return
	}
	stub := cluster.Stub(object)
	stub.SetAnnotations(map[string]string{v1alpha1.SourceAnnotation: keyOf(object).source, digestKey: digestOf(object)})
	*object = *stub
}
