package inspect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Objects is a Source that can also list what exists.
type Objects interface {
	tenancy.Source
	EachObject(ctx context.Context, namespace string, wanted func(schema.GroupResource) bool, visit func(
		resource string, object *unstructured.Unstructured,
	) error) error
}

// Breach is an existing object with a reason why it would not be admitted.
type Breach struct {
	Tenant string `json:"tenant"`
	Object Object `json:"object"`
	admission.Breach
}

// Breaches are sorted by tenant.
type Breaches []Breach

// Audit checks the objects in tenants' namespaces, or all objects if everywhere is true. If it returns an error, the
// list is incomplete.
func Audit(ctx context.Context, source Objects, namespace, tenant string, everywhere bool) (Breaches, error) {
	snapshot, err := source.Snapshot()
	if err != nil {
		return nil, err
	}
	if namespace != "" && snapshot.Namespace(namespace) == nil || tenant != "" && snapshot.Tenant(tenant) == nil {
		return nil, fmt.Errorf("%q does not exist", strings.Trim(tenant+"/"+namespace, "/"))
	}
	admitter, found := admission.New(source, admission.Options{}), Breaches{}
	err = source.EachObject(ctx, namespace, v1alpha1.ReachesAdmission,
		func(resource string, object *unstructured.Unstructured) error {
			space := v1alpha1.SystemTenant
			if name := object.GetNamespace(); name != "" {
				space = snapshot.PlaceOf(name).Space()
			} else if resource == "namespaces" {
				space = snapshot.PlaceOf(object.GetName()).Space()
			}
			if tenant != "" && space != tenant ||
				space == v1alpha1.SystemTenant && !everywhere && tenant+namespace == "" {
				return nil
			}
			breaches, err := admitter.Audit(ctx, resource, object)
			for _, breach := range breaches {
				found = append(found, Breach{
					space, Object{Kind: object.GetKind(), Namespace: object.GetNamespace(), Name: object.GetName()},
					breach,
				})
			}
			return err
		})
	slices.SortStableFunc(found, func(a, b Breach) int { return slices.Compare(a.row(), b.row()) })
	return found, err
}

func (b Breach) row() []string {
	return []string{
		b.Tenant, b.Object.Namespace, b.Object.Kind + "/" + b.Object.Name, b.Rule, string(b.Enforcement), b.Message,
	}
}

// Rows implements Report.
func (list Breaches) Rows() [][]string {
	rows := [][]string{{"TENANT", "NAMESPACE", "OBJECT", "RULE", "ENFORCEMENT", "MESSAGE"}}
	for _, breach := range list {
		rows = append(rows, breach.row())
	}
	return rows
}
