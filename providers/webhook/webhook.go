// Package webhook lets another TokenReview service decide which user a token belongs to. It exists because the API
// server accepts only one token webhook.
package webhook

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

type provider struct {
	spec     *v1alpha1.Webhook
	client   *http.Client
	throttle *upstream.Throttle
	// prefix is added back to each token before it is sent. bearer is tenantgate's own credential for the service.
	prefix, bearer string
}

// New returns a provider for spec.webhook. The service is first contacted when it is needed.
func New(config providers.Config) (providers.Provider, error) {
	spec := config.Spec.Webhook
	p := &provider{spec: spec, throttle: upstream.NewThrottle()}
	if spec.KeepTokenPrefix {
		p.prefix = config.Spec.TokenPrefix
	}
	if spec.BearerToken != nil {
		content, err := config.Read(spec.BearerToken)
		if err != nil {
			return nil, err
		}
		words := strings.Fields(string(text.Clean(content)))
		if len(words) != 1 {
			return nil, &providers.InputError{Input: spec.BearerToken, Cause: "must hold one token and nothing else"}
		}
		p.bearer = words[0]
	}
	identities, err := clientCertificates(config, spec)
	if err != nil {
		return nil, err
	}
	if p.client, err = upstream.NewClient(config, spec.Connection, identities...); err != nil {
		return nil, err
	}
	return p, nil
}

func clientCertificates(config providers.Config, spec *v1alpha1.Webhook) ([]tls.Certificate, error) {
	if spec.ClientCertificate == nil {
		return nil, nil
	}
	certificate, certificateErr := config.Read(spec.ClientCertificate)
	key, keyErr := config.Read(spec.ClientKey)
	if err := cmp.Or(certificateErr, keyErr); err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair(text.Clean(certificate), text.Clean(key))
	if err != nil {
		return nil, &providers.InputError{
			Input: spec.ClientCertificate, Cause: "is not a PEM certificate that goes with clientKey",
		}
	}
	return []tls.Certificate{pair}, nil
}

func (p *provider) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	if shape, ok := providers.ShapeOf(token); !ok || shape.Issuer != p.spec.Issuer {
		return providers.Identity{}, false, nil
	}
	identity, err := p.throttle.Do(ctx, token, func() (providers.Identity, error) {
		status, err := p.review(ctx, p.prefix+token)
		if err != nil {
			return providers.Identity{}, err
		}
		return p.identify(status, token)
	})
	return identity, err == nil, err
}

// Check implements providers.Checker.
func (p *provider) Check(ctx context.Context) error {
	status, err := p.review(ctx, "tenantgate-readiness-check")
	if err == nil && status.Authenticated {
		return errors.New("the service accepts a made-up token")
	}
	return err
}

// identify drops the extra fields that the service returns, because tenantgate grants rights based on extra fields.
func (p *provider) identify(status *authenticationv1.TokenReviewStatus, token string) (providers.Identity, error) {
	isOurs := func(audience string) bool { return slices.Contains(p.spec.Audiences, audience) }
	switch {
	case !status.Authenticated && status.Error != "":
		// status.Error may mean an invalid token or a failed check, so this is not a refusal. Do not log its text,
		// which may quote the token.
		return providers.Identity{},
			errors.New("the service did not accept the token, and reported an error: see its log")
	case !status.Authenticated:
		return providers.Identity{}, providers.Refuse("the service does not accept the token")
	case len(p.spec.Audiences) > 0 && !slices.ContainsFunc(status.Audiences, isOurs):
		return providers.Identity{}, providers.Refuse("the service confirms none of the audiences %q", p.spec.Audiences)
	}
	identity := providers.Identity{
		Name: status.User.Username, UID: status.User.UID, Groups: status.User.Groups,
		Expires: providers.StatedExpiry(token),
	}
	if key := p.spec.TenantExtra; key != "" {
		values := slices.Compact(status.User.Extra[key])
		if len(values) != 1 || values[0] == "" {
			return providers.Identity{}, providers.Refuse("extra %q must have exactly one value", key)
		}
		identity.Claim = values[0]
	}
	return identity, nil
}

func (p *provider) review(ctx context.Context, token string) (*authenticationv1.TokenReviewStatus, error) {
	status, err := p.post(ctx, token)
	// Some services answer 401 for an invalid token. But if tenantgate sent a credential of its own, the 401 may be
	// about that credential.
	if upstream.Status(err) == http.StatusUnauthorized && p.bearer == "" && p.spec.ClientCertificate == nil {
		return &authenticationv1.TokenReviewStatus{Error: "HTTP 401"}, nil
	}
	if err != nil {
		return nil, upstream.Outage("asking the TokenReview service", err)
	}
	return status, nil
}

func (p *provider) post(ctx context.Context, token string) (*authenticationv1.TokenReviewStatus, error) {
	apiVersion := authenticationv1.GroupName + "/" + cmp.Or(p.spec.Version, "v1")
	body, err := json.Marshal(struct {
		metav1.TypeMeta
		Spec authenticationv1.TokenReviewSpec `json:"spec"`
	}{
		metav1.TypeMeta{APIVersion: apiVersion, Kind: "TokenReview"},
		authenticationv1.TokenReviewSpec{Token: token, Audiences: p.spec.Audiences},
	})
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, p.spec.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if p.bearer != "" {
		request.Header.Set("Authorization", "Bearer "+p.bearer)
	}
	reply, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = reply.Body.Close() }()
	var review struct {
		Status *authenticationv1.TokenReviewStatus `json:"status"`
	}
	if err := json.UnmarshalRead(reply.Body, &review); err != nil {
		return nil, err
	}
	if review.Status == nil {
		return nil, upstream.Errorf("the reply has no status")
	}
	return review.Status, nil
}
