// Package testworld gives unit tests a few tenants, and short ways to write
// users and requests.
package testworld

import (
	"context"
	_ "embed"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

//go:embed world.yaml
var world string

// World is a store that holds world.yaml, with a fake cluster that a test controls.
type World struct {
	*state.Store
	// Unseen holds namespaces that are not in the snapshot, but that a lookup finds. LookupErr fails every lookup.
	Unseen    map[string]*corev1.Namespace
	LookupErr error
	// UnseenRoles holds roles that only a lookup finds, by "NAMESPACE/NAME".
	UnseenRoles map[string]rbac.Rules
	// Objects holds the JSON of other objects that only a lookup finds, by "NAMESPACE/NAME".
	Objects map[string][]byte
	// Roles holds the roles that Keystone would return, by "USER SCOPE:ID". LookupErr fails these lookups too.
	Roles map[string][]string
	// NotLoaded, if set, is why there is no snapshot.
	NotLoaded error
}

// New loads world.yaml and more YAML documents. Admission is active.
func New(t testing.TB, options tenancy.Options, more ...string) *World {
	t.Helper()
	return Only(t, options, strings.Join(append([]string{world}, more...), "\n---\n"))
}

// Only is New without world.yaml.
func Only(t testing.TB, options tenancy.Options, policy string) *World {
	t.Helper()
	dir := Dir(t, "world.yaml", policy)
	loaded, err := (&files.Source{Dir: dir, Options: options, HasCluster: true, Sandbox: &World{}}).Load()
	if err != nil {
		t.Fatal(err)
	}
	w := &World{Unseen: map[string]*corev1.Namespace{}}
	w.Store = state.New(options, cluster{w}, slog.New(slog.DiscardHandler))
	w.SetFiles(loaded)
	w.SetAdmission(true)
	return w
}

// LookUpKeystoneRoles implements tenancy.Source.
func (w *World) LookUpKeystoneRoles(_ context.Context, lookup tenancy.RoleLookup) ([]string, error) {
	return w.Roles[fmt.Sprintf("%s %s:%s", lookup.User, lookup.Scope, lookup.ID)], w.LookupErr
}

// RunJob implements rego.Sandbox, in this process.
func (*World) RunJob(ctx context.Context, _ string, job *rego.Job) ([]rego.Outcome, error) {
	return rego.NewWorker().Run(ctx, job), nil
}

type cluster struct{ world *World }

func (c cluster) Current() error { return c.world.NotLoaded }

func (c cluster) LookUpNamespace(_ context.Context, lookup tenancy.Lookup) (*corev1.Namespace, error) {
	return c.world.Unseen[lookup.Namespace], c.world.LookupErr
}

func (c cluster) LookUpRole(_ context.Context, lookup tenancy.Lookup, name string) (rbac.Rules, error) {
	return c.world.UnseenRoles[lookup.Namespace+"/"+name], c.world.LookupErr
}

func (c cluster) LookUpObjects(
	_ context.Context, lookup tenancy.Lookup, _ schema.GroupVersionResource, name string,
) ([][]byte, error) {
	if found := c.world.Objects[lookup.Namespace+"/"+name]; found != nil {
		return [][]byte{found}, c.world.LookupErr
	}
	return nil, c.world.LookupErr
}

func (c cluster) SystemObjects(context.Context, schema.GroupVersionKind, func(string) bool) ([][]byte, error) {
	return nil, c.world.LookupErr
}

// Dir writes files, given as name and content in turn, to a new directory.
func Dir(t testing.TB, namesAndContents ...string) string {
	t.Helper()
	dir := t.TempDir()
	for file := range slices.Chunk(namesAndContents, 2) {
		if err := os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
