package admission

import (
	"errors"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/refusal"
)

// change is an object before and after. A side that the operation lacks is the zero T.
type change[T any] struct{ old, new T }

func decode[T any](r *request) (*change[T], error) {
	var c change[T]
	if err := r.decodeInto(&c.old, &c.new); err != nil {
		return nil, err
	}
	return &c, nil
}

func (r *request) decodeInto(before, after any) error {
	if !r.creates() {
		if err := decodeSide(r.OldObject, before); err != nil {
			return err
		}
	}
	if r.deletes() {
		return nil
	}
	return decodeSide(r.Object, after)
}

func decodeSide(raw runtime.RawExtension, into any) error {
	if len(raw.Raw) == 0 {
		return refusal.ObjectMissing.With()
	}
	if w, isWorkload := into.(*workload); isWorkload && quickWorkload.Decode(raw.Raw, w) {
		return nil
	}
	switch err := json.Unmarshal(raw.Raw, into, boundedQuantities); {
	case errors.Is(err, errHugeQuantity):
		fault := jsonfault.Fault{Path: jsonfault.Of(err).Path, Cause: errHugeQuantity.Error()}
		return refusal.ObjectInvalid.With(fault.String())
	case err != nil:
		return refusal.ObjectUnreadable.With(jsonfault.Of(err).String())
	}
	return nil
}
