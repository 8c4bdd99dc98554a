// Package capsule turns Capsule's Tenants into tenantgate's objects. It decides what each field becomes, and whether
// a field that cannot be carried over leaves the tenant with more freedom than it had.
package capsule

import (
	"errors"
	"maps"
	"reflect"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// Options say how Capsule's people are known to tenantgate.
type Options struct {
	// MembersFrom is the tenant that everybody signs in to.
	MembersFrom string
	// TrimPrefix is removed from the names of users and groups. NamePrefix is then put before them.
	TrimPrefix, NamePrefix string
	// NoClasses keeps all settings on the Tenants.
	NoClasses bool
}

// Result is the outcome of an import.
type Result struct {
	// Objects are in the order in which they must be applied.
	Objects []runtime.Object
	// Findings name the fields and objects that were not carried over as they were.
	Findings []Finding
	// Hints say what holds for the import as a whole.
	Hints []string
	// Tenants is the number of imported Tenants. Whole is the number of those that have no finding.
	Tenants, Whole int
}

// Loosens reports whether a finding is Looser. The objects must then not be used unless the operator agrees.
func (r *Result) Loosens() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Effect == Looser })
}

// Import converts the Tenants among the documents.
func Import(documents []*document.Document, options Options) (*Result, error) {
	in, err := readInput(documents)
	if err != nil {
		return nil, err
	}
	result := &Result{Tenants: len(in.tenants)}
	var all []*conversion
	var errs []error
	for _, from := range in.tenants {
		c := &conversion{sourceTenant: from, input: in, options: options}
		c.convert()
		all, errs = append(all, c), append(errs, c.errs...)
		if len(c.findings) == 0 {
			result.Whole++
		}
		result.Findings = append(result.Findings, c.findings...)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	result.Findings = append(result.Findings, in.leftOver()...)
	var classes []*v1alpha1.TenantClass
	if !options.NoClasses {
		classes = shareSettings(all)
	}
	result.Objects, result.Hints = inApplyOrder(classes, all), hints(options, len(classes) > 0, all)
	return result, nil
}

// conversion holds what is made from one Tenant.
type conversion struct {
	*sourceTenant
	input   *input
	options Options

	tenant     *v1alpha1.Tenant
	settings   v1alpha1.Settings
	defaults   v1alpha1.Defaults
	metadata   v1alpha1.Metadata
	namespaces []*metav1.PartialObjectMetadata
	bindings   []*rbacv1.RoleBinding
}

var specPath = field.NewPath("spec")

func (c *conversion) convert() {
	if err := v1alpha1.ValidateTenantName(c.Name); err != nil {
		c.fail(field.NewPath("metadata", "name"), "%q cannot be a tenant's name: %v", c.Name, err)
		return
	}
	if c.Name == v1alpha1.SystemTenant || c.Name == c.options.MembersFrom {
		c.fail(field.NewPath("metadata", "name"), "%q is the name of the system, or that of --members-from", c.Name)
		return
	}
	c.tenant = &v1alpha1.Tenant{
		TypeMeta: kinds.OurType("Tenant"),
		ObjectMeta: metav1.ObjectMeta{
			Name: c.Name, Labels: map[string]string{},
			Annotations: map[string]string{},
		},
		Spec: v1alpha1.TenantSpec{MembersFrom: c.options.MembersFrom},
	}
	// The first step moves v1beta1's annotations into the spec.
	for _, step := range []func(){
		c.tenantMetadata, c.switches, c.owners, c.roleBindings, c.quotas, c.objects, c.nodes, c.classes, c.images,
		c.ingresses, c.services, c.objectMetadata, c.rules, c.wildcardHosts, c.labelNamespaces,
	} {
		step()
	}
	if !reflect.ValueOf(c.metadata).IsZero() {
		c.settings.Metadata = &c.metadata
	}
	if !reflect.ValueOf(c.defaults).IsZero() {
		c.settings.Defaults = &c.defaults
	}
	c.tenant.Spec.SetSettings(c.settings)
	for _, err := range c.tenant.Validate() {
		c.fail(specPath, "the imported Tenant would be invalid: %v", err)
	}
}

func (c *conversion) switches() {
	c.tenant.Spec.ReadOnly, c.tenant.Spec.PreventDeletion = c.Spec.Cordoned, c.Spec.PreventDeletion
	if isFalse(c.Spec.ForceTenantPrefix) {
		c.report(Stricter, specPath.Child("forceTenantPrefix"), "the name of a new namespace needs the tenant's prefix")
	}
	if isSet(c.Spec.Data) {
		c.report(Dropped, specPath.Child("data"), "settings have no variables but $(tenant) and $(namespace)")
	}
}

// inApplyOrder puts each home before its Tenant. Otherwise kubectl and the controller would race to create it.
func inApplyOrder(classes []*v1alpha1.TenantClass, all []*conversion) (objects []runtime.Object) {
	for _, class := range classes {
		objects = append(objects, class)
	}
	if slices.ContainsFunc(all, func(c *conversion) bool { return c.tenant.Labels[wildcardLabel] != "" }) {
		objects = append(objects, wildcardPolicy())
	}
	for _, c := range all {
		for _, namespace := range c.namespaces {
			objects = append(objects, namespace)
		}
	}
	for _, c := range all {
		objects = append(objects, c.tenant)
	}
	for _, c := range all {
		for _, binding := range c.bindings {
			objects = append(objects, binding)
		}
	}
	return objects
}

// faultOf returns why settings are invalid, or "". It lets one entry be judged before it joins the tenant's settings.
func faultOf(settings v1alpha1.Settings) string {
	class := v1alpha1.TenantClass{ObjectMeta: metav1.ObjectMeta{Name: "sample"}, Spec: settings}
	if errs := class.Validate(); len(errs) > 0 {
		return errs[0].Detail
	}
	return ""
}

func isFalse(value *bool) bool { return value != nil && !*value }

func sortedKeys[M ~map[K]V, K ~string, V any](m M) []K { return slices.Sorted(maps.Keys(m)) }

func appendNew[T comparable](list []T, entries ...T) []T {
	for _, entry := range entries {
		if !slices.Contains(list, entry) {
			list = append(list, entry)
		}
	}
	return list
}
