// Package credential is the client side of signing in: it gets a token, keeps
// it for its user alone, and prints it as kubectl's exec plugins do.
package credential

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clientauthenticationv1 "k8s.io/client-go/pkg/apis/clientauthentication/v1"

	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/secretfile"
)

const (
	// margin covers a command's run and a clock that is a little off.
	margin = time.Minute
	// maxReuse bounds how long a revoked token stays in the way.
	maxReuse = 15 * time.Minute
)

// Method is one way of signing in.
type Method struct {
	// account holds all that decides whose token comes back, and no secret.
	account []string
	signIn  func(context.Context) (wire.LoginReply, error)
}

// Plugin answers kubectl.
type Plugin struct {
	CacheDir string
	// Refresh ignores a cached token.
	Refresh bool
	// ExecInfo is the value of KUBERNETES_EXEC_INFO, if any.
	ExecInfo string
	// Out takes the ExecCredential, and Warnings anything else.
	Out, Warnings io.Writer
}

// Run prints nothing to Out unless it has a token.
func (p Plugin) Run(ctx context.Context, method Method) error {
	version, err := p.apiVersion()
	if err != nil {
		return err
	}
	path := filepath.Join(p.CacheDir, fmt.Sprintf("%x.json", sha256.Sum256(fmt.Appendf(nil, "%q", method.account))))
	token, ok := readCache(path)
	if !ok || p.Refresh {
		if token, err = method.signIn(ctx); err != nil {
			return errors.Join(err, removeCache(path))
		}
		if err := writeCache(path, token); err != nil {
			_, _ = fmt.Fprintln(p.Warnings, "tenantgate: the token could not be cached:", err)
		}
	}
	return json.NewEncoder(p.Out).Encode(clientauthenticationv1.ExecCredential{
		TypeMeta: metav1.TypeMeta{APIVersion: version, Kind: "ExecCredential"},
		Status: &clientauthenticationv1.ExecCredentialStatus{
			Token: token.Token, ExpirationTimestamp: &metav1.Time{Time: token.Expires},
		},
	})
}

// apiVersion is the one that kubectl asked for; the two have the same fields.
func (p Plugin) apiVersion() (string, error) {
	v1 := clientauthenticationv1.SchemeGroupVersion.String()
	asked := metav1.TypeMeta{APIVersion: v1}
	if p.ExecInfo != "" && json.Unmarshal([]byte(p.ExecInfo), &asked) != nil ||
		asked.APIVersion != v1 && asked.APIVersion != v1+"beta1" {
		return "", fmt.Errorf("KUBERNETES_EXEC_INFO must ask for %s or %[1]sbeta1", v1)
	}
	return asked.APIVersion, nil
}

// readCache passes over a file that others could have read or written.
func readCache(path string) (token wire.LoginReply, ok bool) {
	info, err := os.Stat(path)
	if err != nil || time.Since(info.ModTime()) > maxReuse || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
		return token, false
	}
	content, err := os.ReadFile(path) //nolint:gosec // the user's own cache
	ok = err == nil && json.Unmarshal(content, &token) == nil && token.Token != "" && time.Until(token.Expires) > margin
	return token, ok
}

func writeCache(path string, token wire.LoginReply) error {
	content, err := json.Marshal(token)
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700)); err != nil {
		return err
	}
	return secretfile.WriteFile(path, content)
}

func removeCache(path string) error {
	if _, err := os.Stat(path); err != nil {
		return nil // there is none
	}
	return os.Remove(path)
}

// newClient follows no redirect, which could carry the password elsewhere.
func newClient(config *tls.Config) *http.Client {
	return &http.Client{
		Timeout: 30 * time.Second,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
