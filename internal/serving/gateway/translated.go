package gateway

import (
	"bufio"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// maxObject bounds a reply that is not a list. No stored object comes near it.
const maxObject = 32 << 20

// errSent keeps the proxy from copying a response that has been sent in translation.
var errSent = errors.New("the response has been sent")

var onlyJSON = strings.NewReplacer(
	runtime.ContentTypeProtobuf, runtime.ContentTypeJSON, runtime.ContentTypeYAML, runtime.ContentTypeJSON,
	runtime.ContentTypeCBORSequence, runtime.ContentTypeJSON, runtime.ContentTypeCBOR, runtime.ContentTypeJSON,
)

// needsTranslation is true for an object, and for the Status that refuses a stream.
func (r *request) needsTranslation(response *http.Response) bool {
	mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
	isRefusal := r.out.names != nil && r.attributes.Subresource != "proxy" &&
		response.StatusCode >= http.StatusBadRequest
	return (r.translatesBodies() || isRefusal) && mediaType == runtime.ContentTypeJSON &&
		response.Header.Get("Content-Encoding") == ""
}

// sendTranslated holds one object at a time.
func (g *Gateway) sendTranslated(r *request, response *http.Response) error {
	response.Header.Del("Content-Length")
	r.passWarnings(response)
	maps.Copy(r.out.Header(), response.Header)
	asked, _ := formatOf(r.in) // the API server has accepted it
	asTable, succeeded := asked.as == tableKind, response.StatusCode == http.StatusOK
	switch verb := r.attributes.Verb; {
	case succeeded && verb == "watch":
		return r.sendEvents(response.Body, asTable)
	case succeeded && (verb == "list" || verb == "deletecollection"):
		return r.sendCollection(response.Body)
	}
	content, err := readObject(response)
	if err != nil {
		return err
	}
	if response.StatusCode >= http.StatusMultipleChoices || r.attributes.Verb == "delete" {
		var status metav1.Status
		if json.Unmarshal(content, &status) == nil && status.TypeMeta == statusType {
			r.out.names.Status(&status)
			r.out.sendJSON(response.StatusCode, &status)
			return nil
		}
	}
	if response.StatusCode == http.StatusCreated && resourceOf(&r.attributes) == crds && !r.isDryRun() {
		g.awaitCRD(r, content)
	}
	if content, err = r.out.names.Object(content, asTable); err != nil {
		return err
	}
	r.out.WriteHeader(response.StatusCode)
	_, err = r.out.Write(content)
	return err
}

func readObject(response *http.Response) ([]byte, error) {
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxObject))
}

// passWarnings moves the API server's warnings to the reply.
func (r *request) passWarnings(response *http.Response) {
	warnings, _ := utilnet.ParseWarningHeaders(response.Header["Warning"])
	for _, warning := range warnings {
		if r.out.names != nil {
			warning.Text = r.out.names.Message(warning.Text)
		}
		r.out.warn(warning.Text)
	}
	response.Header.Del("Warning")
}

// awaitCRD waits, because the client's next request may be for the CRD's group, which is the tenant's own only then.
func (g *Gateway) awaitCRD(r *request, created []byte) {
	if facts, err := watches.FactsOf(created, watches.Shape{}); err == nil {
		g.await(r.in.Context(), func(s *tenancy.Snapshot) bool {
			return s.IsCustom(schema.ParseGroupResource(facts.Name))
		})
	}
}

func (r *request) sendEvents(body io.Reader, asTable bool) error {
	events := eventWriter{out: r.out}
	if asTable {
		events.format.as = tableKind
	}
	decoder := jsontext.NewDecoder(body, watches.Lenient)
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	for {
		if err := events.flush(); err != nil {
			return err
		} else if jsonv2.UnmarshalDecode(decoder, &event) != nil {
			return nil //nolint:nilerr // however the stream has ended, the client resumes from its last event
		} else if err := events.write(event.Type, event.Object); err != nil {
			return err
		}
	}
}

// sendCollection translates a list or a Table. The order of its members stays.
func (r *request) sendCollection(body io.Reader) error {
	decoder, out := jsontext.NewDecoder(body, watches.Lenient), bufio.NewWriterSize(r.out, listBuffer)
	_, err := decoder.ReadToken()
	for opening := "{"; err == nil && decoder.PeekKind() != '}'; opening = "," {
		var quoted jsontext.Value
		if quoted, err = decoder.ReadValue(); err == nil {
			_, _ = fmt.Fprintf(out, "%s%s:", opening, quoted) // a bufio.Writer keeps its first error
			err = r.sendMember(decoder, out, strings.Trim(string(quoted), `"`))
		}
	}
	if err != nil {
		return err
	}
	_, _ = out.WriteString("}\n")
	return out.Flush()
}

func (r *request) sendMember(decoder *jsontext.Decoder, out *bufio.Writer, name string) error {
	if name != "items" && name != "rows" || decoder.PeekKind() != '[' {
		value, err := decoder.ReadValue()
		if err == nil {
			value, err = r.out.names.Member(name, value)
		}
		_, _ = out.Write(value)
		return err
	}
	_ = out.WriteByte('[')
	defer func() { _ = out.WriteByte(']') }()
	separator := ""
	return readItems(decoder, func(item []byte) (err error) {
		if item, err = r.out.names.Item(item, name == "rows"); err == nil {
			_, _ = out.WriteString(separator)
			_, err = out.Write(item)
		}
		separator = ","
		return err
	})
}
