package admission

import (
	"errors"
	"regexp"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/jsonfault"
)

// change is an object before and after. A side that the operation lacks is the zero T.
type change[T any] struct{ old, new T }

func decode[T any](r *request) (*change[T], error) {
	var c change[T]
	if !r.creates() {
		if err := decodeSide(r.OldObject, &c.old); err != nil {
			return nil, err
		}
	}
	if !r.deletes() {
		if err := decodeSide(r.Object, &c.new); err != nil {
			return nil, err
		}
	}
	return &c, nil
}

func decodeSide(raw runtime.RawExtension, into any) error {
	if len(raw.Raw) == 0 {
		return refuse("the review lacks an object that its operation needs")
	}
	switch err := json.Unmarshal(raw.Raw, into, boundedQuantities); {
	case errors.Is(err, errHugeQuantity):
		return refuse("%v", jsonfault.Fault{Path: jsonfault.Of(err).Path, Cause: errHugeQuantity.Error()})
	case err != nil:
		return refuse("the object cannot be read: %s", jsonfault.Of(err))
	}
	return nil
}

const maxQuantityLength = 64

var (
	hugeExponent    = regexp.MustCompile(`[eE][-+]?\d{3}`)
	errHugeQuantity = errors.New("a quantity can have at most 64 characters, and an exponent of at most two digits")

	// Parsing or adding a quantity such as 1e100000000 takes minutes, and cannot be cancelled.
	boundedQuantities = json.WithUnmarshalers(json.UnmarshalFunc(func(text []byte, into *resource.Quantity) error {
		if len(text) > maxQuantityLength+len(`""`) || hugeExponent.Match(text) {
			return errHugeQuantity
		}
		return into.UnmarshalJSON(text)
	}))
)
