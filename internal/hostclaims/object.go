package hostclaims

import (
	"cmp"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/hosts"
)

// object is what the index keeps of an Ingress or a Gateway API object. It does not change.
type object struct {
	resource        schema.GroupResource
	namespace, name string
	uid             types.UID
	version         uint64
	// created is in Unix seconds.
	created int64
	hosts   []string
}

func newObject(resource schema.GroupResource, meta metav1.Object, raw []byte) *object {
	// An object that cannot be read holds no hosts. Admission refuses to write one.
	names, _, _ := hosts.Of(resource, raw)
	return &object{
		resource: resource, namespace: meta.GetNamespace(), name: meta.GetName(), uid: meta.GetUID(),
		version: parseVersion(meta.GetResourceVersion()), created: meta.GetCreationTimestamp().Unix(), hosts: names,
	}
}

func (o *object) key() string { return keyOf(o.resource.String(), o.namespace, o.name) }

func keyOf(resource, namespace, name string) string { return resource + "/" + namespace + "/" + name }

// isOlderThan orders objects of the same second by namespace, so that all replicas agree.
func (o *object) isOlderThan(other *object) bool {
	return cmp.Or(cmp.Compare(o.created, other.created), strings.Compare(o.namespace, other.namespace)) < 0
}

func (o *object) hasListeners() bool {
	return o.resource.Resource == "gateways" || o.resource.Resource == "listenersets"
}

// parseVersion returns 0 for an object from a file, which has no resourceVersion.
func parseVersion(resourceVersion string) uint64 {
	version, _ := strconv.ParseUint(resourceVersion, 10, 64)
	return version
}
