package controller

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// flowPrecedence comes just before the built-in FlowSchemas for service accounts and for all other users.
const flowPrecedence = 8900

// syncFlowSchema puts all of a tenant's requests into one flow. The API server then queues tenants fairly, no matter
// how many users each has.
func (t *term) syncFlowSchema(ctx context.Context, snapshot *tenancy.Snapshot, name string) error {
	if t.PriorityLevel == "" || t.AuditOnly || name == v1alpha1.SystemTenant {
		return nil
	}
	schemaName := install.Name + "-" + name
	if snapshot.Tenant(name) == nil {
		t.flowSchemas.Delete(name)
		return client.IgnoreNotFound(
			t.Client.Delete(ctx, &flowcontrolv1.FlowSchema{ObjectMeta: metav1.ObjectMeta{Name: schemaName}}))
	}
	subjects := []flowcontrolv1.Subject{
		{
			Kind:  flowcontrolv1.SubjectKindGroup,
			Group: &flowcontrolv1.GroupSubject{Name: v1alpha1.TenantGroupPrefix + name},
		},
	}
	for _, namespace := range slices.SortedFunc(snapshot.NamespacesOf(name), func(a, b *tenancy.Namespace) int {
		return strings.Compare(a.Name, b.Name)
	}) {
		subjects = append(subjects, flowcontrolv1.Subject{
			Kind:           flowcontrolv1.SubjectKindServiceAccount,
			ServiceAccount: &flowcontrolv1.ServiceAccountSubject{Namespace: namespace.Name, Name: "*"},
		})
	}
	schema := install.FlowSchema(schemaName, t.PriorityLevel, flowPrecedence, subjects)
	wanted, err := json.Marshal(schema)
	if written, _ := t.flowSchemas.Load(name); err != nil || written == string(wanted) {
		return err
	}
	if err = t.put(ctx, schema); err == nil {
		t.flowSchemas.Store(name, string(wanted))
	}
	return err
}
