package gateway

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/serving/gateway/watches"
)

// upstream is the API server. As a RoundTripper it holds no credential, so a request has only the one that it brings.
type upstream struct {
	base *url.URL
	// An upgrade to SPDY or WebSocket needs a connection of its own, over HTTP/1.1.
	multiplexed, upgrading *http.Transport
	// reader is the gateway's own service account, which can only read. impersonator is the one that can only
	// impersonate, and exists on a managed cluster.
	reader, impersonator http.RoundTripper
}

func newUpstream(cluster *rest.Config) (*upstream, error) {
	anonymous := rest.AnonymousClientConfig(cluster)
	base, _, err := rest.DefaultServerUrlFor(anonymous)
	if err != nil {
		return nil, err
	}
	tlsConfig, err := rest.TLSConfigFor(anonymous)
	if err != nil {
		return nil, err
	}
	u := &upstream{base: base, upgrading: &http.Transport{
		TLSClientConfig: tlsConfig, Proxy: anonymous.Proxy, DisableCompression: true,
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSHandshakeTimeout: 10 * time.Second, IdleConnTimeout: 90 * time.Second,
	}}
	u.multiplexed = u.upgrading.Clone()
	u.multiplexed.ForceAttemptHTTP2 = true
	// The window is what a stalled client can make the gateway hold for one request.
	u.multiplexed.HTTP2 = &http.HTTP2Config{MaxReceiveBufferPerStream: 256 << 10, SendPingTimeout: 30 * time.Second}
	if u.reader, err = asAccount(install.Gateway, cluster, u); err != nil {
		return nil, err
	}
	u.impersonator, err = asAccount(install.Impersonator, cluster, u)
	return u, err
}

type roundTripperFunc func(*http.Request) (*http.Response, error)

func (f roundTripperFunc) RoundTrip(call *http.Request) (*http.Response, error) { return f(call) }

// as returns a transport that sends a client's own credential.
func (u *upstream) as(c credential) http.RoundTripper {
	return roundTripperFunc(func(call *http.Request) (*http.Response, error) {
		call = utilnet.CloneRequest(call)
		maps.Copy(call.Header, c.impersonation)
		call.Header.Set("Authorization", "Bearer "+c.token)
		return u.RoundTrip(call)
	})
}

func (u *upstream) RoundTrip(call *http.Request) (*http.Response, error) {
	if call.Header.Get("Upgrade") != "" {
		return u.upgrading.RoundTrip(call)
	}
	return u.multiplexed.RoundTrip(call)
}

func (u *upstream) url(path string, query url.Values) string {
	target := *u.base
	target.Path, target.RawPath, target.RawQuery = target.Path+path, "", query.Encode()
	return target.String()
}

// read is a GET that the gateway has built from parsed parts.
type read struct {
	path, accept string
	query        url.Values
}

func (u *upstream) newCall(ctx context.Context, what read) (*http.Request, error) {
	call, err := http.NewRequestWithContext(ctx, http.MethodGet, u.url(what.path, what.query), nil)
	if err == nil {
		call.Header = http.Header{"Accept": {what.accept}, "User-Agent": {"tenantgate-gateway"}}
	}
	return call, err
}

// getAsCaller returns a response with status 200, or an error that the caller may see.
func (g *Gateway) getAsCaller(
	ctx context.Context, r *request, request authorizer.AttributesRecord, what read,
) (*http.Response, error) {
	via, err := g.transportFor(ctx, r, request)
	if err != nil {
		return nil, err
	}
	call, err := g.upstream.newCall(ctx, what)
	if err != nil {
		return nil, err
	}
	return send(via, r.signed(call), callersError)
}

// getAsReader is like getAsCaller. The response covers all tenants, so it must be filtered.
func (u *upstream) getAsReader(ctx context.Context, what read) (*http.Response, error) {
	call, err := u.newCall(ctx, what)
	if err != nil {
		return nil, err
	}
	return send(u.reader, call, readersError)
}

// create sends a review, and reads the answer into it.
func (u *upstream) create(
	ctx context.Context, via http.RoundTripper, path string, review runtime.Object, errorOf func(*http.Response) error,
) error {
	body, err := json.Marshal(review)
	if err != nil {
		return err
	}
	call, err := http.NewRequestWithContext(ctx, http.MethodPost, u.url(path, nil), bytes.NewReader(body))
	if err != nil {
		return err
	}
	call.Header.Set("Content-Type", "application/json")
	response, err := send(via, call, errorOf)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	return json.NewDecoder(io.LimitReader(response.Body, maxReviewSize)).Decode(review)
}

func send(via http.RoundTripper, call *http.Request, errorOf func(*http.Response) error) (*http.Response, error) {
	response, err := via.RoundTrip(call)
	if err != nil || response.StatusCode == http.StatusOK || response.StatusCode == http.StatusCreated {
		return response, err
	}
	defer func() { _ = response.Body.Close() }()
	return nil, errorOf(response)
}

// callersError keeps the API server's words, because the caller could have made the same request itself.
func callersError(response *http.Response) error {
	if response.StatusCode == http.StatusGone {
		return watches.ErrExpired // the API server's Status offers a continue token that is not ours
	}
	var status metav1.Status
	if json.NewDecoder(io.LimitReader(response.Body, maxReviewSize)).Decode(&status) != nil || status.Code == 0 {
		return genericError(response.StatusCode)
	}
	return &apierrors.StatusError{ErrStatus: status}
}

// readersError drops the API server's words, which can name any tenant's object. Only a 400 keeps them: it is about
// the caller's selectors.
func readersError(response *http.Response) error {
	switch response.StatusCode {
	case http.StatusBadRequest, http.StatusGone:
		return callersError(response)
	case http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotAcceptable, http.StatusTooManyRequests:
		return genericError(response.StatusCode)
	}
	return fmt.Errorf("the API server answered the gateway's service account with HTTP %d", response.StatusCode)
}

func genericError(code int) *apierrors.StatusError {
	err := apierrors.NewGenericServerResponse(code, "", schema.GroupResource{}, "", "", 0, false)
	if code == http.StatusTooManyRequests {
		err.ErrStatus.Details = &metav1.StatusDetails{RetryAfterSeconds: 1}
	}
	return err
}
