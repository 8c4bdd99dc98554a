package ledger

import (
	"context"
	"encoding/json"
	"log/slog"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/state"
)

// InMemory returns ledgers for a single replica without a cluster. They count the objects in the policy files.
func InMemory(store *state.Store, log *slog.Logger) *Ledgers {
	return &Ledgers{
		storage: &memory{ledgers: map[string]stored{}}, backend: files{store}, store: store, log: log,
		waiting: map[string][]*request{},
	}
}

type files struct{ store *state.Store }

func (f files) watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	f.store.OnEachChange(ctx, func() {
		var objects []summary
		for _, raw := range f.store.FileObjects(resource, "", "") {
			// The object was validated when its file was loaded.
			if object := quota.NewObject(resource); json.Unmarshal(raw, object) == nil {
				objects = append(objects, into.summarize(resource, object))
			}
		}
		into.replace(resource, objects, 0)
		listed(nil)
	})
}

// fetch returns no version, because an object in a file is never the result of an admitted write.
func (f files) fetch(_ context.Context, slot quota.Slot) (object quota.Object, _ error) {
	if len(f.store.FileObjects(schema.ParseGroupResource(slot.Resource), slot.Namespace, slot.Name)) > 0 {
		object.UID = "in a file"
	}
	return object, nil
}

// watchLedgers does nothing, because no other replica writes these ledgers.
func (files) watchLedgers(context.Context, func(string, bool)) {}

// report does nothing, because a Tenant in a file has no status.
func (files) report(context.Context, string, *Usage, *problem) error { return nil }
