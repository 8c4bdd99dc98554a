package ledger

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// summary is what the observer needs of one object. A reflector holds every object of a resource until its list is
// complete, so it is given summaries to hold.
type summary struct {
	metav1.TypeMeta
	// ObjectMeta has only the namespace, the name, the UID and the resourceVersion.
	metav1.ObjectMeta
	// tenant is the value of the tenant label.
	tenant string
	usage  quota.Amounts
}

// DeepCopyObject implements runtime.Object. No field of a summary is ever changed in place.
func (s *summary) DeepCopyObject() runtime.Object { return new(*s) }

// summarizePage replaces the objects of one page of a list with their summaries.
func (o *observer) summarizePage(resource schema.GroupResource, page runtime.Object) (runtime.Object, error) {
	position, err := meta.ListAccessor(page)
	if err != nil {
		return nil, err
	}
	summaries := &metav1.List{
		ListMeta: metav1.ListMeta{ResourceVersion: position.GetResourceVersion(), Continue: position.GetContinue()},
	}
	return summaries, meta.EachListItem(page, func(item runtime.Object) error {
		object, err := meta.Accessor(item)
		if err == nil {
			summaries.Items = append(summaries.Items, runtime.RawExtension{Object: o.summarize(resource, object)})
		}
		return err
	})
}

// summarize returns a summary unchanged.
func (o *observer) summarize(resource schema.GroupResource, object metav1.Object) *summary {
	if already, ok := object.(*summary); ok {
		return already
	}
	return &summary{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: object.GetNamespace(), Name: object.GetName(), UID: object.GetUID(),
			ResourceVersion: object.GetResourceVersion(),
		},
		tenant: object.GetLabels()[v1alpha1.TenantKey], usage: o.share(resource, quota.Usage(resource, object)),
	}
}

// usageKey identifies a usage that consists only of a count and a size. Sizes are rounded, so there are few keys.
type usageKey struct {
	resource schema.GroupResource
	names    int
	size     int64
}

func (o *observer) share(resource schema.GroupResource, usage quota.Amounts) quota.Amounts {
	if needsFullObject(resource) && !v1alpha1.IsPolicyResource(resource) {
		return usage
	}
	size := usage[corev1.ResourceName(v1alpha1.BytesPrefix+resource.String())]
	key := usageKey{resource, len(usage), size.Value()}
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.shared[key] == nil {
		o.shared[key] = usage
	}
	return o.shared[key]
}

// needsFullObject reports whether the quota needs more than an object's metadata.
func needsFullObject(resource schema.GroupResource) bool {
	_, onlyCounted := quota.NewObject(resource).(*metav1.PartialObjectMetadata)
	return !onlyCounted
}
