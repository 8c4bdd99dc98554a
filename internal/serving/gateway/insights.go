package gateway

import (
	"context"
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

func (g *Gateway) serveInsights(r *request) error {
	name, isQuestion := strings.CutPrefix(r.in.URL.Path, insights.Prefix)
	switch {
	case !isQuestion || g.Insights == nil:
		return errNotMine
	case r.in.Method != http.MethodGet:
		return apierrors.NewMethodNotSupported(schema.GroupResource{Resource: "questions"}, r.in.Method)
	case r.isPath(ChangesPath):
		return g.serveChanges(r)
	}
	var report insights.Report
	err := g.inTurn(r.in.Context(), r.payer, func(ctx context.Context) (err error) {
		report, err = g.Insights.Answer(ctx, &insights.Question{
			Name: name, Query: r.in.URL.Query(), Token: r.credential.token, View: &r.view,
			Check: g.checkAllowed, ShowsSharesOf: showsSharesOf(&r.view),
		})
		return err
	})
	if err == nil {
		r.out.sendJSON(http.StatusOK, report)
	}
	return err
}
