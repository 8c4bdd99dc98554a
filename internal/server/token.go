package server

import (
	"context"
	"errors"

	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/authenticator"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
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

// tokenReply has no spec, so that the token is not echoed, and no audiences.
type tokenReply struct {
	metav1.TypeMeta
	Status tokenStatus `json:"status"`
}

type tokenStatus struct {
	Authenticated bool      `json:"authenticated"`
	User          *userInfo `json:"user,omitempty"`
	Error         string    `json:"error,omitempty"`
}

type userInfo struct {
	Username string              `json:"username"`
	UID      string              `json:"uid,omitempty"`
	Groups   []string            `json:"groups,omitempty"`
	Extra    map[string][]string `json:"extra,omitempty"`
}

func tokenDecoder(authenticator authenticator.Token) func([]byte) (review, error) {
	return func(body []byte) (review, error) {
		r := &tokenReview{authenticator: authenticator}
		if err := decodeReview(body, r, &r.TypeMeta, authenticationv1.GroupName, "TokenReview"); err != nil {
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
		return r.reply(tokenStatus{Error: err.Error()}, denied), nil
	}
	switch {
	case err != nil:
		return r.reply(tokenStatus{Error: err.Error()}, failed), err
	case !ok:
		return r.reply(tokenStatus{}, noOpinion), nil
	}
	who := response.User
	status := tokenStatus{Authenticated: true, User: &userInfo{who.GetName(), who.GetUID(), who.GetGroups(), who.GetExtra()}}
	if r.bearer = who.GetName(); len(status.User.Extra[v1alpha1.TenantKey]) == 1 {
		record.Tenant = status.User.Extra[v1alpha1.TenantKey][0]
	}
	return r.reply(status, allowed), nil
}

func (r *tokenReview) undecided() reply {
	return r.reply(tokenStatus{Error: tenancy.Undecided}, failed)
}

func (r *tokenReview) reply(status tokenStatus, result result) reply {
	return reply{tokenReply{r.TypeMeta, status}, result, status.Error}
}

// There is nobody to leave a token to: without our answer, its bearer would be refused.
func (*tokenReview) abstain(decided reply) reply { return decided }

func (r *tokenReview) describe(d *Decision) { d.User = r.bearer }
