package space

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// The tenant "fir" has a neighbour whose name starts with its own, and namespaces with every kind of name.
const firs = `apiVersion: v1
kind: List
items:
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: fir},
   spec: {allow: {customResourceDefinitions: 5, volumeSources: [{nfsServer: nfs, prefix: /fir}]}}}
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: fir-web}, spec: {}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-fir, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: fir-app, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: fir, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: adopted, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: fir-adopted, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace,
   metadata: {name: fir-x, labels: {tenantgate.io/tenant: fir, tenantgate.io/name: shop}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {tenantgate.io/tenant: fir}}}
- {apiVersion: v1, kind: Namespace,
   metadata: {name: moved, labels: {tenantgate.io/tenant: fir, tenantgate.io/name: app}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: fir-web-db, labels: {tenantgate.io/tenant: fir-web}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: fir-taken, labels: {tenantgate.io/tenant: globex}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: mine, namespace: tenant-fir}}
- {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
   metadata: {name: widgets.example.com.fir.t.tenantgate.io},
   spec: {group: example.com.fir.t.tenantgate.io, scope: Namespaced, names: {plural: widgets, kind: Widget}}}
`

func firSnapshot(t testing.TB) *tenancy.Snapshot {
	return testworld.New(t, tenancy.Options{}, firs).Latest()
}

func optionsFor(snapshot *tenancy.Snapshot) Options {
	return Options{
		Tenant: "fir", OwnNamespaces: true, Snapshot: func() *tenancy.Snapshot { return snapshot },
		HasRole: func(name string) (bool, error) { return name == "cluster-admin", nil },
	}
}

// translatorAt returns a translator for a request to an own URL, and the real URL.
func translatorAt(options Options, target string) (*Translator, string) {
	translator := New(options)
	parsed, _ := url.Parse(target)
	translated, err := translator.URL(parsed)
	if err != nil {
		return translator, err.Error()
	}
	unescaped, _ := url.QueryUnescape(translated.String())
	return translator, unescaped
}

func compact(t testing.TB, text string) string {
	t.Helper()
	encoded, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return string(encoded)
}

const (
	rbacAPI   = "/apis/rbac.authorization.k8s.io/v1"
	crdsAPI   = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
	policyAPI = "/apis/networking.k8s.io/v1/namespaces/app/networkpolicies"
	ofFir     = ".fir.t.tenantgate.io"
)

func TestNamespaces(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	for own, realName := range map[string]string{
		"app": "fir-app", "fir": "fir", "adopted": "adopted", "shop": "fir-x", "tenant-fir": "tenant-fir",
		"default": "fir-default", "kube-system": "fir-kube-system", "globex-web": "fir-globex-web",
		"tenant-acme": "fir-tenant-acme", "fir-adopted.real": "fir-adopted", "kube-system.real": "kube-system",
		// These hashes are stored in references to namespaces that do not exist yet, so they must not change.
		"web-db": "fir-a8f848-web-db", "taken": "fir-44f1ef-taken", "x": "fir-3cefc7-x",
		"moved": "moved", "shop.real": "shop", "Not_A_Name": "Not_A_Name", "*": "*", "": "",
	} {
		if got := New(options).RealNamespace(own); got != realName {
			t.Errorf("%q is really %q, want %q", own, got, realName)
		}
		if got := New(options).OwnNamespace(realName); got != own {
			t.Errorf("%q is shown as %q, want %q", realName, got, own)
		}
	}
}

