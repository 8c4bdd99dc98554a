package main

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"k8s.io/client-go/util/cert"

	"github.com/tenantgate/tenantgate/internal/sandbox"
)

func TestMain(m *testing.M) {
	sandbox.ServeIfChild()
	goleak.VerifyTestMain(m)
}

func execute(ctx context.Context, out io.Writer, line string) error {
	root := rootCommand()
	root.SetArgs(strings.Fields(line))
	root.SetOut(out)
	root.SetErr(io.Discard)
	return root.ExecuteContext(ctx)
}

// The requests are taken from what --dev prints, so that they stay true.
func TestDevServesWhatItPromises(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	printed, out := io.Pipe()
	stopped := make(chan error, 1)
	go func() {
		err := execute(ctx, out, "serve --dev --listen 127.0.0.1:0 --ops-listen 127.0.0.1:0")
		stopped <- errors.Join(err, out.CloseWithError(err))
	}()
	var tour string
	for lines := bufio.NewReaderSize(printed, 1<<16); !strings.Contains(tour, "Ctrl-C"); {
		line, err := lines.ReadString('\n')
		if err != nil {
			t.Fatal(err)
		}
		tour += line
	}
	dir := regexp.MustCompile(`pki='(.*)'`).FindStringSubmatch(tour)[1]
	url := regexp.MustCompile(`https://[^/]*/`).FindString(tour)
	roots, rootsErr := cert.NewPool(dir + "/ca.crt")
	identity, identityErr := tls.LoadX509KeyPair(dir+"/client.crt", dir+"/client.key")
	if err := errors.Join(rootsErr, identityErr); err != nil {
		t.Fatal(err)
	}
	post := func(path, body string, identities ...tls.Certificate) string {
		transport := &http.Transport{
			ForceAttemptHTTP2: true, DisableKeepAlives: true,
			TLSClientConfig: &tls.Config{RootCAs: roots, Certificates: identities},
		}
		reply, err := (&http.Client{Transport: transport}).Post(url+path, "application/json", strings.NewReader(body))
		if err != nil {
			return "no reply"
		}
		content, err := io.ReadAll(reply.Body)
		return fmt.Sprint(reply.Proto, string(content), errors.Join(err, reply.Body.Close()))
	}

	requests := regexp.MustCompile(`(?m)^ask (\w+) '([^']*)'$`).FindAllStringSubmatch(tour, -1)
	for i, want := range []string{`"tenant:acme"`, `"allowed":true`, `"denied":true`} {
		if got := post(requests[i][1], requests[i][2], identity); !strings.HasPrefix(got, "HTTP/2.0") ||
			!strings.Contains(got, want) {
			t.Errorf("request %d: got %s, want %s over HTTP/2", i, got, want)
		}
	}
	if got := post(requests[0][1], requests[0][2]); got != "no reply" {
		t.Errorf("without a client certificate: %s", got)
	}
	stop()
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("%s is left behind", dir)
	}
}

func TestCommandLines(t *testing.T) {
	t.Chdir(t.TempDir())
	const serve = "serve --tls-cert-file pki/server.crt --tls-private-key-file pki/server.key "
	for _, c := range []struct{ line, want string }{
		{"manifests", `"tenantgate certs" makes one`},
		{"certs --host https://x", "leave out scheme and port"},
		{"certs", "Wrote ca, server and client"},
		{"certs", "ca.crt is in the way"},
		{"manifests --url https://gate.example.com:9443/", "url: https://gate.example.com:9443/validate"},
		{"manifests --url http://127.0.0.1", "is not an address like"},
		{"manifests --ca-file pki/ca.key", "--ca-file: pki/ca.key"},
		{"apiserver-config --mount-path /etc/gate", "--authorization-config=/etc/gate/authorization-config.yaml\n"},
		{"apiserver-config --client-key-file pki/server.key", "does not match"},
		{"apiserver-config --exempt-namespace a']||true", "exempt namespace"},
		{"serve", "--tls-cert-file"},
		{serve + "--policy-dir .", "either --client-ca-file or --allow-any-caller"},
		{serve + "--allow-any-caller", "there is no policy"},
		{serve + "--allow-any-caller --policy-dir missing", "reading the policy directory"},
		{serve + "--client-ca-file pki/ca.key --policy-dir .", "holds no PEM certificate"},
		{serve + "--allow-any-caller --kubeconfig k --assume-admission", "without a cluster"},
		{serve + "--allow-any-caller --policy-dir . --gateway-listen 127.0.0.1:1", "--gateway-listen: needs a cluster"},
		{serve + "--gateway-url http://gateway.example.com", "is not an address like"},
		{serve + "--kubeconfig k --listen= --gateway-listen 127.0.0.1:1 --views-listen 127.0.0.1:2", "needs --listen"},
		{serve + "--allow-any-caller --policy-dir . --started-socket s", "needs --hand-over"},
		{serve + "--allow-any-caller --policy-dir . --local-api-server 127.0.0.1:1", "needs a cluster"},
		{"manifests --exempt-user a'b", "must have only letters"},
		{"manifests --exempt-user system:anonymous", "strangers"},
		{"manifests --exempt-user system:serviceaccount:a:b", "exempt its namespace"},
		{"started missing", "has not taken the ports over"},
		{"install --image localhost:5000/tenantgate", "is not a name with a tag"},
		{"install --kubernetes-dir . --dry-run", "on a control-plane node"},
		{"uninstall --kubernetes-dir . --dry-run", "on a control-plane node"},
		{"kubeconfig keystone", `"server" not set`},
		{"kubeconfig keystone --server gateway", "is not an address like"},
		{"kubeconfig keystone --server https://g --os-cloud c", "- keystone\n      - --os-cloud=c\n      command"},
		{"kubeconfig keystone --server https://g --certificate-authority pki/ca.key", "pki/ca.key"},
		{"kubeconfig password --server https://g --url https://l --username u --password-file none", "no such file"},
		{"kubeconfig keystone --server https://g --out missing/file", "no such file"},
		{"kubeconfig --server https://g --kubeconfig /dev/null", "say how to sign in"},
		{"serve --dev --default-tenant system", "cannot be the system"},
		{"serve --dev --system-group system:authenticated", "strangers"},
		{"serve --dev --listen :8443", "loopback only"},
	} {
		var out strings.Builder
		if err := execute(t.Context(), &out, c.line); !strings.Contains(fmt.Sprint(err, out.String()), c.want) {
			t.Errorf("%s: got %v, want %q", c.line, err, c.want)
		}
	}
}
