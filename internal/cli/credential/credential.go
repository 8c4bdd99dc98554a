// Package credential is the client side of signing in. It gets a token, caches it in a file that only the user can
// read, and prints it as an ExecCredential for kubectl.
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
	// margin is how long a cached token must still be valid. It covers the run of one command, and some clock skew.
	margin = time.Minute
	// maxReuse limits how long a token is cached, so that a revoked token is soon replaced.
	maxReuse = 15 * time.Minute
)

// Method is one way of signing in.
type Method struct {
	// account is the cache key. It holds everything that decides whose token is returned, and no secret.
	account []string
	signIn  func(context.Context) (wire.LoginReply, error)
}

// Plugin is a kubectl exec credential plugin.
type Plugin struct {
	CacheDir string
	// Refresh ignores a cached token.
	Refresh bool
	// ExecInfo is the value of KUBERNETES_EXEC_INFO, if any.
	ExecInfo string
	// Out receives the ExecCredential. Warnings receives all other output.
	Out, Warnings io.Writer
}

// Run prints a cached token, or signs in and prints the new one. If it fails, it prints nothing to Out.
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

// apiVersion returns the ExecCredential version that kubectl asked for. v1 and v1beta1 have the same fields.
func (p Plugin) apiVersion() (string, error) {
	v1 := clientauthenticationv1.SchemeGroupVersion.String()
	asked := metav1.TypeMeta{APIVersion: v1}
	isBroken := p.ExecInfo != "" && json.Unmarshal([]byte(p.ExecInfo), &asked) != nil
	if isBroken || asked.APIVersion != v1 && asked.APIVersion != v1+"beta1" {
		return "", fmt.Errorf("KUBERNETES_EXEC_INFO must ask for %s or %[1]sbeta1", v1)
	}
	return asked.APIVersion, nil
}

// readCache ignores a file that is too old, or that other users could have read or written.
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
		return nil // nothing is cached
	}
	return os.Remove(path)
}

// newClient returns a client that follows no redirect, because a redirect could send the password to another server.
func newClient(config *tls.Config) *http.Client {
	return &http.Client{
		Timeout: 30 * time.Second,
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: config, DisableKeepAlives: true,
		},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