func TestURLs(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	for own, want := range map[string]string{
		"/api/v1/namespaces/app":                       "/api/v1/namespaces/fir-app",
		"/api/v1/namespaces/app/finalize":              "/api/v1/namespaces/fir-app/finalize",
		"/api/v1/watch/namespaces/default/pods/app":    "/api/v1/watch/namespaces/fir-default/pods/app",
		"/api/v1/namespaces/app/services/s/proxy/a/b/": "/api/v1/namespaces/fir-app/services/s/proxy/a/b/",
		"/api/v1/persistentvolumes/data":               "/api/v1/persistentvolumes/data" + ofFir,
		"/apis/example.com/v1/widgets":                 "/apis/example.com" + ofFir + "/v1/widgets",
		"/apis/example.com.real/v1/widgets":            "/apis/example.com/v1/widgets",
		"/apis/example.org":                            "/apis/example.org",
		"/openapi/v3/apis/example.com/v1":              "/openapi/v3/apis/example.com" + ofFir + "/v1",
		crdsAPI + "/parts.example.org/status":          crdsAPI + "/parts.example.org" + ofFir + "/status",
		crdsAPI + "/tenants.tenantgate.io":             crdsAPI + "/tenants.tenantgate.io",
		rbacAPI + "/clusterroles/view":                 rbacAPI + "/clusterroles/view",
		rbacAPI + "/clusterroles/cluster-admin":        rbacAPI + "/namespaces/tenant-fir/roles/cluster-admin",
		rbacAPI + "/watch/clusterrolebindings":         rbacAPI + "/watch/namespaces/tenant-fir/rolebindings",
		"/api/v1/events?fieldSelector=involvedObject.namespace=app,metadata.name=app": "/api/v1/events?" +
			"fieldSelector=involvedObject.namespace=fir-app,metadata.name=app",
		"/api/v1/namespaces?fieldSelector=metadata.name!=app": "/api/v1/namespaces?" +
			"fieldSelector=metadata.name!=fir-app",
		"/api/v1/namespaces?labelSelector=a=app,kubernetes.io/metadata.name+in+(app,default)": "/api/v1/namespaces?" +
			"labelSelector=a=app,kubernetes.io/metadata.name in (fir-app,fir-default)",
	} {
		if _, got := translatorAt(options, own); got != want {
			t.Errorf("%s\n got %s\nwant %s", own, got, want)
		}
	}
}

// These objects have the rules that look at several fields. Each must also come back as it was.
var dependentFields = []struct{ url, own, real string }{
	{
		policyAPI, `spec: {egress: [{to: [{namespaceSelector: {matchExpressions: [
 {key: kubernetes.io/metadata.name, values: [default]}, {key: team, values: [default]}]}}]}]}`,
		`spec: {egress: [{to: [{namespaceSelector: {matchExpressions: [
 {key: kubernetes.io/metadata.name, values: [fir-default]}, {key: team, values: [default]}]}}]}]}`,
	},
	{
		"/api/v1/namespaces/app/configmaps", `metadata: {ownerReferences: [{apiVersion: v1, kind: Namespace, name: app},
 {apiVersion: example.com/v1, kind: Namespace, name: app}]}`,
		`metadata: {ownerReferences: [{apiVersion: v1, kind: Namespace, name: fir-app},
 {apiVersion: example.com` + ofFir + `/v1, kind: Namespace, name: app}]}`,
	},
	{
		rbacAPI + "/clusterroles", `{kind: ClusterRole, rules: [{nonResourceURLs: [/metrics], verbs: [get]},
 {resources: [namespaces], resourceNames: [app]}, {resources: [secrets], resourceNames: [app]}]}`,
		`{kind: Role, rules: [{apiGroups: [paths.tenantgate.io], resources: [/metrics], verbs: [get]},
 {resources: [namespaces], resourceNames: [fir-app]}, {resources: [secrets], resourceNames: [app]}]}`,
	},
	{rbacAPI + "/clusterrolebindings", `roleRef: {kind: ClusterRole, name: mine}`, `roleRef: {kind: Role, name: mine}`},
	{
		rbacAPI + "/clusterrolebindings",
		`roleRef: {kind: ClusterRole, name: view}`,
		`roleRef: {kind: ClusterRole, name: view}`,
	},
	{
		rbacAPI + "/namespaces/app/rolebindings", `roleRef: {kind: ClusterRole, name: later}`,
		`roleRef: {kind: ClusterRole, name: later` + ofFir + `}`,
	},
	{
		rbacAPI + "/namespaces/app/rolebindings", `roleRef: {kind: ClusterRole, name: cluster-admin}`,
		`roleRef: {kind: ClusterRole, name: cluster-admin` + ofFir + `}`, // only the API server knows this Role yet
	},
	{
		"/api/v1/namespaces/app/resourcequotas", `spec: {hard: {count/widgets.example.com: 1, count/jobs.batch: 2}}`,
		`spec: {hard: {count/widgets.example.com` + ofFir + `: 1, count/jobs.batch: 2}}`,
	},
	{
		crdsAPI,
		`{metadata: {name: a.example.org, annotations: {}}, spec: {group: example.org, names: {shortNames: [b, c]}}}`,
		`{metadata: {name: a.example.org` + ofFir + `, annotations: {tenantgate.io/short-names: "b,c"}},
 spec: {group: example.org` + ofFir + `, names: {}}}`,
	},
	{
		"/api/v1/namespaces/app", `metadata: {annotations: {tenantgate.io/owners: '[{"namespace":"app"}]',
 kubectl.kubernetes.io/last-applied-configuration: '{"metadata":{"name":"app"}}'}}`,
		`metadata: {annotations: {tenantgate.io/owners: '[{"namespace":"fir-app"}]',
 kubectl.kubernetes.io/last-applied-configuration: '{"metadata":{"name":"fir-app"}}'}}`,
	},
}

