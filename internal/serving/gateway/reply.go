package gateway

import (
	"bufio"
	"encoding/json"
	"errors"
	"net"
	"net/http"
	"slices"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilnet "k8s.io/apimachinery/pkg/util/net"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/space"
)

const (
	// stallTimeout is how long a client may take to accept one write.
	stallTimeout = 10 * time.Second
	// writeSize is the most that one write sends, so that a slow client is not taken for a stalled one.
	writeSize   = 64 << 10
	bodyTimeout = time.Minute
)

// reply is a ResponseWriter that drops a client which has stopped reading. It has no limit on the whole response.
type reply struct {
	http.ResponseWriter
	control *http.ResponseController
	// code is zero until the status is written.
	code int
	// names is nil unless the request's view has names of its own.
	names *space.Translator
}

// newReply replaces the server's deadlines, which are meant for reviews.
func newReply(out http.ResponseWriter, in *http.Request) *reply {
	r := &reply{ResponseWriter: out, control: http.NewResponseController(out)}
	var readDeadline time.Time
	if in.ContentLength != 0 {
		readDeadline = time.Now().Add(bodyTimeout)
	}
	_, _ = r.control.SetReadDeadline(readDeadline), r.control.SetWriteDeadline(time.Time{})
	return r
}

func (r *reply) WriteHeader(code int) {
	if code >= http.StatusOK {
		r.code = code
	}
	r.ResponseWriter.WriteHeader(code)
}

func (r *reply) Write(content []byte) (written int, err error) {
	if r.code == 0 {
		r.code = http.StatusOK
	}
	for written < len(content) && err == nil {
		err = r.withDeadline(func() error {
			n, err := r.ResponseWriter.Write(content[written:min(written+writeSize, len(content))])
			written += n
			return err
		})
	}
	return written, err
}

// FlushError is what http.ResponseController calls.
func (r *reply) FlushError() error { return r.withDeadline(r.control.Flush) }

// withDeadline clears the deadline afterwards, because HTTP/2 would also apply it to an idle stream.
func (r *reply) withDeadline(write func() error) error {
	_ = r.control.SetWriteDeadline(time.Now().Add(stallTimeout))
	err := write()
	if err == nil {
		_ = r.control.SetWriteDeadline(time.Time{})
	}
	return err
}

// Hijack is called for an upgrade.
func (r *reply) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	connection, buffered, err := r.control.Hijack()
	if err == nil {
		r.code = http.StatusSwitchingProtocols
	}
	return connection, buffered, err
}

func (r *reply) sendJSON(code int, body any) {
	r.Header().Set("Content-Type", "application/json")
	r.Header().Set("Cache-Control", "no-cache, private")
	r.WriteHeader(code)
	_ = json.NewEncoder(r).Encode(body) // fails only if the client has left
}

// sendObject is like sendJSON, for an object that has real names.
func (r *reply) sendObject(code int, object any) error {
	encoded, err := json.Marshal(object)
	if err == nil {
		encoded, err = r.translate(encoded, false)
	}
	if err == nil {
		r.sendJSON(code, json.RawMessage(encoded))
	}
	return err
}

func (r *reply) translate(object []byte, isTable bool) ([]byte, error) {
	if r.names == nil {
		return object, nil
	}
	return r.names.Object(object, isTable)
}

// warn drops a text that has a control character.
func (r *reply) warn(text string) {
	if warning, err := utilnet.NewWarningHeader(299, "-", text); err == nil {
		r.Header().Add("Warning", warning)
	}
}

// fail answers with a Status. If the response has begun, it breaks it off, so that the client cannot take it as whole.
func (r *reply) fail(err error) {
	if r.code == http.StatusSwitchingProtocols {
		return
	} else if r.code != 0 {
		panic(http.ErrAbortHandler)
	}
	status := statusOf(err).DeepCopy()
	if r.names != nil {
		r.names.Status(status)
	}
	if status.Details != nil && status.Details.RetryAfterSeconds > 0 {
		r.Header().Set("Retry-After", strconv.Itoa(int(status.Details.RetryAfterSeconds)))
	}
	// kubectl hides the message of a failed discovery, but prints warnings.
	if refused, ok := errors.AsType[*refusal.Refusal](err); errors.Is(err, errNoToken) ||
		ok && slices.Contains(wrongAddress, refused.Code) {
		r.warn(status.Message)
	}
	r.sendJSON(int(status.Code), status)
}

// wrongAddress has the refusals that hold for every request at a base URL.
var wrongAddress = []*refusal.Code{refusal.SpaceUnknown, refusal.SpaceNeedsRealName, refusal.SystemHasNoSpace}

var statusType = metav1.TypeMeta{APIVersion: "v1", Kind: "Status"}

// statusOf returns what the caller may be told of an error.
func statusOf(err error) *metav1.Status {
	status := refusal.Undecided.With().Status()
	if known, ok := errors.AsType[*apierrors.StatusError](err); ok {
		status = new(known.Status())
	} else if refused, ok := errors.AsType[*refusal.Refusal](err); ok {
		status = refused.Status()
	} else if spent, ok := errors.AsType[*budget.Refusal](err); ok {
		status = new(apierrors.NewTooManyRequests(spent.Reason, int(spent.Wait.Seconds())).Status())
	}
	status.TypeMeta = statusType
	return status
}
