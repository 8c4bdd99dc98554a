package gateway

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"
	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/request/bearertoken"
	"k8s.io/apiserver/pkg/authentication/request/union"
	"k8s.io/apiserver/pkg/authentication/request/websocket"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/cache"
)

// identityTTL is short, because it adds to the time that a revoked token keeps its streams.
const identityTTL = 4 * time.Second

// credential is everything in a request that tells the API server who the caller is.
type credential struct {
	token         string
	impersonation http.Header
}

var (
	errNoToken = apierrors.NewUnauthorized("the gateway needs a bearer token. If you have a client certificate, " +
		`exchange it for a token with "tenantgate login certificate"; ` +
		`"tenantgate kubeconfig certificate" writes a kubeconfig that does so`)
	errBadToken        = apierrors.NewUnauthorized("Unauthorized")
	errIdentityHeaders = apierrors.NewBadRequest("send one Authorization header and no X-Remote-* header, " +
		"and name no identity header in Connection")
)

// credentialOf takes the token out of the request's headers. A browser sends it as a WebSocket subprotocol.
func credentialOf(in *http.Request) (credential, error) {
	c := credential{impersonation: http.Header{}}
	connection := strings.ToLower(strings.Join(in.Header["Connection"], ","))
	if len(in.Header["Authorization"]) > 1 ||
		strings.Contains(connection, "authorization") || strings.Contains(connection, "impersonate-") {
		return c, errIdentityHeaders
	}
	for name, values := range in.Header {
		if strings.HasPrefix(name, "X-Remote-") {
			return c, errIdentityHeaders
		} else if strings.HasPrefix(name, "Impersonate-") {
			c.impersonation[name] = values
		}
	}
	keep := authenticator.TokenFunc(func(_ context.Context, token string) (*authenticator.Response, bool, error) {
		c.token = token
		return &authenticator.Response{}, true, nil
	})
	_, found, _ := union.New(bearertoken.New(keep), websocket.NewProtocolAuthenticator(keep)).AuthenticateRequest(in)
	if !found {
		return c, errNoToken
	}
	return c, nil
}

func (c credential) addTo(header http.Header) {
	maps.Copy(header, c.impersonation)
	header.Set("Authorization", "Bearer "+c.token)
}

// mayHaveExpired is false for a JWT that states a later expiry, or none. The API server has verified the token before.
func (c credential) mayHaveExpired() bool {
	claims, isJWT := claimsOf(c.token)
	return !isJWT || claims.ExpiresAt != nil && time.Until(claims.ExpiresAt.Time) < time.Minute
}

// claimsOf does not verify the token.
func claimsOf(token string) (claims jwt.RegisteredClaims, isJWT bool) {
	_, _, err := jwt.NewParser().ParseUnverified(token, &claims)
	return claims, err == nil
}

// identity is the API server's answer to a SelfSubjectReview. One of the fields is nil.
type identity struct {
	who     user.Info
	refusal error
}

// identify asks the API server who the caller is, after any impersonation.
func (g *Gateway) identify(ctx context.Context, c credential) (user.Info, error) {
	key := fmt.Sprintf("%q %q", c.token, c.impersonation)
	found, err := g.identities.Get(ctx, key, func(ctx context.Context) (cache.Answer[identity], error) {
		asked := time.Now()
		found, err := g.reviewSelf(ctx, c)
		return cache.Answer[identity]{
			Value: found, Expires: asked.Add(identityTTL), Refusal: found.refusal != nil,
		}, err
	})
	if err != nil {
		return nil, fmt.Errorf("asking the API server who the caller is: %w", err)
	}
	return found.who, found.refusal
}

func (g *Gateway) reviewSelf(ctx context.Context, c credential) (identity, error) {
	const body = `{"apiVersion":"authentication.k8s.io/v1","kind":"SelfSubjectReview"}`
	call, err := http.NewRequestWithContext(ctx, http.MethodPost,
		g.upstream.url("/apis/authentication.k8s.io/v1/selfsubjectreviews", nil), strings.NewReader(body))
	if err != nil {
		return identity{}, err
	}
	call.Header.Set("Content-Type", "application/json")
	c.addTo(call.Header)
	response, err := g.upstream.RoundTrip(call)
	if err != nil {
		return identity{}, err
	}
	defer func() { _ = response.Body.Close() }()
	switch response.StatusCode {
	case http.StatusCreated:
	case http.StatusUnauthorized:
		return identity{refusal: errBadToken}, nil
	case http.StatusBadRequest, http.StatusForbidden: // the impersonation is malformed or refused
		return identity{refusal: callersError(response)}, nil
	default:
		return identity{}, fmt.Errorf("HTTP %d", response.StatusCode)
	}
	var review authenticationv1.SelfSubjectReview
	if err := json.NewDecoder(io.LimitReader(response.Body, maxReviewSize)).Decode(&review); err != nil {
		return identity{}, err
	}
	return identityOf(review.Status.UserInfo), nil
}

func identityOf(info authenticationv1.UserInfo) identity {
	if info.Username == "" || info.Username == user.Anonymous || slices.Contains(info.Groups, user.AllUnauthenticated) {
		return identity{refusal: errBadToken}
	}
	who := &user.DefaultInfo{Name: info.Username, UID: info.UID, Groups: info.Groups, Extra: map[string][]string{}}
	for key, values := range info.Extra {
		who.Extra[key] = values
	}
	return identity{who: who}
}
