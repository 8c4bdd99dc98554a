package ledger

import (
	"context"
	"encoding/json"
	"log/slog"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/internal/state"
)

// InMemory returns ledgers for one replica, whose usage is the objects in the policy files.
func InMemory(store *state.Store, log *slog.Logger) *Ledgers {
	return &Ledgers{
		storage: &memory{ledgers: map[string]stored{}}, world: files{store}, store: store, log: log,
		waiting: map[string][]*claim{},
	}
}

type files struct{ store *state.Store }

func (f files) watch(ctx context.Context, resource schema.GroupResource, into *observer, listed func(error)) {
	changed := make(chan struct{}, 1)
	f.store.Watch(ctx, func(state.Change) {
		select {
		case changed <- struct{}{}:
		default:
		}
	})
	for {
		var objects []metav1.Object
		for _, raw := range f.store.FileObjects(resource, "", "") {
			// It was checked when it was read.
			if object := quota.NewObject(resource); json.Unmarshal(raw, object) == nil {
				objects = append(objects, object)
			}
		}
		into.replace(resource, objects, 0)
		listed(nil)
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// A file's object is never the result of an admitted write, so it has no version.
func (f files) fetch(_ context.Context, slot quota.Slot) (object quota.Object, _ error) {
	if len(f.store.FileObjects(schema.ParseGroupResource(slot.Resource), slot.Namespace, slot.Name)) > 0 {
		object.UID = "in a file"
	}
	return object, nil
}

// No other replica writes these ledgers, and a file has no status.

func (files) follow(context.Context, func(string, bool)) {}

func (files) report(context.Context, string, *Usage, *trouble) error { return nil }
