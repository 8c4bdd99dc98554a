// Package dev sets up "tenantgate serve --dev": the example tenants and
// throwaway certificates in a temporary directory, on loopback only.
package dev

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tenantgate/tenantgate/examples"
	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/service"
)

// Run serves the example, or the policy directory if it is set, and prints requests to try.
func Run(ctx context.Context, cfg service.Config, out io.Writer) (err error) {
	hosts := []string{"127.0.0.1", "::1", "localhost"}
	serving := &cfg.Serving
	for _, address := range []string{serving.Listen, serving.OpsListen, cmp.Or(serving.LoginListen, serving.Listen)} {
		host, _, _ := net.SplitHostPort(address)
		if host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return fmt.Errorf("--dev has well-known tokens, so it listens on loopback only, not on %q", address)
		}
		hosts = append(hosts, host)
	}
	dir, err := os.MkdirTemp("", "tenantgate-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := errors.Join(os.CopyFS(dir, examples.Dev), pki.WriteSet(dir, hosts, 7*24*time.Hour)); err != nil {
		return err
	}
	if cfg.Sources.PolicyDir == "" {
		cfg.Sources.PolicyDir = filepath.Join(dir, "dev")
	}
	cfg.Sources.AssumeAdmission = true
	serving.TLSCertFile, serving.TLSPrivateKeyFile = filepath.Join(dir, "server.crt"), filepath.Join(dir, "server.key")
	serving.ClientCAFile = filepath.Join(dir, "ca.crt")
	cfg.Listening = func(address net.Addr) {
		_, _ = fmt.Fprintf(out, tour, cfg.Sources.PolicyDir, shellQuote(dir), address)
	}
	return service.Run(ctx, cfg)
}

func shellQuote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

const tour = `
Serving the policy in %s; edits there take effect as you save them.
Paste this into another terminal to ask what kube-apiserver would ask:

pki=%s
ask() { curl -sS --noproxy '*' --cacert "$pki/ca.crt" \
  --cert "$pki/client.crt" --key "$pki/client.key" "https://%s/$1" -d "$2"; }

: Whose token is this
ask authenticate '{"apiVersion":"authentication.k8s.io/v1","kind":"TokenReview","spec":{"token":"acme-alice-token"}}'

: Allowed, since alice of acme owns acme-web
ask authorize '{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview",
  "spec":{"user":"alice","groups":["tenant:acme"],
  "resourceAttributes":{"verb":"list","resource":"secrets","namespace":"acme-web"}}}'

: Denied, since alice of globex is somebody else
ask authorize '{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview",
  "spec":{"user":"alice","groups":["tenant:globex"],
  "resourceAttributes":{"verb":"list","resource":"secrets","namespace":"acme-web"}}}'

Ctrl-C stops the server and removes its files.

`
