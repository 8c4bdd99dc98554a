//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/test/stack"
)

// foreign is in the name of everything that belongs to the neighbour of the tenant "blue", and of nothing else.
const foreign = "zork"

// gatewayWorld has the tenant "blue" and its neighbour. blue's owner is olga. milo edits blue-a, and nothing else.
type gatewayWorld struct {
	olga, milo, neighbour stack.User
	// podDir is where commands in pods run.
	podDir string
}

func TestGateway(t *testing.T) {
	w := newGatewayWorld(t)
	// The load of the sweep would delay the others beyond their time limits, so it runs by itself.
	t.Run("nothing of a neighbour", w.sweep)
	sideBySide(t, map[string]func(*testing.T){
		"kubectl": w.kubectl, "cluster-scoped": w.clusterScoped, "reviews": w.reviews, "tools": w.tools, "k9s": w.k9s,
		"streams": w.streams, "paging": w.paging, "watches": w.watches, "bad requests": w.badRequests,
		"pod label": w.podLabel, "revocation": w.revocation, "operators": operatorsKeepTheirCaches,
	})
}

// gatewayTenant returns the owner of a new tenant, who signs in through OIDC.
func gatewayTenant(t *testing.T, name, spec string, namespaces ...string) actor {
	t.Helper()
	admin, owner := as(t, "admin"), signedInTo(t, name, "olga")
	t.Cleanup(func() {
		admin.can("delete --wait=false tenant " + name)
		for _, namespace := range namespaces {
			admin.can("delete pods --all --force -n " + namespace) // no kubelet confirms a deletion
		}
		admin.can("delete --wait=false namespaces -l tenantgate.io/tenant=" + name)
	})
	admin.apply(ours("Tenant", name, fmt.Sprintf(`{identities: [{provider: corp, value: %s-inc}],
 owners: [{kind: User, name: "corp:%[1]s:olga"}], %s}`, name, spec)))
	admin.soonSees("InEffect", "get tenant "+name, readyReason)
	for _, namespace := range namespaces {
		owner.soonCan("create namespace " + namespace)
		owner.soonCan("-n " + namespace + " get serviceaccount default")
	}
	return owner
}

// signedInTo returns a person who talks to the gateway.
func signedInTo(t *testing.T, tenant, name string) actor {
	t.Helper()
	issuing.Lock()
	defer issuing.Unlock()
	direct := withToken(t, must(lab.Issuer.Token(t.Context(), name, tenant+"-inc"))(t))
	return actor{t: t, User: must(lab.Through(t.Context(), lab.GatewayURL, direct.User, "-n", tenant+"-a"))(t)}
}

// issuing is held while a token is fetched, because the issuer signs in its queued users in order.
var issuing sync.Mutex

