package gateway

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"golang.org/x/oauth2"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
)

// newReader returns a transport that authenticates as the gateway's service account, which can only read.
// A server that runs under that account uses its own token. Any other server requests one.
func newReader(cluster *rest.Config, base http.RoundTripper) (http.RoundTripper, error) {
	own, _ := claimsOf(cluster.BearerToken)
	if own.Subject == serviceaccount.MakeUsername(v1alpha1.SystemHome, install.Gateway) {
		return transport.NewBearerAuthWithRefreshRoundTripper(cluster.BearerToken, cluster.BearerTokenFile, base)
	}
	client, err := corev1client.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	tokens := transport.NewCachedTokenSource(tokenRequests{client.ServiceAccounts(v1alpha1.SystemHome)})
	return transport.ResettableTokenSourceWrapTransport(tokens)(base), nil
}

type tokenRequests struct {
	accounts corev1client.ServiceAccountInterface
}

// Token implements oauth2.TokenSource.
func (t tokenRequests) Token() (*oauth2.Token, error) {
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	request := &authenticationv1.TokenRequest{}
	issued, err := t.accounts.CreateToken(ctx, install.Gateway, request, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf(`requesting a token for the gateway's service account; apply "tenantgate manifests" `+
			"again: %w", err)
	}
	renewal := issued.Status.ExpirationTimestamp.Add(-5 * time.Minute)
	return &oauth2.Token{AccessToken: issued.Status.Token, Expiry: renewal}, nil
}
