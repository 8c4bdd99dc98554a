package files

import (
	"slices"
	"strings"

	resourcev1 "k8s.io/api/resource/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
)

// entry is a document, together with the object that was decoded or converted from it.
type entry struct {
	*document.Document
	object metav1.Object
	// modules says where each module of a RegoPolicy starts.
	modules []textStart
	// warnings say which parts of the object have no effect.
	warnings []string
}

// typedKinds is indexed by kind without the group, so that a misspelt apiVersion can be reported.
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
		return nil // convertGatekeeper decodes it, when all files are read
	case doc.Kind == "" || doc.APIVersion == "":
		return doc.Errorf([]string{"kind"}, "expected an object with apiVersion and kind")
	case known && written == kind.GroupVersionKind:
		return decodeKnown(doc, kind)
	case written.GroupKind() == resourcev1.SchemeGroupVersion.WithKind("DeviceClass").GroupKind():
		return decodeKnown(doc, kind) // its beta versions have the same fields
	case known && !isThirdPartyGroup(written.Group):
		return doc.Errorf([]string{"apiVersion"}, "the apiVersion of a %s is %s", doc.Kind, kind.GroupVersion())
	case strings.Contains(written.Group, "tenantgate"):
		return doc.Errorf([]string{"kind"}, "kind %q is not one of %s", doc.Kind, strings.Join(ourKinds(), ", "))
	case !kinds.MayExist(written.GroupKind()):
		return doc.Errorf([]string{"kind"}, "kind %q is not one of those of %s: check its spelling and its apiVersion",
			doc.Kind, doc.APIVersion)
	}
	// Keep an object of any other kind, because quota may count it or a guard may look it up.
	other := &unstructured.Unstructured{}
	if err := other.UnmarshalJSON(doc.JSON); err != nil || other.GetName() == "" {
		return doc.Errorf([]string{"metadata"}, "metadata.name: a %s needs one", doc.Kind)
	}
	doc.object = other
	return nil
}

// isThirdPartyGroup reports whether a group belongs to another project, which may have its own Tenant or Role kind. Any
// other group is taken for a misspelling of tenantgate's group or of a Kubernetes group.
func isThirdPartyGroup(group string) bool {
	return strings.Contains(group, ".") && !strings.HasSuffix(group, ".k8s.io") &&
		!strings.Contains(group, "tenantgate") && !strings.HasPrefix(group, "rbac.auth")
}

func ourKinds() (names []string) {
	for _, kind := range kinds.Ours() {
		names = append(names, kind.Kind)
	}
	return slices.Sorted(slices.Values(names))
}

// decodeKnown rejects unknown fields, in Kubernetes' kinds too. A misspelt resourceNames would make a role allow more.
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
		// kubectl would use its context's namespace, but policy must not depend on anyone's kubeconfig.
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

// decode skips the ABAC file, and the files that an IdentityProvider names as inputs, such as a clouds.yaml. It has to
// parse every file first, to learn which files those are.
func (s *Source) decode(paths []string) ([]*entry, []error) {
	type result struct {
		documents []*entry
		errs      []error
	}
	results := make([]result, len(paths))
	inputs := fileStats{}
	inputs.stat(s.ABACFile)
	for i, path := range paths {
		content, err := s.readFile(path)
		if err != nil {
			results[i].errs = []error{err}
			continue
		}
		results[i].documents, results[i].errs = s.decodeFile(path, content)
		for _, doc := range results[i].documents {
			if provider, ok := doc.object.(*v1alpha1.IdentityProvider); ok {
				for _, input := range provider.Spec.Inputs() {
					inputs.stat(s.resolve(input.File))
				}
			}
		}
	}
	var all result
	for i, path := range paths {
		// Never skip a file that contains objects: they would be ignored silently.
		if len(results[i].documents) > 0 || !inputs.containsFile(s.read[path]) {
			all.documents, all.errs = append(all.documents, results[i].documents...),
				append(all.errs, results[i].errs...)
		}
	}
	return all.documents, all.errs
}

func (s *Source) decodeFile(path string, content []byte) (decoded []*entry, errs []error) {
	documents, errs := document.Parse(path, content)
	for _, doc := range entriesOf(documents) {
		if doc.Kind == ScenarioKind && s.Paths != nil {
			continue
		}
		if err := decodeObject(doc); err != nil {
			errs = append(errs, err)
		} else {
			decoded = append(decoded, doc)
		}
	}
	return decoded, errs
}
