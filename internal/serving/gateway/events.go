package gateway

import (
	"encoding/json"
	"net/http"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
)

// eventWriter writes the events of one watch as JSON.
type eventWriter struct {
	out    *reply
	format format
	// hasColumns is set once the client has a Table's columns. Only the first event has them.
	hasColumns bool
}

type table struct {
	metav1.TypeMeta `json:",inline"`

	Metadata metav1.ListMeta   `json:"metadata"`
	Columns  json.RawMessage   `json:"columnDefinitions"`
	Rows     []json.RawMessage `json:"rows"`
}

// item writes an event for an object, or for a row of a Table.
func (w *eventWriter) item(kind watch.EventType, item []byte, version string, columns []byte) error {
	if w.format.as != tableKind {
		return w.write(kind, item)
	}
	t := table{TypeMeta: w.format.typeOf(metav1.TypeMeta{}), Rows: []json.RawMessage{item}}
	t.Metadata.ResourceVersion = version
	if !w.hasColumns {
		t.Columns, w.hasColumns = columns, true
	}
	return w.encode(kind, t)
}

func (w *eventWriter) bookmark(plain metav1.TypeMeta, version uint64, endsInitialEvents bool) error {
	mark := object{TypeMeta: w.format.typeOf(plain)}
	mark.ResourceVersion = strconv.FormatUint(version, 10)
	if endsInitialEvents {
		mark.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: "true"}
	}
	return w.encode(watch.Bookmark, mark)
}

func (w *eventWriter) fail(cause error) error { return w.encode(watch.Error, statusOf(cause)) }

func (w *eventWriter) encode(kind watch.EventType, content any) error {
	encoded, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return w.write(kind, encoded)
}

func (w *eventWriter) write(kind watch.EventType, content []byte) (err error) {
	if kind != watch.Error {
		if content, err = w.out.translate(content, w.format.as == tableKind); err != nil {
			return err
		}
	}
	w.begin()
	for _, part := range [][]byte{[]byte(`{"type":"` + kind + `","object":`), content, []byte("}\n")} {
		if _, err := w.out.Write(part); err != nil {
			return err
		}
	}
	return nil
}

func (w *eventWriter) flush() error {
	w.begin()
	return w.out.FlushError()
}

func (w *eventWriter) begin() {
	if w.out.code == 0 {
		w.out.Header().Set("Content-Type", "application/json")
		w.out.Header().Set("Cache-Control", "no-cache, private")
		w.out.WriteHeader(http.StatusOK)
	}
}