func TestFieldsThatDependOnOthers(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	for _, c := range dependentFields {
		translator, _ := translatorAt(options, c.url)
		body, _, err := translator.Request(http.MethodPut, Body{[]byte(c.own), runtime.ContentTypeYAML})
		if err != nil || compact(t, string(body.Content)) != compact(t, c.real) {
			t.Errorf("%s\n got %s, %v\nwant %s", c.own, body.Content, err, compact(t, c.real))
		}
		if back, err := translator.Object(body.Content, false); err != nil || string(back) != compact(t, c.own) {
			t.Errorf("%s\ncomes back as %s, %v", compact(t, c.own), back, err)
		}
	}
}

const jsonPatch = "application/json-patch+json"

var oddBodies = []struct{ contentType, body, want string }{
	{"application/json", `{"metadata":{"name\u0073pace":"d\u0065fault"}}`, `"fir-default"`},
	{"application/json; charset=utf-8", "\n{\"metadata\" : {\"namespace\" : \"app\"}}\n", `"fir-app"`},
	{"application/json", `{"metadata":{"namespace":"app","namespace":"default"}}`, "400"},
	{"application/json", `{"metadata":{"tenant":"fir"}}`, `{"metadata":{}}`},
	{
		"application/json",
		`{"metadata":{"tenant":"acme"}}`,
		`400 the gateway cannot translate this request: metadata.tenant`,
	},
	{"application/json", `{} {"metadata":{"namespace":"default"}}`, "400"},
	{"application/json", strings.Repeat("[", 100_000), "400"},
	{"application/json", strings.Repeat(" ", MaxBody+1), "413"},
	{"application/cbor", "\xa0", "415"},
	{
		"application/apply-patch+yaml",
		"a: &m {namespace: default}\nmetadata: {<<: *m}",
		`"metadata":{"namespace":"fir-default"}`,
	},
	{"application/apply-patch+yaml", `{"metadata":{"namespace":"app"},"metadata":{}}`, "400"},
	{"application/merge-patch+json", `{"spec":{"egress":null},"metadata":{"namespace":7}}`, `"namespace":7`},
	{
		jsonPatch, `[{"op":"add","path":"/spec/egress/-","value":{"to":[{"namespaceSelector":` +
			`{"matchLabels":{"kubernetes.io/metadata.name":"default"}}}]}}]`, `"fir-default"`,
	},
	{
		jsonPatch,
		`[{"op":"test","path":"/spec/egress/0/to/0/namespaceSelector/matchLabels/kubernetes.io~1metadata.name",` +
			`"value":"default"}]`,
		`"fir-default"`,
	},
	{jsonPatch, `[{"op":"replace","path":"","value":{"metadata":{"namespace":"app"}}}]`, `"fir-app"`},
	{jsonPatch, `[{"op":"add","path":"/metadata/tenant","value":"fir"}]`, `[]`},
	{jsonPatch, `[{"op":"move","from":"/metadata/labels/a","path":"/metadata/labels/b"}]`, `"op":"move"`},
	{jsonPatch, `[{"op":"move","from":"/metadata/labels","path":"/spec/egress"}]`, "cannot move"},
	{jsonPatch, `[{"op":"copy","from":"/metadata/namespace","path":"/metadata/labels/a"}]`, "cannot copy"},
	{jsonPatch, `[{"op":"add","path":"x/metadata/namespace","value":"default"}]`, "not a JSON pointer"},
	{
		jsonPatch,
		`[{"op":"add","path":"/spec/egress/0/to/0/namespaceSelector/matchExpressions/0/values/-","value":"a"}]`,
		"depends on the fields beside it",
	},
	{
		jsonPatch,
		`[{"op":"replace","path":"/spec/egress/0/to/0/namespaceSelector/matchExpressions/0/key","value":"a"}]`,
		"depends on the fields beside it",
	},
}

