package gateway

import (
	"bufio"
	"bytes"
	"encoding/json"
	"net/http"

	jsonv2 "github.com/go-json-experiment/json"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// listBuffer is how much of a list is held back. A failure within that much is still answered with a Status.
const listBuffer = 128 << 10

func (q *query) list() (err error) {
	w := &walk{query: q, format: q.format, namespaces: namesOf(q.listable), limit: max(q.options.Limit, 0)}
	switch o := &q.options; {
	case o.Continue != "":
		if w.position, err = q.decodeContinue(o.Continue); err != nil {
			return err
		}
	case o.ResourceVersionMatch == metav1.ResourceVersionMatchExact:
		w.position.Version = o.ResourceVersion
	}
	isLatest := w.position.Version == ""

	q.out.Header().Set("Content-Type", "application/json")
	q.out.Header().Set("Cache-Control", "no-cache, private")
	out, separator := bufio.NewWriterSize(q.out, listBuffer), ""
	if q.format.as == tableKind {
		_, _ = out.WriteString(`{"rows":[`)
	} else {
		_, _ = out.WriteString(`{"items":[`)
	}
	w.visit = func(_ string, item []byte) (err error) {
		if names := q.out.names; names != nil {
			if item, err = names.Item(item, q.format.as == tableKind); err != nil {
				return err
			}
		}
		_, _ = out.WriteString(separator) // a bufio.Writer keeps its first error
		separator = ","
		_, err = out.Write(item)
		return err
	}
	if err := w.run(q.in.Context()); err != nil {
		return err
	}
	if q.attributes.Verb == "get" && w.visited == 0 {
		return q.notFound()
	}
	if isLatest && q.attributes.Verb == "list" {
		q.floor().listed(q.fingerprint, w.position.Version)
	}
	closing, err := jsonv2.Marshal(w.closingEnvelope())
	if err == nil {
		closing, err = q.out.translate(closing, false)
	}
	if err != nil {
		return err
	}
	_, _ = out.WriteString("],")
	_, _ = out.Write(append(closing[1:], '\n'))
	return out.Flush()
}

// closingEnvelope returns the fields that follow the items. They come last, because the continue token is known last.
func (w *walk) closingEnvelope() envelope {
	e := w.envelope
	e.Metadata = listMetadata{ResourceVersion: w.position.Version}
	if w.hasMore {
		e.Metadata.Continue = w.encodeContinue(w.position)
	}
	if w.format.as == metadataKind {
		itemType := w.format.typeOf(e.itemType())
		e.APIVersion, e.Kind = itemType.APIVersion, itemType.Kind+"List"
	}
	return e
}

// get lists by name, so the gateway's account needs no right to get. On some subresources, that right opens a shell.
func (q *query) get() error {
	if q.format.as == tableKind {
		return q.list()
	}
	var found []byte
	w := &walk{query: q, format: q.format, visit: func(_ string, item []byte) error {
		found = bytes.Clone(item)
		return nil
	}}
	err := w.run(q.in.Context())
	if err != nil {
		return err
	} else if found == nil {
		return q.notFound()
	}
	if found, err = withType(found, w.envelope.itemType()); err != nil {
		return err
	}
	return q.out.sendObject(http.StatusOK, json.RawMessage(found))
}

// notFound is the answer for another tenant's object too.
func (q *query) notFound() error {
	return apierrors.NewNotFound(resourceOf(&q.attributes), q.attributes.Name)
}
