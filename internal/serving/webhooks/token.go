package webhooks

import (
	"context"
	"errors"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/quickjson"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

// tokenReview reads both versions, which have the same fields.
type tokenReview struct {
	metav1.TypeMeta
	Spec *authenticationv1.TokenReviewSpec `json:"spec"`

	authenticator authenticator.Token
	bearer        string
}

var quickToken = quickjson.NewDecoder[tokenReview]()

// tokenReply has no spec, so that the token is not echoed, and no audiences.
type tokenReply struct {
	metav1.TypeMeta
	// who is nil unless the token is good.
	who   user.Info
	fault string
}

func (r tokenReply) appendTo(out []byte) []byte {
	out = openStatus(out, r.TypeMeta)
	if r.who == nil {
		return append(appendOptional(append(out, `"authenticated":false`...), `,"error":`, r.fault), "}}"...)
	}
	out = appendText(append(out, `"authenticated":true,"user":{"username":`...), r.who.GetName())
	out = appendOptional(out, `,"uid":`, r.who.GetUID())
	if groups := r.who.GetGroups(); len(groups) > 0 {
		out = appendList(append(out, `,"groups":`...), groups)
	}
	out = appendMap(out, `,"extra":`, r.who.GetExtra(), appendList)
	return append(out, "}}}"...)
}

func tokenDecoder(authenticator authenticator.Token) func([]byte) (review, error) {
	return func(body []byte) (review, error) {
		r := &tokenReview{authenticator: authenticator}
		err := decodeReview(quickToken, body, r, &r.TypeMeta, authenticationv1.GroupName, "TokenReview")
		if err != nil {
			return nil, err
		}
		if r.Spec == nil {
			return nil, errors.New("spec is missing")
		}
		return r, nil
	}
}

// The bearer only ever sees a 401. status.error goes to the API server's log.
func (r *tokenReview) decide(ctx context.Context, record *tenancy.Record) (reply, error) {
	response, ok, err := r.authenticator.AuthenticateToken(ctx, r.Spec.Token)
	if _, refused := errors.AsType[*providers.Refusal](err); refused {
		return r.refuse(telemetry.Denied, err.Error()), nil
	}
	switch {
	case err != nil:
		return r.refuse(telemetry.Failed, err.Error()), err
	case !ok:
		return r.refuse(telemetry.NoOpinion, ""), nil
	}
	r.bearer = response.User.GetName()
	if named := response.User.GetExtra()[v1alpha1.TenantKey]; len(named) == 1 {
		record.Tenant = named[0]
	}
	return reply{body: tokenReply{TypeMeta: r.TypeMeta, who: response.User}, result: telemetry.Allowed}, nil
}

func (r *tokenReview) undecided() reply {
	return r.refuse(telemetry.Failed, tenancy.Undecided)
}

func (r *tokenReview) refuse(result telemetry.Result, fault string) reply {
	return reply{tokenReply{TypeMeta: r.TypeMeta, fault: fault}, result, fault}
}

// Tokens are authenticated in audit mode too, because no other authenticator would accept them.
func (*tokenReview) abstain(decided reply) reply { return decided }

func (r *tokenReview) describe(d *telemetry.Decision) { d.User = r.bearer }