func outcomeOf(translator *Translator, body Body) string {
	translated, warnings, err := translator.Request(http.MethodPatch, body)
	if status, isStatus := err.(apierrors.APIStatus); isStatus {
		return fmt.Sprint(status.Status().Code, " ", err)
	}
	return fmt.Sprint(string(translated.Content), warnings, err)
}

func TestOddBodies(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	for _, c := range oddBodies {
		translator, _ := translatorAt(options, policyAPI)
		if got := outcomeOf(translator, Body{[]byte(c.body), c.contentType}); !strings.Contains(got, c.want) {
			t.Errorf("%.200s\n got %.300s\nwant %s", c.body, got, c.want)
		}
	}
}

func TestNestedCopiesDoNotGrow(t *testing.T) {
	object := `{"metadata":{"namespace":"fir-app"}}`
	for range 24 {
		object = `{"metadata":{"annotations":{"` + corev1.LastAppliedConfigAnnotation + `":"` +
			strings.NewReplacer(`\`, `\u005c`, `"`, `\u0022`).Replace(object) + `"}}}`
	}
	translator, _ := translatorAt(optionsFor(firSnapshot(t)), policyAPI)
	if translated, err := translator.Object([]byte(object), false); err != nil || len(translated) > len(object) {
		t.Errorf("%d bytes become %d, %v", len(object), len(translated), err)
	}
}

func TestProtobuf(t *testing.T) {
	translator, _ := translatorAt(optionsFor(firSnapshot(t)), "/api/v1/namespaces/app/pods")
	for containers, want := range map[int]string{1: `"namespace":"fir-app"`, 50_000: "413"} {
		var encoded bytes.Buffer
		if err := protobuf.NewSerializer(scheme.Scheme, scheme.Scheme).Encode(&corev1.Pod{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, ObjectMeta: metav1.ObjectMeta{Namespace: "app"},
			Spec: corev1.PodSpec{Containers: make([]corev1.Container, containers)},
		}, &encoded); err != nil {
			t.Fatal(err)
		}
		if got := outcomeOf(
			translator,
			Body{encoded.Bytes(), runtime.ContentTypeProtobuf},
		); !strings.Contains(
			got,
			want,
		) {
			t.Errorf("with %d containers: got %.200s, want %s", containers, got, want)
		}
	}
}

func TestWarnings(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	for _, c := range []struct {
		url, body string
		wantsOne  bool
	}{
		{"/apis/example.org/v1/namespaces/app/things", `spec: {targetNamespaces: [app]}`, true},
		{"/apis/a.org/v1/namespaces/app/things", `{metadata: {namespace: app}, spec: {namespace: fir-app}}`, false},
		{"/api/v1/namespaces/app/configmaps", `data: {config.yaml: "a: b\nnamespace: app"}`, true},
		{"/api/v1/namespaces/app/configmaps", `data: {WATCH_NAMESPACE: app}`, true},
		{"/api/v1/namespaces/app/services", `metadata: {annotations: {example.org/namespace: app}}`, true},
		{"/api/v1/namespaces/app/services", `metadata: {annotations: {meta.helm.sh/release-namespace: app}}`, false},
		{"/api/v1/namespaces/app/secrets", `stringData: {namespace: app}`, false},
	} {
		translator, _ := translatorAt(options, c.url)
		got := outcomeOf(translator, Body{[]byte(c.body), runtime.ContentTypeYAML})
		if strings.Contains(got, `the real name of yours is "fir-app"`) != c.wantsOne {
			t.Errorf("%s: got %s", c.body, got)
		}
	}
}

func TestMessages(t *testing.T) {
	translator, _ := translatorAt(optionsFor(firSnapshot(t)), "/api/v1/namespaces/new/configmaps/fir-app")
	for message, want := range map[string]string{
		`namespaces "fir-new" not found`:      `namespaces "new" not found`,
		`namespace "fir-web-db" is not yours`: `namespace "fir-web-db" is not yours`,

		`configmaps "fir-app" is refused in namespace fir-x:`: `configmaps "fir-app" is refused in namespace shop:`,
		`widgets.example.com` + ofFir + ` "a" not found`:      `widgets.example.com "a" not found`,

		"no\nRBAC: clusterrole.rbac.authorization.k8s.io \"mine" + ofFir + `" not found`: "no",
	} {
		if got := translator.Message(message); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
