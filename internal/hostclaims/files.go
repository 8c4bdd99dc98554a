package hostclaims

import (
	"context"
	"encoding/json"
	"log/slog"
	"strconv"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/state"
)

// InMemory returns a Keeper for a single replica without a cluster. The hosts in use are those of the policy files.
func InMemory(store *state.Store, log *slog.Logger) *Keeper {
	return &Keeper{storage: &memory{}, backend: files{store}, index: newIndex(), snapshot: store.Snapshot, log: log}
}

// files has no versions, because an object in a file is never the result of an admitted write. So every claim lapses.
type files struct{ store *state.Store }

func (f files) watch(ctx context.Context, resource schema.GroupResource, into *index) {
	f.store.OnEachChange(ctx, func() {
		var objects []*object
		for _, raw := range f.store.FileObjects(resource, "", "") {
			// The metadata was validated when the file was loaded.
			if meta := new(metav1.PartialObjectMetadata); json.Unmarshal(raw, meta) == nil {
				meta.ResourceVersion = "" // a file can be the output of kubectl get
				objects = append(objects, newObject(resource, meta, raw))
			}
		}
		into.replace(resource, objects, 0)
	})
}

func (files) newest(context.Context, schema.GroupResource, string, string) (uint64, error) {
	return 0, nil
}

func (files) current(context.Context, schema.GroupResource) (uint64, error) { return 0, nil }

// memory is the storage of a replica that has no cluster.
type memory struct {
	mu      sync.Mutex
	content string
	writes  int
}

func (m *memory) read(context.Context) (*record, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.writes == 0 {
		return &record{version: "0"}, nil
	}
	return decodeRecord(m.content, strconv.Itoa(m.writes))
}

func (m *memory) compareAndSwap(_ context.Context, rec *record) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if rec.version != strconv.Itoa(m.writes) {
		return kube.ErrConflict
	}
	m.content = encode(rec)
	m.writes++
	return nil
}
