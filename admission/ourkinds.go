package admission

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var ourKinds = func() map[schema.GroupResource]v1alpha1.Resource {
	byResource := map[schema.GroupResource]v1alpha1.Resource{}
	for _, resource := range v1alpha1.Resources() {
		byResource[schema.GroupResource{Group: v1alpha1.Group, Resource: resource.Name}] = resource
	}
	return byResource
}()

// ifSpecChanges runs the checks that all our kinds share, and then those of one kind.
func ifSpecChanges[T v1alpha1.Object](r *request, check func(*request, change[T]) error) error {
	c, err := r.validChange()
	if c == nil {
		return err
	}
	before, _ := c.old.(T)
	after, ok := c.new.(T)
	if !ok {
		return fmt.Errorf("the check of %s expects another type than %T", r.resource, c.new)
	}
	return check(r, change[T]{before, after})
}

// validChange decodes and validates an object of our kinds. It returns nil for any other kind. It also returns nil for
// an update that keeps the spec, so that the labels and finalizers of an invalid object can still be changed.
func (r *request) validChange() (*change[v1alpha1.Object], error) {
	kind, isOurs := ourKinds[r.resource]
	if !isOurs {
		return nil, nil
	}
	c := &change[v1alpha1.Object]{kind.New(), kind.New()}
	if err := r.decodeInto(c.old, c.new); err != nil {
		return nil, err
	}
	if err := r.notInFiles(c.new); err != nil {
		return nil, err
	}
	if err := r.hasOnlyKnownFields(specOf(c.new).Type()); err != nil {
		return nil, err
	}
	if r.updates() && equality.Semantic.DeepEqual(specOf(c.old).Interface(), specOf(c.new).Interface()) {
		return nil, nil
	}
	if kind.Namespaced {
		if err := r.isInHome(reflect.TypeOf(c.new).Elem().Name()); err != nil {
			return nil, err
		}
		c.new.SetNamespace(r.namespace)
	}
	validate := c.new.Validate
	if stricter, ok := c.new.(interface{ ValidateInCluster() field.ErrorList }); ok {
		validate = stricter.ValidateInCluster
	}
	if errs := validate(); len(errs) > 0 {
		return nil, refusal.ObjectInvalid.With(errs.ToAggregate().Error())
	}
	return c, nil
}

func specOf(object v1alpha1.Object) reflect.Value {
	return reflect.ValueOf(object).Elem().FieldByName("Spec")
}

// hasOnlyKnownFields checks only the spec, because a newer API server may add fields to the metadata.
func (r *request) hasOnlyKnownFields(spec reflect.Type) error {
	var object struct {
		Spec jsontext.Value `json:"spec"`
	}
	if err := decodeSide(r.Object, &object); err != nil || object.Spec == nil {
		return err
	}
	if err := json.Unmarshal(object.Spec, reflect.New(spec).Interface(), json.RejectUnknownMembers(true)); err != nil {
		return refusal.ObjectInvalid.With("spec." + jsonfault.Of(err).String())
	}
	return nil
}

func (r *request) isInHome(kind string) error {
	if r.namespace == v1alpha1.SystemHome || r.place.Namespace != nil && r.place.Namespace.IsHome() {
		return nil
	}
	article := "a "
	if strings.ContainsAny(kind[:1], "AEIOU") {
		article = "an "
	}
	return refusal.NotInHome.With(article+kind, v1alpha1.Home(r.view.Caller.Tenant.Name))
}
