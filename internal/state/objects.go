package state

import (
	"context"
	"encoding/json"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// FileObjects returns the JSON of the files' objects of a resource. An empty namespace or name matches any.
func (s *Store) FileObjects(resource schema.GroupResource, namespace, name string) (found [][]byte) {
	for key, object := range s.published.Load().inFiles {
		typed, ok := object.(runtime.Object)
		if !ok || namespace != "" && key.Namespace != namespace || name != "" && key.Name != name {
			continue
		}
		if plural, _ := meta.UnsafeGuessKindToResource(typed.GetObjectKind().GroupVersionKind()); plural.GroupResource() == resource {
			raw, _ := json.Marshal(object) // it came from JSON
			found = append(found, raw)
		}
	}
	return found
}

// LookUpObjects is part of tenancy.Source.
func (s *Store) LookUpObjects(ctx context.Context, lookup tenancy.Lookup, resource schema.GroupResource, name string) ([][]byte, error) {
	found := s.FileObjects(resource, lookup.Namespace, name)
	s.mu.Lock()
	crd, _ := s.inCluster[Key{Kind: "CustomResourceDefinition", Name: resource.String()}].(*apiextensionsv1.CustomResourceDefinition)
	s.mu.Unlock()
	if crd == nil || len(crd.Spec.Versions) == 0 {
		return found, nil
	}
	more, err := s.cluster.LookUpObjects(ctx, lookup, resource.WithVersion(crd.Spec.Versions[0].Name), name)
	return append(found, more...), err
}
