package webhooks

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/tenantgate/tenantgate/internal/quickjson"
)

// usualReviews are as an API server sends them.
var usualReviews = []string{
	`{"kind":"TokenReview","apiVersion":"authentication.k8s.io/v1","metadata":{},` +
		`"spec":{"token":"t","audiences":["https://kubernetes.default.svc"]},"status":{"user":{}}}` + "\n",
	`{"kind":"SubjectAccessReview","apiVersion":"authorization.k8s.io/v1","metadata":{"creationTimestamp":null},` +
		`"spec":{"resourceAttributes":{"namespace":"n","verb":"get","group":"apps","version":"v1","resource":"r",` +
		`"subresource":"s","name":"x","labelSelector":{"requirements":[{"key":"k","operator":"In","values":["v"]}]}},` +
		`"user":"zoë","groups":["a","b"],"extra":{"k":["v"],"l":[]},"uid":"1"},` +
		`"status":{"allowed":false}}`,
	`{"spec":{"nonResourceAttributes":{"path":"/version","verb":"get"},"groups":[],"extra":{}}}`,
	`{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{"uid":"u",` +
		`"kind":{"group":"","version":"v1","kind":"Pod"},"resource":{"group":"","version":"v1","resource":"pods"},` +
		`"requestKind":{"group":"","version":"v1","kind":"Pod"},"requestResource":{"resource":"pods"},` +
		`"subResource":"s","requestSubResource":"s","name":"x","namespace":"n","operation":"CREATE",` +
		`"userInfo":{"username":"u","uid":"1","groups":["g"],"extra":{"k":["v"]}},` +
		`"object": {"fieldsV1":{"k:{\"name\":\"c\"}":{}},"a":["\u003c\n",-1.5,true]} ,"oldObject":null,` +
		`"dryRun":false,"options":{"kind":"CreateOptions"}}}`,
}

// agrees returns whether the quick decoder has read the body. It fails the test if the strict one then differs.
func agrees[T any](t *testing.T, decoder quickjson.Decoder[T], body []byte) (isQuick bool) {
	t.Helper()
	quick, strict := new(T), new(T)
	if !decoder.Decode(body, quick) {
		return false
	}
	if err := json.Unmarshal(body, strict); err != nil || !reflect.DeepEqual(quick, strict) {
		t.Fatalf("%s\n quick: %+v\nstrict: %+v, %v", body, quick, strict, err)
	}
	return true
}

func TestUsualReviewsAreReadQuickly(t *testing.T) {
	isQuick := []bool{
		agrees(t, quickToken, []byte(usualReviews[0])), agrees(t, quickAccess, []byte(usualReviews[1])),
		agrees(t, quickAccess, []byte(usualReviews[2])), agrees(t, quickAdmission, []byte(usualReviews[3])),
	}
	if i := slices.Index(isQuick, false); i >= 0 {
		t.Errorf("it was left to the strict decoder: %s", usualReviews[i])
	}
}

func FuzzQuickDecoding(f *testing.F) {
	for _, body := range usualReviews {
		f.Add([]byte(body))
		for _, change := range [][2]string{
			{`"uid"`, `"UID"`}, {`"uid"`, `"user"`}, {`"uid"`, `"\u0075ser"`}, {`"kind"`, `"apiVersion"`},
			{`"k"`, `"k\\"`}, {`["v"]`, `null`}, {`"x"`, `"\ud800"`}, {`"x"`, "\"\xff\""}, {`"a":`, `"fieldsV1":`},
			{`"groups"`, `"group"`}, {`{"kind":"CreateOptions"}`, `null`}, {`}}`, `}}x`},
		} {
			f.Add([]byte(strings.Replace(body, change[0], change[1], 1)))
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		agrees(t, quickToken, body)
		agrees(t, quickAccess, body)
		agrees(t, quickAdmission, body)
	})
}
