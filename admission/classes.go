package admission

import (
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func validClass(r *request) error {
	if !r.view.Caller.IsSystem() {
		return refusal.ClassForbidden.With()
	}
	err := ifSpecChanges(r, func(r *request, c change[*v1alpha1.TenantClass]) error {
		r.warnOfIgnored(c.new)
		if ceiling := c.new.Spec.Ceiling; ceiling != "" && r.view.Role("", ceiling) == nil {
			r.warnings = append(r.warnings, fmt.Sprintf(
				"every request in this class's tenants is denied until the ClusterRole %.253q exists", ceiling))
		}
		return r.canKeep(c.new.Spec.Objects)
	})
	if err != nil {
		return err
	}
	c, err := decode[v1alpha1.TenantClass](r)
	if key := v1alpha1.DefaultClassAnnotation; err != nil || c.old.Annotations[key] == c.new.Annotations[key] {
		return err
	}
	if errs := c.new.Validate(); len(errs) > 0 {
		return refusal.ObjectInvalid.With(errs.ToAggregate().Error())
	}
	_, err = r.view.With(&c.new).DefaultClass()
	if refused, ok := errors.AsType[*refusal.Refusal](err); ok && refused.Code == refusal.TwoDefaultClasses {
		return err
	}
	return nil
}

// canKeep refuses an entry of spec.objects that the controller could not keep in a namespace.
func (r *request) canKeep(objects []runtime.RawExtension) error {
	errs := r.view.CheckObjects(objects)
	for i := 0; len(errs) == 0 && r.options.Copied != nil && i < len(objects); i++ {
		var header metav1.TypeMeta
		_ = json.Unmarshal(objects[i].Raw, &header) // the object has been validated
		if kind := header.GroupVersionKind(); !slices.Contains(r.options.Copied, kind) {
			errs = append(errs, field.Invalid(field.NewPath("spec", "objects").Index(i).Child("kind"), kindName(kind),
				"tenantgate does not copy this kind: check it and its apiVersion, or add it to policy.publishKinds"))
		}
	}
	if len(errs) > 0 {
		return refusal.ObjectInvalid.With(errs.ToAggregate().Error())
	}
	return nil
}

func kindName(kind schema.GroupVersionKind) string {
	return kind.GroupVersion().String() + "/" + kind.Kind
}

// validClassChoice judges a change of a Tenant's spec.class. The class may be missing, because it can be applied later.
func validClassChoice(r *request, c change[*v1alpha1.Tenant]) error {
	name := c.new.Spec.Class
	if name == "" && c.old.Spec.Class != "" {
		r.warnings = append(r.warnings,
			fmt.Sprintf("this update removes spec.class, so the limits of class %q no longer apply", c.old.Spec.Class))
	}
	if name == "" || name == c.old.Spec.Class {
		return nil
	}
	switch class := r.view.Class(name); {
	case class == nil:
		r.warnings = append(r.warnings,
			fmt.Sprintf("TenantClass %q does not exist, so nothing can be written in this tenant until it does", name))
	case class.Deleting:
		return refusal.ClassDeleting.With(name)
	}
	keepsQuota := len(c.old.Spec.Quota) > 0 && equality.Semantic.DeepEqual(c.old.Spec.Quota, c.new.Spec.Quota)
	if r.updates() && c.old.Spec.Class == "" && keepsQuota {
		r.warnings = append(r.warnings, "this Tenant's own spec.quota and spec.defaultRequests override the class: "+
			"remove them if they are only the defaults that tenantgate filled in")
	}
	return nil
}

// deletionLocks refuses two deletions even to a system caller: that of a class in use, and that of a Tenant with
// spec.preventDeletion.
func deletionLocks(r *request) error {
	if r.resource == tenants {
		c, err := decode[v1alpha1.Tenant](r)
		if err == nil && c.old.Spec.PreventDeletion {
			return refusal.DeletionPrevented.With(c.old.Name)
		}
		return err
	}
	if !r.view.Caller.IsSystem() {
		return refusal.ClassForbidden.With()
	}
	c, err := decode[metav1.PartialObjectMetadata](r)
	if err != nil {
		return err
	}
	for tenant := range r.view.TenantsOfClass(c.old.Name) {
		// The finalizer keeps the class in force. Admitting the request lets a tool prune a class before its Tenants.
		if !slices.Contains(c.old.Finalizers, v1alpha1.TenantsFinalizer) {
			return refusal.ClassInUse.With(c.old.Name, tenant.Name)
		}
		r.warnings = append(r.warnings, fmt.Sprintf(
			"class %q is in use by tenant %q, and stays in force until no Tenant names it", c.old.Name, tenant.Name))
		break
	}
	return nil
}
