package webhooks

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/internal/quickjson"
)

var errOtherKind = errors.New("it is not for this route")

// decodeReview matches keys by exact case and refuses one that appears twice,
// so that no other reader can take the body to mean something else. Unknown
// keys pass: a newer API server may add some. header points into review.
func decodeReview[T any](
	quick quickjson.Decoder[T], body []byte, review *T, header *metav1.TypeMeta, group, kind string,
) error {
	if !quick.Decode(body, review) {
		if err := json.Unmarshal(body, review); err != nil {
			return errors.New(jsonfault.Of(err).String())
		}
	}
	if version, ok := strings.CutPrefix(header.APIVersion, group); header.Kind != kind || !ok ||
		version != "/v1" && version != "/v1beta1" {
		return fmt.Errorf("%w: expected kind %s of apiVersion %s/v1 or %[3]s/v1beta1", errOtherKind, kind, group)
	}
	return nil
}
