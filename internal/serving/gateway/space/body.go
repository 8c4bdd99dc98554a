package space

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/apimachinery/pkg/types"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/storage/names"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const (
	// MaxBody is the API server's own limit.
	MaxBody = 3 << 20
	// maxProtobuf is lower, because two bytes of protobuf can decode to a struct of 400. Secrets and ConfigMaps have
	// no such struct.
	maxProtobuf = 256 << 10
)

var errTooLarge = apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("limit is %d", MaxBody))

// Body is the body of a write.
type Body struct {
	Content     []byte
	ContentType string
}

// Request translates a body, and returns it as JSON. The warnings are about names that it cannot translate.
func (t *Translator) Request(method string, own Body) (_ Body, warnings []string, err error) {
	defer func() {
		if err != nil && !errors.As(err, new(*apierrors.StatusError)) {
			err = apierrors.NewBadRequest("the gateway cannot translate this request: " + err.Error())
		}
	}()
	body, err := AsJSON(own)
	if err != nil {
		return Body{}, nil, err
	}
	warnings = t.untranslated(body.Content)
	switch patchType := types.PatchType(body.ContentType); {
	case patchType == types.JSONPatchType:
		body.Content, err = t.realPatch(body.Content)
		return body, warnings, err
	case method == http.MethodPost, patchType == types.ApplyYAMLPatchType:
		if body.Content, err = t.named(body.Content, method == http.MethodPost); err != nil {
			return Body{}, nil, err
		}
	}
	body.Content, err = t.going(inward).rewrite(t.target.object, body.Content)
	return body, warnings, err
}

// AsJSON converts a body that is YAML or protobuf.
func AsJSON(body Body) (_ Body, err error) {
	if len(body.Content) > MaxBody {
		return Body{}, errTooLarge
	}
	mediaType, _, _ := mime.ParseMediaType(body.ContentType)
	converted := Body{body.Content, mediaType}
	switch mediaType {
	case string(types.JSONPatchType), string(types.MergePatchType), string(types.StrategicMergePatchType):
	case runtime.ContentTypeJSON, runtime.ContentTypeYAML, string(types.ApplyYAMLPatchType), "":
		if mediaType != string(types.ApplyYAMLPatchType) {
			converted.ContentType = runtime.ContentTypeJSON
		}
		if mediaType != runtime.ContentTypeJSON && !jsontext.Value(body.Content).IsValid() {
			converted.Content, err = yaml.YAMLToJSONStrict(body.Content)
		}
	case runtime.ContentTypeProtobuf:
		converted.ContentType = runtime.ContentTypeJSON
		converted.Content, err = fromProtobuf(body.Content)
	default:
		return Body{}, &apierrors.StatusError{ErrStatus: metav1.Status{
			Status: metav1.StatusFailure, Code: http.StatusUnsupportedMediaType,
			Reason:  metav1.StatusReasonUnsupportedMediaType,
			Message: fmt.Sprintf("the gateway cannot translate a body of type %.100q: send JSON", mediaType),
		}}
	}
	if len(converted.Content) > MaxBody {
		return Body{}, errTooLarge
	}
	return converted, err
}

var protobufDecoder = sync.OnceValue(func() runtime.Decoder {
	scheme := runtime.NewScheme()
	utilruntime.Must(errors.Join(clientscheme.AddToScheme(scheme), apiextensionsv1.AddToScheme(scheme)))
	return protobuf.NewSerializer(scheme, scheme)
})

func fromProtobuf(content []byte) ([]byte, error) {
	var envelope runtime.Unknown
	if _, _, err := protobufDecoder().Decode(content, nil, &envelope); err != nil {
		return nil, err
	} else if len(content) > maxProtobuf && envelope.Kind != "Secret" && envelope.Kind != "ConfigMap" {
		return nil, apierrors.NewRequestEntityTooLargeError(
			fmt.Sprintf("the gateway translates %d bytes of protobuf at most: send JSON", maxProtobuf))
	}
	decoded, kind, err := protobufDecoder().Decode(content, nil, nil)
	if err != nil {
		return nil, err
	}
	decoded.GetObjectKind().SetGroupVersionKind(*kind)
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false) // escapes could take the body past the limit
	err = encoder.Encode(decoded)
	return encoded.Bytes(), err
}

// named prepares an object that may be new, and whose real name depends on its own name.
func (t *Translator) named(content []byte, mayGenerate bool) ([]byte, error) {
	if ownNames[t.target.real] == nil || t.target.real == namespaces && !t.OwnNamespaces {
		return content, nil
	}
	o, err := decodeObject(content, strict)
	if err != nil {
		return nil, err
	}
	o.change(func(meta *object) {
		if prefix := meta.text("generateName"); mayGenerate && prefix != "" && meta.text("name") == "" {
			meta.setText("name", names.SimpleNameGenerator.GenerateName(prefix))
		}
		if t.target.real != namespaces {
			return
		}
		for key, value := range t.NamespaceLabels(meta.text("name")) {
			meta.change(func(labels *object) { labels.setText(key, value) }, "labels")
		}
	}, "metadata")
	return o.encode()
}

// NamespaceLabels returns the labels that tie the namespace of an own name to that name. An existing namespace keeps
// the ones that it has.
func (t *Translator) NamespaceLabels(own string) map[string]string {
	if !t.OwnNamespaces || !isLabel(own) || own == v1alpha1.Home(t.Tenant) {
		return nil
	}
	labels := map[string]string{v1alpha1.TenantKey: t.Tenant}
	if existing := t.Snapshot().NamespaceCalled(t.Tenant, own); existing == nil ||
		existing.Labels[v1alpha1.NameLabel] == own {
		labels[v1alpha1.NameLabel] = own
	}
	return labels
}

// Object translates an object of a reply. With asTable set, that is a Table.
func (t *Translator) Object(content []byte, asTable bool) ([]byte, error) {
	if asTable {
		return t.going(outward).rewrite(t.target.table, content)
	}
	return t.going(outward).rewrite(t.target.object, content)
}

// Item translates an item of a list. With isRow set, that is a row of a Table.
func (t *Translator) Item(content []byte, isRow bool) ([]byte, error) {
	if isRow {
		return t.going(outward).rewrite(t.target.row, content)
	}
	return t.Object(content, false)
}

// Member translates a member of a list, other than its items.
func (t *Translator) Member(name string, value []byte) ([]byte, error) {
	return t.going(outward).rewrite(t.target.object.members[name], value)
}
