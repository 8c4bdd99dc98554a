package gateway

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

const maxStatusSize = 64 << 10

// noteRefusal records a 403 of the API server's. Only a replica without the webhooks needs that.
func (g *Gateway) noteRefusal(r *request, response *http.Response) {
	start, _ := io.ReadAll(io.LimitReader(response.Body, maxStatusSize)) // the proxy meets the same error
	response.Body = struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(start), response.Body), response.Body}
	d := r.decision()
	d.Result, d.Space = telemetry.Denied.String(), v1alpha1.SystemTenant
	if snapshot, err := g.Source.Snapshot(); err == nil && d.Namespace != "" {
		d.Space = snapshot.PlaceOf(d.Namespace).Space()
	}
	_ = g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) error { // over its share, a tenant goes without
		refused, err := g.decide(ctx, r.attributes)
		var status metav1.Status
		if refused != nil {
			d.Code, d.Reason = refused.Code.Name, refused.Error()
		} else if _, _, unreadable := scheme.Codecs.UniversalDeserializer().Decode(start, nil, &status); err == nil &&
			unreadable == nil && !r.connects() {
			cause, _ := apierrors.StatusCause(&apierrors.StatusError{ErrStatus: status}, refusal.CodeCause)
			_, reason, _ := strings.Cut(status.Message, "denied the request: ")
			d.Route, d.Code, d.Reason = insights.AdmissionRoute, cause.Message, reason
		}
		return err
	})
	g.Insights.Refusals.Note(d)
}
