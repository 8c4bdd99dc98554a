package tenancy

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
)

// StaticSource is a Source that has one snapshot and does no I/O. It suits tests, and programs that embed tenantgate.
//
// A review that needs more than the snapshot is refused. That includes one that a tenant's RegoPolicy matches.
type StaticSource struct{ snapshot *Snapshot }

var _ Source = StaticSource{}

// NewStaticSource returns a Source that always answers from the snapshot.
func NewStaticSource(snapshot *Snapshot) StaticSource { return StaticSource{snapshot} }

// Snapshot implements Source.
func (s StaticSource) Snapshot() (*Snapshot, error) {
	if s.snapshot == nil {
		return nil, ErrNotLoaded
	}
	return s.snapshot, nil
}

// LookUpNamespace finds nothing, because the snapshot has every namespace.
func (StaticSource) LookUpNamespace(context.Context, Lookup) (*corev1.Namespace, error) {
	return nil, nil
}

// LookUpRole finds nothing, because the snapshot has every role.
func (StaticSource) LookUpRole(context.Context, Lookup, string) (rbac.Rules, error) { return nil, nil }

// LookUpKeystoneRoles finds nothing, so a Keystone user has only the roles in its token.
func (StaticSource) LookUpKeystoneRoles(context.Context, RoleLookup) ([]string, error) {
	return nil, nil
}

// LookUpObjects fails for a resource that could have objects, because a snapshot does not keep them.
func (s StaticSource) LookUpObjects(
	_ context.Context, _ Lookup, resource schema.GroupResource, _ string,
) ([][]byte, error) {
	if IsBuiltIn(resource.Group) || s.snapshot.IsCustom(resource) {
		return nil, fmt.Errorf("a static source cannot read %s", resource)
	}
	return nil, nil
}

// RunJob always fails, because a tenant's Rego can run safely only in a separate process.
func (StaticSource) RunJob(context.Context, string, *rego.Job) ([]rego.Outcome, error) {
	return nil, errors.New("there is no sandbox to run it in")
}
