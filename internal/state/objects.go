package state

import (
	"context"
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// FileObjects returns the JSON of the files' objects of a resource. An empty namespace or name matches any.
func (s *Store) FileObjects(resource schema.GroupResource, namespace, name string) (found [][]byte) {
	for key, object := range s.published.Load().inFiles {
		typed, ok := object.(runtime.Object)
		if _, isCopy := object.(*tenancy.InventoryObject); isCopy || !ok ||
			namespace != "" && key.Namespace != namespace || name != "" && key.Name != name {
			continue
		}
		if kinds.ResourceOf(typed.GetObjectKind().GroupVersionKind()).GroupResource() == resource {
			raw, _ := json.Marshal(object) // cannot fail: the object came from JSON
			found = append(found, raw)
		}
	}
	return found
}

// LookUpObjects is part of tenancy.Source.
func (s *Store) LookUpObjects(
	ctx context.Context, lookup tenancy.Lookup, resource schema.GroupResource, name string,
) ([][]byte, error) {
	found := s.FileObjects(resource, lookup.Namespace, name)
	if resource == corev1.Resource("pods") && name != "" && s.cluster != nil {
		more, err := s.cluster.LookUpObjects(ctx, lookup, resource.WithVersion("v1"), name)
		return append(found, more...), err
	}
	s.mu.Lock()
	crd, _ := s.inCluster.get(Key{Kind: CRDKind, Name: resource.String()}).(*apiextensionsv1.CustomResourceDefinition)
	unreadable := s.unreadable[CRDKind]
	s.mu.Unlock()
	if unreadable != nil || crd == nil || len(crd.Spec.Versions) == 0 {
		return found, unreadable
	}
	if name == "" {
		more, err := s.cluster.SystemObjects(ctx,
			schema.GroupVersionKind{
				Group: resource.Group, Version: crd.Spec.Versions[0].Name, Kind: crd.Spec.Names.Kind,
			},
			func(namespace string) bool {
				return !s.published.Load().snapshot.PlaceOf(namespace).IsTenantNamespace()
			})
		return append(found, more...), err
	}
	more, err := s.cluster.LookUpObjects(ctx, lookup, resource.WithVersion(crd.Spec.Versions[0].Name), name)
	return append(found, more...), err
}

// EachFileObject visits the files' Kubernetes objects, in one namespace or everywhere.
func (s *Store) EachFileObject(
	namespace string, wanted func(schema.GroupResource) bool,
	visit func(resource string, object *unstructured.Unstructured) error,
) error {
	for key, object := range s.published.Load().inFiles {
		var whole unstructured.Unstructured
		raw, _ := json.Marshal(object)
		if _, isCopy := object.(*tenancy.InventoryObject); isCopy || namespace != "" && key.Namespace != namespace ||
			whole.UnmarshalJSON(raw) != nil {
			continue // an ABAC or .rego file has no kind
		}
		resource := kinds.ResourceOf(whole.GroupVersionKind())
		if !wanted(resource.GroupResource()) {
			continue
		}
		if err := visit(resource.Resource, &whole); err != nil {
			return err
		}
	}
	return nil
}

// LookUpNamespace is part of tenancy.Source.
func (s *Store) LookUpNamespace(ctx context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	if s.cluster == nil {
		return nil, nil
	}
	return s.cluster.LookUpNamespace(ctx, lookup)
}

// LookUpRole is part of tenancy.Source.
func (s *Store) LookUpRole(ctx context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	if s.cluster == nil {
		return nil, nil
	}
	return s.cluster.LookUpRole(ctx, lookup, name)
}

// SystemSecret returns a Secret of the system's home, or nil. It must not be changed.
func (s *Store) SystemSecret(name string) (*corev1.Secret, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	secret, _ := s.inCluster.get(Key{SecretKind, v1alpha1.SystemHome, name}).(*corev1.Secret)
	return secret, s.unreadable[SecretKind]
}
