package kinds_test

import (
	"reflect"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The clientset has a method for each resource, which takes a namespace unless the resource is cluster-scoped.
func TestBuiltInResourcesAgreeWithClientGo(t *testing.T) {
	groups := map[reflect.Type]string{}
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		groups[goType] = kind.Group
	}
	snapshot, checked := tenancy.New(tenancy.Options{}), 0
	for version := range reflect.TypeFor[kubernetes.Interface]().Methods() {
		for getter := range version.Type.Out(0).Methods() {
			if getter.Type.NumOut() != 1 || getter.Type.Out(0).Kind() != reflect.Interface ||
				version.Name == "Discovery" {
				continue
			}
			create, exists := getter.Type.Out(0).MethodByName("Create")
			if !exists || version.Name == "ExtensionsV1beta1" { // no API server has served that since 1.22
				continue
			}
			resource := schema.GroupResource{
				Group: groups[create.Type.Out(0).Elem()], Resource: strings.ToLower(getter.Name),
			}
			_, isStored := getter.Type.Out(0).MethodByName("List")
			if checked++; !tenancy.IsBuiltIn(resource.Group) ||
				snapshot.IsClusterScoped(resource) != (getter.Type.NumIn() == 0) {
				t.Errorf("the table of built-in groups is wrong about %s", resource)
			}
			if kinds.IsStored(resource) != isStored {
				t.Errorf("IsStored(%s) is not %v", resource, isStored)
			}
		}
	}
	if checked < 100 {
		t.Errorf("only %d resources were found", checked)
	}
}
