package webhooks

import (
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	jsonv1 "github.com/go-json-experiment/json/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// An appender is a reply that encodes itself. The commonest replies do, because reflection is slower.
type appender interface{ appendTo(out []byte) []byte }

// A reason may quote any bytes, and Kubernetes' types expect false and 0 to be left out.
var replyOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsonv1.OmitEmptyWithLegacySemantics(true))

// writeReply may use the spare buffer. It ignores errors, which mean that the API server has closed the connection.
func writeReply(out io.Writer, body any, spare []byte) {
	if quick, ok := body.(appender); ok {
		_, _ = out.Write(quick.appendTo(spare))
	} else {
		_ = json.MarshalWrite(out, body, replyOptions)
	}
}

// appendHeader starts a reply, and leaves it to be closed.
func appendHeader(out []byte, header metav1.TypeMeta) []byte {
	out = appendText(append(out, `{"kind":`...), header.Kind)
	return appendText(append(out, `,"apiVersion":`...), header.APIVersion)
}

// openStatus starts a reply, and leaves it and its status to be closed.
func openStatus(out []byte, header metav1.TypeMeta) []byte {
	return append(appendHeader(out, header), `,"status":{`...)
}

// appendMap leaves out an empty map. lead has the comma and the key.
func appendMap[V any](out []byte, lead string, members map[string]V, appendValue func([]byte, V) []byte) []byte {
	if len(members) == 0 {
		return out
	}
	out = append(append(out, lead...), '{')
	for key, value := range members {
		out = append(appendValue(append(appendText(out, key), ':'), value), ',')
	}
	out[len(out)-1] = '}' // in place of the last comma
	return out
}

func appendText(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // bad UTF-8 is replaced
	return out
}

// appendOptional leaves out an empty text. lead has the comma and the key.
func appendOptional(out []byte, lead, text string) []byte {
	if text == "" {
		return out
	}
	return appendText(append(out, lead...), text)
}

func appendList(out []byte, texts []string) []byte {
	out = append(out, '[')
	for i, text := range texts {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendText(out, text)
	}
	return append(out, ']')
}
