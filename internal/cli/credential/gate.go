package credential

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"unicode"

	clientauthenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"
	"k8s.io/client-go/util/cert"

	"github.com/tenantgate/tenantgate/api/wire"
)

// Gate is tenantgate's login listener.
type Gate struct {
	URL string
	// CAFile holds the CAs to trust. If it is empty, the cluster's CA in ExecInfo is used, or else the host's CAs.
	CAFile string
	// ExecInfo is the value of KUBERNETES_EXEC_INFO. It has the cluster if the kubeconfig says provideClusterInfo.
	ExecInfo string
}

// Password signs in with a password. It calls the password function only if no cached token can be used.
func (g Gate) Password(username, tenant string, password func() (string, error)) Method {
	return Method{
		[]string{"password", g.URL, g.CAFile, username, tenant}, func(ctx context.Context) (wire.LoginReply, error) {
			request, err := g.request(ctx)
			if err != nil {
				return wire.LoginReply{}, err
			}
			secret, err := password()
			if err != nil {
				return wire.LoginReply{}, err
			}
			request.SetBasicAuth(username, secret)
			if tenant != "" {
				request.URL.RawQuery = url.Values{"tenant": {tenant}}.Encode()
			}
			return g.send(request)
		},
	}
}

// Certificate signs in with a client certificate.
func (g Gate) Certificate(certFile, keyFile string) (Method, error) {
	pair, err := tls.LoadX509KeyPair(certFile, keyFile)
	if err != nil {
		return Method{}, fmt.Errorf("loading %s and %s: %w", certFile, keyFile, err)
	}
	return Method{
		[]string{"certificate", g.URL, g.CAFile, string(pair.Certificate[0])},
		func(ctx context.Context) (wire.LoginReply, error) {
			request, err := g.request(ctx)
			if err != nil {
				return wire.LoginReply{}, err
			}
			return g.send(request, pair)
		},
	}, nil
}

func (g Gate) request(ctx context.Context) (*http.Request, error) {
	address := strings.TrimSuffix(strings.TrimRight(g.URL, "/"), "/login") + "/login"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, nil)
	if err != nil || request.URL.Scheme != "https" || request.URL.User != nil {
		return nil, errors.New("--url must be like https://login.example.com:8445")
	}
	return request, nil
}

func (g Gate) send(request *http.Request, identities ...tls.Certificate) (token wire.LoginReply, err error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12, Certificates: identities}
	if g.CAFile != "" {
		if config.RootCAs, err = cert.NewPool(g.CAFile); err != nil {
			return token, fmt.Errorf("--ca-file: %w", err)
		}
	} else if ca := g.clusterCA(); len(ca) > 0 {
		if config.RootCAs, err = cert.NewPoolFromBytes(ca); err != nil {
			return token, fmt.Errorf("the kubeconfig's certificate authority: %w", err)
		}
	}
	reply, err := newClient(config).Do(request) //nolint:gosec // the user names the server
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return token, fmt.Errorf("%w; check --url and --ca-file", err)
	}
	if err != nil {
		return token, err
	}
	defer func() { _ = reply.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(reply.Body, 1<<20))
	if err == nil && bytes.Contains(body, []byte(`"kind":"Status"`)) {
		return token, errors.New("signing in: --url must name the login listener, not the gateway or the API server")
	} else if err == nil && reply.StatusCode != http.StatusOK {
		reason := strings.Join(strings.FieldsFunc(string(body), unicode.IsControl), " ")
		return token, fmt.Errorf("signing in: HTTP %d: %.300s", reply.StatusCode, reason)
	}
	if err != nil || json.Unmarshal(body, &token) != nil || token.Token == "" {
		return token, fmt.Errorf("signing in: %s did not answer with a token", request.URL.Host)
	}
	return token, nil
}

// clusterCA returns the cluster's CA only if the login is at the cluster's own host, as the console's is.
func (g Gate) clusterCA() []byte {
	var info clientauthenticationv1.ExecCredential
	if json.Unmarshal([]byte(g.ExecInfo), &info) != nil || info.Spec.Cluster == nil {
		return nil
	}
	server, serverErr := url.Parse(info.Spec.Cluster.Server)
	login, loginErr := url.Parse(g.URL)
	if serverErr != nil || loginErr != nil || server.Host != login.Host {
		return nil
	}
	return info.Spec.Cluster.CertificateAuthorityData
}
