package admission

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var (
	namespaces        = schema.GroupResource{Resource: "namespaces"}
	services          = schema.GroupResource{Resource: "services"}
	resourceQuotas    = schema.GroupResource{Resource: "resourcequotas"}
	claims            = schema.GroupResource{Resource: "persistentvolumeclaims"}
	deviceClaims      = schema.ParseGroupResource(quota.DeviceClaims)
	tenants           = schema.GroupResource{Group: v1alpha1.Group, Resource: "tenants"}
	identityProviders = schema.GroupResource{Group: v1alpha1.Group, Resource: "identityproviders"}
	accessPolicies    = schema.GroupResource{Group: v1alpha1.Group, Resource: "accesspolicies"}
	regoPolicies      = schema.GroupResource{Group: v1alpha1.Group, Resource: "regopolicies"}
	roleTemplates     = schema.GroupResource{Group: v1alpha1.Group, Resource: "roletemplates"}
	roles             = schema.GroupResource{Group: rbacv1.GroupName, Resource: "roles"}
	roleBindings      = schema.GroupResource{Group: rbacv1.GroupName, Resource: "rolebindings"}
)

// request is one review with all that the guards need to judge it.
type request struct {
	*admissionv1.AdmissionRequest
	// ctx ends with the review.
	ctx      context.Context
	source   tenancy.Source
	options  *Options
	resource schema.GroupResource
	view     tenancy.View
	// namespace holds the object. It is empty for a Namespace itself, which is
	// judged from the objects in the review: the snapshot may lag behind them.
	namespace string
	place     tenancy.Place
	limiters  *sync.Map
	// workload is decoded once, for the guards that judge pods.
	workload *change[workload]
	warnings []string
	// annotations go to the API server's audit log.
	annotations map[string]string
	// regoFault is for the log, if a system policy failed.
	regoFault error
	// auditing is set for an object that exists already.
	auditing bool
	// compareUntil ends the escalation guard's time.
	compareUntil time.Time
}

func (a *Admitter) newRequest(ctx context.Context, review *admissionv1.AdmissionRequest) (*request, error) {
	r := &request{
		AdmissionRequest: review,
		ctx:              ctx,
		source:           a.source,
		limiters:         &a.limiters,
		options:          &a.options,
		resource:         schema.GroupResource{Group: review.Resource.Group, Resource: review.Resource.Resource},
	}
	if r.resource != namespaces {
		r.namespace = review.Namespace
	}
	var err error
	if r.view, err = tenancy.Resolve(ctx, a.source, userOf(review), r.namespace, true); err != nil {
		return nil, err
	}
	r.place = r.view.PlaceOf(r.namespace)
	return r, nil
}

func (r *request) annotate(key, value string) {
	if r.annotations == nil {
		r.annotations = map[string]string{}
	}
	r.annotations[key] = value
}

// userOf returns the caller of a review.
func userOf(review *admissionv1.AdmissionRequest) user.Info {
	who := &user.DefaultInfo{Name: review.UserInfo.Username, UID: review.UserInfo.UID, Groups: review.UserInfo.Groups}
	who.Extra = make(map[string][]string, len(review.UserInfo.Extra))
	for key, values := range review.UserInfo.Extra {
		who.Extra[key] = values
	}
	return who
}

// The API server asks nobody about this group, so it holds everything.
func (r *request) isMaster() bool {
	return r.view.Caller.IsSystem() && slices.Contains(r.UserInfo.Groups, user.SystemPrivilegedGroup)
}

func (r *request) creates() bool { return r.Operation == admissionv1.Create }
func (r *request) updates() bool { return r.Operation == admissionv1.Update }
func (r *request) deletes() bool { return r.Operation == admissionv1.Delete }

// changesOnlyLifecycle reports whether an update touches nothing but
// finalizers, owner references and what the API server maintains.
func (r *request) changesOnlyLifecycle() bool {
	if !r.updates() {
		return false
	}
	c, err := decode[map[string]any](r)
	if err != nil {
		return false
	}
	for _, object := range []map[string]any{c.old, c.new} {
		for _, field := range []string{
			"finalizers", "ownerReferences", "managedFields", "resourceVersion", "generation",
		} {
			unstructured.RemoveNestedField(object, "metadata", field)
		}
	}
	return reflect.DeepEqual(c.old, c.new)
}

// added returns what is in after and not in before.
func added[T comparable](before, after []T) []T {
	known := make(map[T]bool, len(before))
	for _, item := range before {
		known[item] = true
	}
	return slices.DeleteFunc(slices.Clone(after), func(item T) bool { return known[item] })
}
