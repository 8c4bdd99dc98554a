package kubeadm

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/secretfile"
)

// nodeWith returns a node whose API server has these flags, and sees the files in /own.
func nodeWith(t *testing.T, flags string, files map[string]string) (*node, error) {
	t.Helper()
	n, contents := &node{Options: Options{Dir: t.TempDir(), Timeout: time.Second, Out: io.Discard}}, map[string][]byte{}
	for name, content := range files {
		contents[name] = []byte(content)
	}
	pod := fmt.Sprintf(`{metadata: {annotations: {%s: "192.0.2.1:6443"}}, spec: {
 containers: [{name: api, image: old, command: [kube-apiserver, --profiling=false, %s],
  volumeMounts: [{name: own, mountPath: /own}]}],
 volumes: [{name: own, hostPath: {path: %q}}]}}`, endpointAnnotation, flags, n.Dir)
	if err := secretfile.WriteFiles(n.Dir, contents); err != nil {
		t.Fatal(err)
	}
	err := secretfile.WriteFiles(filepath.Dir(n.manifestPath()), map[string][]byte{manifestName: []byte(pod)})
	if err == nil {
		n.current, err = readManifest(n.manifestPath())
	}
	return n, err
}

const plainMode = `"` + defaultMode + `"`

func TestExistingFilesAreMerged(t *testing.T) {
	n, _ := nodeWith(t, "--authorization-config=/own/authz, --admission-control-config-file=/own/admission",
		map[string]string{
			"authz": "\ufeffapiVersion: apiserver.config.k8s.io/v1beta1\r\nauthorizers: [{type: Node, name: n1}," +
				" {type: Webhook, name: theirs}, {type: RBAC, name: r}]\r\n",
			"admission": "plugins: [{name: EventRateLimit, path: limits}," +
				" {name: ValidatingAdmissionWebhook, path: hooks}]",
			"hooks": "kubeConfigFile: /own/users",
			"users": `users: [{name: "*", user: {client-certificate: their.crt}}]`,
		})
	existing, err := n.current.existing()
	endpoint, _ := install.NewEndpoint("https://127.0.0.1:8443", nil)
	files, _ := install.APIServer{Endpoint: endpoint, Dir: "/new", Existing: existing}.Files()
	for name, inOrder := range map[string]string{
		install.AuthorizationConfig:             "n1 tenantgate theirs RBAC",
		install.AdmissionConfig:                 "/own/limits /new/admission.kubeconfig /new/validating",
		"validatingadmissionwebhook.kubeconfig": "/own/their.crt 127.0.0.1:8443",
	} {
		rest := string(files[name])
		for word := range strings.FieldsSeq(inOrder) {
			_, after, found := strings.Cut(rest, word)
			if rest = after; !found {
				t.Errorf("%s lacks %s at its place (%v):\n%s", name, word, err, files[name])
			}
		}
	}
}

func TestWhatCannotBeMergedIsRefused(t *testing.T) {
	for flags, want := range map[string]string{
		plainMode + ", --authentication-token-webhook-config-file=/x": "accepts only one",
		`"--authorization-mode=Node,Webhook,RBAC"`:                    "move it to a file",
		"--authorization-mode=AlwaysAllow":                            "does not use RBAC",
		"--authorization-mode, RBAC":                                  "as one item",
		"--authorization-config=/elsewhere/authz":                     "none of its hostPath volumes",
		"--authorization-config=/own/missing":                         "no such file",
		"--authorization-config=/own/misspelt":                        `/own/misspelt: error unmarshaling`,
	} {
		n, err := nodeWith(t, flags, map[string]string{"misspelt": "authorisers: []"})
		if err == nil {
			_, err = n.current.existing()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", flags, err, want)
		}
	}
}

var connected = wiring{flags: install.APIServer{Dir: "/new"}.Flags(), dir: "/new", digest: "1"}

func TestUninstallKeepsALaterUpgradeOfTheManifest(t *testing.T) {
	n, _ := nodeWith(t, plainMode, nil)
	original := wiring{flags: n.current.managedFlags()}
	want, _ := n.current.with(original)
	installed, _ := n.current.with(connected)
	if strings.Contains(string(installed), authorizationModeFlag) ||
		!strings.Contains(string(installed), "path: /new") {
		t.Errorf("got:\n%s", installed)
	}
	upgrade := strings.NewReplacer("image: old", "image: new")
	if err := os.WriteFile(n.manifestPath(), []byte(upgrade.Replace(string(installed))), 0o600); err != nil {
		t.Fatal(err)
	}
	upgraded, _ := readManifest(n.manifestPath())
	if got, err := upgraded.with(original); string(got) != upgrade.Replace(string(want)) {
		t.Errorf("got %v:\n%s", err, got)
	}
}

func TestStoredConfigurationIsRestored(t *testing.T) {
	const stored = `apiServer:
  extraArgs:
  - name: profiling
    value: "false"
apiVersion: kubeadm.k8s.io/v1beta4
futureField: 1
kind: ClusterConfiguration
`
	once, _ := storedWith(stored, connected)
	twice, _ := storedWith(once, connected)
	if once != twice || !strings.Contains(once, "/new/authorization-config.yaml") ||
		!strings.Contains(once, "hostPath") {
		t.Errorf("got:\n%s\nand then:\n%s", once, twice)
	}
	if got, err := storedWith(twice, wiring{flags: []string{defaultMode}}); got != stored {
		t.Errorf("got %v:\n%s", err, got)
	}
	if _, err := storedWith(strings.Replace(stored, "v1beta4", "v1beta3", 1), connected); err == nil {
		t.Error("a version with other fields was accepted")
	}
}

func TestAPIServerThatDoesNotComeBackIsRolledBack(t *testing.T) {
	n, _ := nodeWith(t, plainMode, nil)
	api := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if now, _ := os.ReadFile(n.manifestPath()); string(now) == "broken" {
			panic(http.ErrAbortHandler)
		} else if in.Method == http.MethodPost {
			out.Header().Set("Content-Type", "application/json")
			_, _ = io.WriteString(out, "{}")
		} else {
			_, _ = io.WriteString(out, "process_start_time_seconds 1\n")
		}
	}))
	defer api.Close()
	n.api = kubernetes.NewForConfigOrDie(&rest.Config{Host: api.URL})
	err := n.switchTo(t.Context(), apiServerState{manifest: []byte("broken"), asks: true})
	now, _ := os.ReadFile(n.manifestPath())
	if err == nil || !strings.Contains(err.Error(), "runs with its earlier manifest") ||
		string(now) != string(n.current.content) {
		t.Errorf("got %v, and the manifest %s", err, now)
	}
}
