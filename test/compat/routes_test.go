//go:build e2e

package compat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

const views = "/apis/views.tenantgate.io"

// releasedRoutes are those of the baseline, by listener.
var releasedRoutes = map[string][]string{
	"serve --listen":       {"POST /authenticate", "POST /authorize", "POST /validate", "POST /mutate"},
	"serve --ops-listen":   {"GET /livez", "GET /readyz", "GET /metrics"},
	"serve --login-listen": {"POST /login"},
	"serve --views-listen": {
		"GET " + views, "GET " + views + "/v1alpha1",
		"GET " + views + "/v1alpha1/organizations", "GET " + views + "/v1alpha1/organizations/acme",
		"GET " + views + "/v1alpha1/projects", "GET " + views + "/v1alpha1/projects/acme-web",
	},
	"keystone-auth --listen":     {"POST /webhook", "GET /webhook", "GET /livez", "GET /readyz"},
	"keystone-auth --ops-listen": {"GET /livez", "GET /readyz", "GET /metrics"},
}

// routes returns the status with which each released route answers a request that has no body.
// The stack's Gate must be running the given version.
func (c *cluster) routes(t *testing.T, v version) surface {
	t.Helper()
	dropIn, dropInOps := c.startKeystoneAuth(t, v)
	listeners := map[string]struct {
		client *http.Client
		url    string
	}{
		"serve --listen":             {c.Gate.Client(), c.Gate.URL},
		"serve --ops-listen":         {http.DefaultClient, c.Gate.OpsURL()},
		"serve --login-listen":       {c.Gate.Client(), c.Gate.LoginURL},
		"serve --views-listen":       {must(c.ClientWith("front-proxy"))(t), "https://" + c.Views},
		"keystone-auth --listen":     {c.Gate.Client(), "https://" + dropIn},
		"keystone-auth --ops-listen": {http.DefaultClient, "http://" + dropInOps},
	}
	answers := surface{}
	for name, routes := range releasedRoutes {
		for _, route := range routes {
			method, path, _ := strings.Cut(route, " ")
			request := must(http.NewRequestWithContext(t.Context(), method, listeners[name].url+path, nil))(t)
			// The API server's front proxy names the user to the views in this way.
			request.Header.Set("X-Remote-User", "owner")
			request.Header["X-Remote-Group"] = []string{"tenant:acme", "owners", "system:authenticated"}
			reply, err := listeners[name].client.Do(request)
			ok(t, err)
			ok(t, reply.Body.Close())
			// An empty POST is refused, but not as an unknown route.
			if status := reply.StatusCode; status == http.StatusNotFound || status == http.StatusMethodNotAllowed ||
				strings.HasPrefix(path, views) && status != http.StatusOK {
				t.Errorf("%s %s answers %s with %s", v.name, name, route, reply.Status)
			}
			answers[name+": "+route] = element{Shape: reply.Status}
		}
	}
	return answers
}

func (c *cluster) startKeystoneAuth(t *testing.T, v version) (listen, ops string) {
	t.Helper()
	// No token is sent, so this Keystone need not answer anything.
	keystone := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(keystone.Close)
	listen, ops = stack.FreeAddress(), stack.FreeAddress()
	process := c.Listener("keystone-auth-"+v.name, ops, v.binary, "keystone-auth", "--keystone-url="+keystone.URL,
		"--kubeconfig=tenantgate.kubeconfig", "--listen="+listen, "--ops-listen="+ops,
		"--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key")
	t.Cleanup(process.Kill)
	ok(t, process.Up(t.Context()))
	return listen, ops
}
