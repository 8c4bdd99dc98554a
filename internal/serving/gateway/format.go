package gateway

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"
)

const (
	tableKind    = "Table"
	metadataKind = "PartialObjectMetadata"
)

// format says in which shape objects are sent. The encoding is always JSON, which every client can read.
type format struct {
	// as is empty, tableKind or metadataKind. version is that of the group meta.k8s.io.
	as, version string
	// rows says what the rows of a Table include.
	rows metav1.IncludeObjectPolicy
}

var onlyMetadata = format{as: metadataKind, version: "v1"}

var mediaTypes = []runtime.SerializerInfo{
	{MediaType: runtime.ContentTypeJSON, MediaTypeType: "application", MediaTypeSubType: "json"},
	{MediaType: runtime.ContentTypeYAML, MediaTypeType: "application", MediaTypeSubType: "yaml"},
	{MediaType: runtime.ContentTypeCBOR, MediaTypeType: "application", MediaTypeSubType: "cbor"},
	{MediaType: runtime.ContentTypeProtobuf, MediaTypeType: "application", MediaTypeSubType: "vnd.kubernetes.protobuf"},
}

// conversions tells the negotiation which values of "as" the gateway offers.
type conversions struct{}

func (conversions) AllowsMediaTypeTransform(_, _ string, target *schema.GroupVersionKind) bool {
	return target == nil ||
		target.Group == metav1.GroupName && slices.Contains([]string{"v1", "v1beta1"}, target.Version) &&
			slices.Contains([]string{tableKind, metadataKind, metadataKind + "List"}, target.Kind)
}

func (conversions) AllowsServerVersion(string) bool { return false }

func (conversions) AllowsStreamSchema(stream string) bool { return stream == "watch" }

func formatOf(in *http.Request) (format, error) {
	options, ok := negotiation.NegotiateMediaTypeOptions(in.Header.Get("Accept"), mediaTypes, conversions{})
	if !ok {
		return format{}, genericError(http.StatusNotAcceptable)
	} else if options.Convert == nil {
		return format{}, nil
	}
	f := format{as: strings.TrimSuffix(options.Convert.Kind, "List"), version: options.Convert.Version}
	if f.as != tableKind {
		return f, nil
	}
	f.rows = cmp.Or(metav1.IncludeObjectPolicy(in.URL.Query().Get("includeObject")), metav1.IncludeMetadata)
	switch f.rows {
	case metav1.IncludeNone, metav1.IncludeMetadata, metav1.IncludeObject:
		return f, nil
	}
	return f, apierrors.NewBadRequest("includeObject must be None, Metadata or Object")
}

// withFacts returns the nearest format that has what a filter reads. needsBody is set if that is more than metadata.
func (f format) withFacts(needsBody bool) format {
	switch {
	case f.as == tableKind && needsBody:
		f.rows = metav1.IncludeObject
	case f.rows == metav1.IncludeNone:
		f.rows = metav1.IncludeMetadata
	case needsBody:
		return format{}
	}
	return f
}

// ask returns the Accept header for a list or a watch, and adds to the query what else the format needs.
func (f format) ask(query url.Values, isList bool) (accept string) {
	as := f.as
	switch {
	case as == "":
		return runtime.ContentTypeJSON
	case as == tableKind:
		query.Set("includeObject", string(f.rows))
	case isList:
		as += "List"
	}
	return runtime.ContentTypeJSON + ";as=" + as + ";g=" + metav1.GroupName + ";v=" + f.version
}

// typeOf returns the type under which an object of the given type is sent.
func (f format) typeOf(plain metav1.TypeMeta) metav1.TypeMeta {
	if f.as == "" {
		return plain
	}
	return metav1.TypeMeta{APIVersion: metav1.GroupName + "/" + f.version, Kind: f.as}
}

type row struct {
	Cells      json.RawMessage `json:"cells"`
	Conditions json.RawMessage `json:"conditions,omitempty"`
	Object     json.RawMessage `json:"object"`
}

// convert redacts an object or a row, and brings it from the format in which it was read to this one.
func (f format) convert(item []byte, from format, redact func(*object) error) (_ []byte, err error) {
	if f == from && redact == nil {
		return item, nil
	}
	if f.as != tableKind {
		return f.convertObject(item, f.as == metadataKind, redact)
	}
	var r row
	if err := json.Unmarshal(item, &r); err != nil {
		return nil, err
	}
	if f.rows == metav1.IncludeNone {
		r.Object = nil
	} else if r.Object, err = f.convertObject(r.Object, f.rows == metav1.IncludeMetadata, redact); err != nil {
		return nil, err
	}
	return json.Marshal(r)
}

func (f format) convertObject(encoded []byte, toMetadata bool, redact func(*object) error) ([]byte, error) {
	var o object
	if err := json.Unmarshal(encoded, &o); err != nil {
		return nil, err
	}
	if toMetadata {
		o.TypeMeta, o.Spec, o.Status = format{as: metadataKind, version: f.version}.typeOf(o.TypeMeta), nil, nil
	}
	if redact != nil {
		if err := redact(&o); err != nil {
			return nil, err
		}
	}
	return json.Marshal(&o)
}
