package watches

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// Lenient accepts whatever JSON the API server has stored. One tenant's odd object must not end a shared watch.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

// Shape says where the facts are in an item.
type Shape struct {
	// IsTable is set if the item is a row, which has the object in it.
	IsTable bool
	// HasBody is set for a built-in kind whose facts are not all in its metadata.
	HasBody bool
}

// Facts are the fields of an object that decide who sees it.
type Facts struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels"`

	// ClaimNamespace and ReleasedAt are for a PersistentVolume, and IsGlobalDefault for a PriorityClass.
	ClaimNamespace string `json:"-"`
	// ReleasedAt is nil unless the volume's claim is gone. It is zero if the volume does not say when that happened.
	ReleasedAt      *time.Time `json:"-"`
	IsGlobalDefault bool       `json:"-"`

	itemType metav1.TypeMeta
}

// FactsOf reads an object, or a row of a Table.
func FactsOf(item []byte, shape Shape) (*Facts, error) {
	if shape.IsTable {
		var row struct {
			Object jsontext.Value `json:"object"`
		}
		if err := json.Unmarshal(item, &row, Lenient); err != nil {
			return nil, err
		}
		item = row.Object
	}
	var head struct {
		Kind       string `json:"kind"`
		APIVersion string `json:"apiVersion"`
		Metadata   Facts  `json:"metadata"`
	}
	if err := json.Unmarshal(item, &head, Lenient); err != nil {
		return nil, err
	}
	facts := &head.Metadata
	facts.itemType = metav1.TypeMeta{APIVersion: head.APIVersion, Kind: head.Kind}
	if !shape.HasBody {
		return facts, nil
	}
	var body struct {
		Spec struct {
			ClaimRef struct {
				Namespace string `json:"namespace"`
			} `json:"claimRef"`
		} `json:"spec"`
		Status struct {
			Phase corev1.PersistentVolumePhase `json:"phase"`
			Since time.Time                    `json:"lastPhaseTransitionTime"`
		} `json:"status"`
		GlobalDefault bool `json:"globalDefault"`
	}
	err := json.Unmarshal(item, &body, Lenient)
	facts.ClaimNamespace, facts.IsGlobalDefault = body.Spec.ClaimRef.Namespace, body.GlobalDefault
	if phase := body.Status.Phase; phase == corev1.VolumeReleased || phase == corev1.VolumeFailed {
		facts.ReleasedAt = &body.Status.Since
	}
	return facts, err
}

// Event is shared by all subscribers, and must not be changed.
type Event struct {
	Type    watch.EventType
	Version uint64
	*Facts
	// Item is the object, or its row of a Table.
	Item []byte

	columns []byte
}

type wireEvent struct {
	Type   watch.EventType `json:"type"`
	Object jsontext.Value  `json:"object"`
}

// parse returns an error event as an error. It drops the API server's message, which can name any tenant's object.
func (w wireEvent) parse(shape Shape) (_ *Event, err error) {
	if w.Type == watch.Error {
		var status struct {
			Code int `json:"code"`
		}
		if json.Unmarshal(w.Object, &status, Lenient) == nil && status.Code == http.StatusGone {
			return nil, ErrExpired
		}
		return nil, fmt.Errorf("the API server ended a watch with code %d", status.Code)
	}
	event := &Event{Type: w.Type, Item: w.Object}
	if shape.IsTable {
		err = event.unwrapRow(shape)
	} else {
		event.Facts, err = FactsOf(event.Item, shape)
	}
	if err == nil {
		event.Version, err = strconv.ParseUint(event.ResourceVersion, 10, 64)
	}
	return event, err
}

func (e *Event) unwrapRow(shape Shape) (err error) {
	var table struct {
		Metadata Facts            `json:"metadata"`
		Columns  jsontext.Value   `json:"columnDefinitions"`
		Rows     []jsontext.Value `json:"rows"`
	}
	if err := json.Unmarshal(e.Item, &table, Lenient); err != nil {
		return err
	}
	if table.Columns.Kind() == '[' {
		e.columns = table.Columns
	}
	switch {
	case e.Type == watch.Bookmark:
		e.Facts = &table.Metadata
		return nil
	case len(table.Rows) != 1:
		return errors.New("an event's Table does not have exactly one row")
	}
	e.Item = table.Rows[0]
	if e.Facts, err = FactsOf(e.Item, shape); err == nil {
		e.ResourceVersion = cmp.Or(e.ResourceVersion, table.Metadata.ResourceVersion)
	}
	return err
}