func newGatewayWorld(t *testing.T) *gatewayWorld {
	const roomy = "reviewMillisPerSecond: 100000, writesPerSecond: 10000, "
	w, admin := &gatewayWorld{podDir: t.TempDir()}, as(t, "admin")
	kubelet := stack.NewKubelet(w.podDir)
	t.Cleanup(func() {
		kubelet.CloseClientConnections()
		kubelet.Close()
	})
	_, port, _ := net.SplitHostPort(kubelet.Listener.Addr().String())
	for _, tenant := range []string{"blue", foreign} {
		applyForTest(t, storageClassNamed(tenant+"-disks", "Retain")+priorityClassNamed(tenant+"-first", "value: 1")+
			runtimeClassNamed(tenant+"-box")+schemalessCRD("Widget", "example.com."+tenant+".t.tenantgate.io", "")+
			flowObject("v1 Node", tenant+"-node, labels: {pool: "+tenant+"}, annotations: {last: "+foreign+"}",
				"status: {addresses: [{type: InternalIP, address: 127.0.0.1}], images: [{names: ["+foreign+"]}], "+
					"daemonEndpoints: {kubeletEndpoint: {Port: "+port+"}}}")+
			flowObject("v1 PersistentVolume", tenant+"-volume, annotations: {note: "+foreign+"}",
				"spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], claimRef: {namespace: "+tenant+
					"-b, name: data}, csi: {driver: example.com, volumeHandle: h, volumeAttributes: {key: "+foreign+
					"}, nodeStageSecretRef: {namespace: kube-system, name: "+foreign+"}}}"))
		owner := gatewayTenant(t, tenant, roomy+fmt.Sprintf(`nodes: {visible: true, selector: {pool: %s}},
 allow: {storageClasses: [%[1]s-*], priorityClasses: [%[1]s-first], runtimeClasses: [%[1]s-box]}`, tenant),
			tenant+"-a", tenant+"-b")
		for _, namespace := range []string{tenant + "-a", tenant + "-b"} {
			runningPod(owner, tenant+"-node", namespace, namespace+"-pod")
			owner.can("-n " + namespace + " create configmap " + namespace + "-settings")
			owner.can("-n " + namespace + " create service clusterip " + namespace + "-service --tcp=80")
			must(owner.Run(t.Context(), "", "helm", "install", namespace+"-release", "-n", namespace,
				must(filepath.Abs("testdata/chart"))(t)))(t)
		}
		w.olga, w.neighbour = cmp.Or(w.olga, owner.User), owner.User
	}
	w.owner(t).can("-n blue-a create rolebinding milo --clusterrole=edit --user=corp:blue:milo")
	w.milo = signedInTo(t, "blue", "milo").User
	admin.sees("blue-volume", "get persistentvolumes")
	return w
}

func (w *gatewayWorld) owner(t *testing.T) actor  { return actor{t: t, User: w.olga} }
func (w *gatewayWorld) member(t *testing.T) actor { return actor{t: t, User: w.milo} }

// runningPod does the work of the scheduler and the kubelet.
func runningPod(owner actor, node, namespace, name string) {
	owner.t.Helper()
	admin, in := as(owner.t, "admin"), "-n "+namespace+" "
	owner.soonCan(in + "run " + name + " --image=example.com/web --stdin --attach=false")
	admin.sending(flowObject("v1 Binding", name, "target: {kind: Node, name: "+node+"}")).can(in + "create -f -")
	admin.can(in+"patch pod "+name+" --subresource=status -p", fmt.Sprintf(`{"status": {"phase": "Running",
 "containerStatuses": [{"name": %q, "ready": true, "containerID": "fake://1", "state": {"running": {}}}]}}`, name))
}

// shows checks that output has all the wanted words, and none of the unwanted ones or of the neighbour's.
func shows(t *testing.T, output, wanted, unwanted string) {
	t.Helper()
	for word := range strings.FieldsSeq(wanted) {
		if !strings.Contains(output, word) {
			t.Errorf("%q is missing from:\n%s", word, output)
		}
	}
	for word := range strings.FieldsSeq(unwanted + " " + foreign + " acme kube-system") {
		if strings.Contains(output, word) {
			t.Errorf("%q is in:\n%s", word, output)
		}
	}
}

// rawClient sends requests with an actor's token.
type rawClient struct {
	*http.Client
	t   *testing.T
	url string
}

func (a actor) raw() rawClient {
	config := configOf(a.t, a)
	return rawClient{must(rest.HTTPClientFor(config))(a.t), a.t, config.Host}
}

// open takes the headers as name and value in turn.
func (c rawClient) open(method, path, body string, headers ...string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Add(pair[0], pair[1])
	}
	return c.Do(request)
}

// text returns the whole response: its status, its headers and its body.
func (c rawClient) text(method, path, body string, headers ...string) string {
	response, err := c.open(method, path, body, headers...)
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		c.t.Errorf("%s %s: %v", method, path, err)
	}
	for _, varying := range []string{"Audit-Id", "Date", "Content-Length"} {
		response.Header.Del(varying)
	}
	return fmt.Sprintf("HTTP %d %v\n%s", response.StatusCode, response.Header, content)
}

func writeFile(t *testing.T, dir, name, content string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	ok(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}
