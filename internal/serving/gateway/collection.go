package gateway

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
)

// envelope is a list or a Table without its items. It has no remainingItemCount, which could count other tenants'.
type envelope struct {
	Kind       string         `json:"kind"`
	APIVersion string         `json:"apiVersion"`
	Metadata   listMetadata   `json:"metadata"`
	Columns    jsontext.Value `json:"columnDefinitions,omitzero"`
}

type listMetadata struct {
	ResourceVersion string `json:"resourceVersion,omitzero"`
	Continue        string `json:"continue,omitzero"`
}

func (e *envelope) itemType() metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: e.APIVersion, Kind: strings.TrimSuffix(e.Kind, "List")}
}

// readCollection passes each item of a list or each row of a Table to visit, and holds only one at a time.
// It fills in the envelope as it goes. In a list of custom resources, the kind and the metadata follow the items.
func readCollection(body io.Reader, e *envelope, visit func(item []byte) error) (bytesRead int64, err error) {
	decoder := jsontext.NewDecoder(body, watches.Lenient)
	if opening, err := decoder.ReadToken(); err != nil || opening.Kind() != '{' {
		return 0, errors.Join(errors.New("the API server's list is not a JSON object"), err)
	}
	for err == nil && decoder.PeekKind() != '}' {
		err = readMember(decoder, e, visit)
	}
	return decoder.InputOffset(), err
}

func readMember(decoder *jsontext.Decoder, e *envelope, visit func(item []byte) error) error {
	name, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	switch name.String() {
	case "kind":
		return json.UnmarshalDecode(decoder, &e.Kind)
	case "apiVersion":
		return json.UnmarshalDecode(decoder, &e.APIVersion)
	case "metadata":
		return json.UnmarshalDecode(decoder, &e.Metadata)
	case "columnDefinitions":
		return json.UnmarshalDecode(decoder, &e.Columns)
	case "items", "rows":
		if decoder.PeekKind() == '[' {
			return readItems(decoder, visit)
		}
	}
	return decoder.SkipValue()
}

func readItems(decoder *jsontext.Decoder, visit func(item []byte) error) error {
	_, err := decoder.ReadToken()
	for err == nil && decoder.PeekKind() != ']' {
		var item jsontext.Value
		if item, err = decoder.ReadValue(); err == nil {
			err = visit(item)
		}
	}
	if err == nil {
		_, err = decoder.ReadToken()
	}
	return err
}

// withType returns an item that can stand alone. The items of a built-in list have no kind and no apiVersion.
func withType(item []byte, itemType metav1.TypeMeta) ([]byte, error) {
	var own struct {
		Kind string `json:"kind"`
	}
	if err := json.Unmarshal(item, &own, watches.Lenient); err != nil || own.Kind != "" {
		return item, err
	}
	head, err := json.Marshal(itemType)
	return slices.Concat(bytes.TrimSuffix(head, []byte("}")), []byte(","), item[1:]), err
}
