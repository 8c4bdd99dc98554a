package files

import (
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
)

// entry is a document with the object that it stands for.
type entry struct {
	*document.Document
	object metav1.Object
	// modules says where each module of a RegoPolicy starts.
	modules []textStart
	// warnings say which parts of the object have no effect.
	warnings []string
}

// typedKinds is by name alone, so that a misspelt apiVersion can be pointed out.
var typedKinds = func() map[string]kinds.Kind {
	byName := map[string]kinds.Kind{}
	for _, kind := range kinds.With(kinds.InFiles) {
		byName[kind.Kind] = kind
	}
	return byName
}()

func decodeObject(doc *entry) error {
	written := doc.GroupVersionKind()
	kind, known := typedKinds[doc.Kind]
	switch {
	case strings.HasSuffix(written.Group, gatekeeper.Suffix):
		return nil // it needs the other files
	case doc.Kind == "" || doc.APIVersion == "":
		return doc.Errorf([]string{"kind"}, "expected an object with apiVersion and kind")
	case known && written == kind.GroupVersionKind:
		return decodeKnown(doc, kind)
	case written.GroupKind() == resourcev1.SchemeGroupVersion.WithKind("DeviceClass").GroupKind():
		return decodeKnown(doc, kind) // its beta versions have the same fields
	case known && !isOthersGroup(written.Group):
		return doc.Errorf([]string{"apiVersion"}, "the apiVersion of a %s is %s", doc.Kind, kind.GroupVersion())
	case strings.Contains(written.Group, "tenantgate"):
		return doc.Errorf([]string{"kind"}, "kind %q is not one of %s", doc.Kind, strings.Join(ourKinds(), ", "))
	case !kinds.MayExist(written.GroupKind()):
		return doc.Errorf([]string{"kind"}, "kind %q is not one of those of %s: check its spelling and its apiVersion",
			doc.Kind, doc.APIVersion)
	}
	// Quota may count it, or a guard look it up.
	other := &unstructured.Unstructured{}
	if err := other.UnmarshalJSON(doc.JSON); err != nil || other.GetName() == "" {
		return doc.Errorf([]string{"metadata"}, "metadata.name: a %s needs one", doc.Kind)
	}
	doc.object = other
	return nil
}

// isOthersGroup tells another project's Tenant or Role from one of ours or Kubernetes' with a misspelt apiVersion.
func isOthersGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") &&
		!strings.Contains(group, "tenantgate") && !strings.HasPrefix(group, "rbac.auth")
}

func ourKinds() (names []string) {
	for _, kind := range kinds.Ours() {
		names = append(names, kind.Kind)
	}
	return slices.Sorted(slices.Values(names))
}

// decodeKnown reads Kubernetes' kinds strictly too: a misspelt resourceNames would widen a role.
func decodeKnown(doc *entry, kind kinds.Kind) error {
	doc.object = kind.New()
	if err := doc.Decode(doc.object); err != nil {
		return err
	}
	switch {
	case doc.object.GetName() == "":
		return doc.Errorf([]string{"metadata", "name"}, "metadata.name: a %s needs one", doc.Kind)
	case !kind.Is(kinds.Namespaced) || doc.object.GetNamespace() != "":
	case kind.Group == "":
		doc.object.SetNamespace(metav1.NamespaceDefault)
	default:
		// kubectl would take it from its context, and policy must not depend on whose that is.
		return doc.Errorf([]string{"metadata", "namespace"}, "metadata.namespace: a %s needs one", doc.Kind)
	}
	return nil
}

func entriesOf(documents []*document.Document) []*entry {
	entries := make([]*entry, len(documents))
	for i, doc := range documents {
		entries[i] = &entry{Document: doc}
	}
	return entries
}
