package quickjson_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

type embedded struct {
	Labels map[string]string `json:"labels"`
}

type sample struct {
	embedded
	Items []struct {
		Name string              `json:"name"`
		Port *intstr.IntOrString `json:"port"`
	} `json:"items"`
}

var fields = quickjson.FieldsOf[sample]()

func TestPrune(t *testing.T) {
	const text = `{"x": {"name": 1}, "labels": {"a": "b"}, "items": [{"Name": 1, "name": "n", "port": 80}, {"y": []}]}`
	const want = `{"labels":{"a": "b"},"items":[{"name":"n","port":80},{}]}`
	if got, ok := fields.Prune(nil, []byte(text)); !ok || string(got) != want {
		t.Errorf("got %s, %t", got, ok)
	}
}

// FuzzPrune checks that a text which is pruned is strictly valid, and decodes as it did before.
func FuzzPrune(f *testing.F) {
	for _, value := range []string{
		`"plain text of some length"`, `"\"\\\/\b\f\n\r\t\u00e9"`, `"é€😀"`, `"\ud83d\ude00"`, `"\ud83d"`, `"\u12g4"`,
		`"\x"`, "\"1234567\x00\"", "\"12345678\xc3\"", "\"\xed\xa0\x80\"", `"open`,
		`0`, `-0.5`, `01`, `1.`, `- 1`, `1e5`,
		`tru`, `nullx`, `[1,]`, `[,]`, `{"a":1,}`, `{"a":1,"a":2}`, `{"a":1,"\u0061":2}`, `{"/":1,"\/":2}`, `{"a" 1}`,
		"\x00", strings.Repeat("[", 100) + strings.Repeat("]", 100),
	} {
		for _, around := range []string{`%`, `{"x":%}`, `{"items":[{"name":%}]}`, `{"items":%,"labels":{}}`} {
			f.Add([]byte(strings.Replace(around, "%", value, 1)))
		}
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		pruned, ok := fields.Prune(nil, text)
		if !ok {
			return
		} else if !jsontext.Value(text).IsValid() {
			t.Fatalf("accepted %q", text)
		}
		var got, want sample
		gotErr, wantErr := json.Unmarshal(pruned, &got), json.Unmarshal(text, &want)
		if (gotErr == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
			t.Fatalf("%q became %q: %+v, %v, want %+v, %v", text, pruned, got, gotErr, want, wantErr)
		}
	})
}
