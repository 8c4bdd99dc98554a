package quickjson_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

type embedded struct {
	Labels map[string]string `json:"labels"`
	Hidden int64             `json:"items"`
}

type sample struct {
	embedded
	Items []struct {
		Name  string              `json:"name,omitempty"`
		Count *int32              `json:"count"`
		Flags map[string]bool     `json:"flags"`
		Texts []string            `json:"texts"`
		Port  *intstr.IntOrString `json:"port"`
		Bytes []byte              `json:"bytes"`
	} `json:"items"`
}

var decoder = quickjson.NewDecoder[sample]()

func TestDecode(t *testing.T) {
	const text = `{"x": {"name": 1}, "labels": {"a": "\"b\""}, "items": [{"Name": 1, "name": "n", "count": 80}, null]}`
	var got sample
	if !decoder.Decode([]byte(text), &got) || got.Labels["a"] != `"b"` || len(got.Items) != 2 ||
		got.Items[0].Name != "n" || *got.Items[0].Count != 80 {
		t.Errorf("got %+v", got)
	}
}

func TestDecoderGivesUpOnWhatItCouldMisread(t *testing.T) {
	type other struct {
		Labels map[string]string `json:"labels"`
	}
	text := []byte(`{"labels":{},"N":"1","port":80}`)
	for name, isRead := range map[string]bool{
		"a field without a tag": reads[struct{ N string }](text),
		"a tag with an option": reads[struct {
			N string `json:"n,case:ignore"`
		}](text),
		"an embedded pointer": reads[struct{ *embedded }](text),
		"a key of two fields": reads[struct {
			embedded
			other //nolint:govet // the repeated tag is the point
		}](text),
		"a type that decodes itself": reads[struct {
			Port intstr.IntOrString `json:"port"`
		}](text),
	} {
		if isRead {
			t.Errorf("it read %s", name)
		}
	}
}

func reads[T any](text []byte) bool { return quickjson.NewDecoder[T]().Decode(text, new(T)) }

// FuzzDecode checks that the strict decoder agrees whenever a Decoder does not give up.
func FuzzDecode(f *testing.F) {
	for _, value := range []string{
		`"plain text of some length"`, `"\"\\\/\b\f\n\r\t\u00e9"`, `"é€😀"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\u12g4"`,
		`"\x"`, "\"1234567\x00\"", "\"12345678\xc3\"", "\"\xed\xa0\x80\"", `"open`,
		`0`, `-0.5`, `01`, `1.`, `- 1`, `1e5`, `-0`, `2147483648`, `null`, `true`, `[]`, `[null]`, `{}`,
		`tru`, `nullx`, `[1,]`, `[,]`, `{"a":1,}`, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"/":1,"\/":2}`, `{"a" 1}`,
		"\x00", strings.Repeat("[", 100) + strings.Repeat("]", 100),
	} {
		for _, around := range []string{
			`%`, `{"x":%}`, `{"items":%,"labels":{}}`, `{"items":[{"name":%}]}`, `{"items":[{"count":%}]}`,
			`{"items":[{"flags":{"a":%}}]}`, `{"items":[{"texts":%}]}`, `{"items":[{"bytes":%}]}`,
		} {
			f.Add([]byte(strings.Replace(around, "%", value, 1)))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var got, want sample
		var err error
		if decoder.Decode(text, &got) {
			err = json.Unmarshal(text, &want)
		}
		if err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %+v, want %+v, %v", text, got, want, err)
		}
	})
}
