package ledger

import (
	"strings"
	"unique"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// summary is what the observer needs of one object.
type summary struct {
	counted
	// countedIn is a namespace. A Namespace is counted in itself, and a tenant's own cluster-scoped object in a made-up
	// namespace of that tenant's. The cluster's own CRDs and volumes are counted nowhere.
	countedIn string
	// tenant is set for an object that says whose namespace that is.
	tenant string
}

func (o *observer) summarize(resource schema.GroupResource, object metav1.Object) summary {
	seen := summary{countedIn: object.GetNamespace(), counted: counted{
		objectKey: objectKey{unique.Make(resource.String()), object.GetName()},
		uid:       hashOf(object.GetUID()), version: version(object.GetResourceVersion()),
		usage: o.usages.Share(quota.Usage(resource, object)),
	}}
	if seen.isNamespace() {
		seen.countedIn, seen.tenant = seen.name, object.GetLabels()[v1alpha1.TenantKey]
	} else if owner := tenancy.OwnerOf(resource, seen.name); owner != "" && seen.countedIn == "" {
		seen.countedIn, seen.tenant = clusterScoped+owner, owner
	}
	return seen
}

func byName(a, b summary) int { return strings.Compare(a.name, b.name) }
