package admission_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	alice = "alice@acme"
	ops   = "ops@system"
	// controller creates what a tenant's template describes.
	controller = "system:serviceaccount:kube-system:replicaset-controller"

	ofAcme = "T: acme, PSS: baseline"
)

// Objects are YAML, in which T, PSS and OWNERS stand for the long keys.
var shorthand = strings.NewReplacer("T:", v1alpha1.TenantKey+":", "PSS", v1alpha1.PodSecurityEnforceLabel, "OWNERS",
	v1alpha1.OwnersAnnotation)

type scenario struct {
	who, request, old, new string
	// wantRefusal is part of the message; empty means allowed.
	wantRefusal string
}

func (s scenario) review(t *testing.T) *admissionv1.AdmissionRequest {
	t.Helper()
	raw := func(text string) runtime.RawExtension {
		encoded, err := yaml.YAMLToJSON([]byte(shorthand.Replace(text)))
		if err != nil {
			t.Fatal(err)
		}
		if text == "" {
			encoded = nil
		}
		return runtime.RawExtension{Raw: encoded}
	}
	request := testworld.Request(s.who, s.request)
	who := authenticationv1.UserInfo{
		Username: request.User.GetName(), Groups: request.User.GetGroups(),
		Extra: map[string]authenticationv1.ExtraValue{},
	}
	for key, values := range request.User.GetExtra() {
		who.Extra[key] = values
	}
	var header metav1.TypeMeta
	_ = yaml.Unmarshal([]byte(s.new), &header) // most scenarios need no kind
	return &admissionv1.AdmissionRequest{
		UID: "uid", Operation: admissionv1.Operation(request.Verb), UserInfo: who,
		Namespace: request.Namespace, Name: request.Name, Kind: metav1.GroupVersionKind(header.GroupVersionKind()),
		Resource:    metav1.GroupVersionResource{Group: request.APIGroup, Resource: request.Resource},
		SubResource: request.Subresource,
		OldObject:   raw(s.old), Object: raw(s.new),
	}
}

func world(t *testing.T) *testworld.World {
	t.Helper()
	return testworld.New(t, tenancy.Options{ExemptNamespaces: []string{"acme-agent"}})
}

func admitter(w *testworld.World) *admission.Admitter {
	return admission.New(w, admission.Options{
		ProtectedLabels: []string{"mesh", "corp.example.com/*"}, InFiles: w.InFiles,
	})
}

func check(t *testing.T, w *testworld.World, scenarios []scenario) {
	t.Helper()
	checkWith(t, admitter(w), scenarios)
}

func checkWith(t *testing.T, gate *admission.Admitter, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		response, _ := gate.Validate(t.Context(), s.review(t))
		message := ""
		if response.Result != nil {
			message = response.Result.Message
		}
		if response.UID != "uid" || response.Allowed != (s.wantRefusal == "") ||
			!strings.Contains(message, s.wantRefusal) {
			t.Errorf("%+v: got allowed=%v %q", s, response.Allowed, message)
		}
	}
}

func object(name, labels string, annotations ...string) string {
	return fmt.Sprintf("{metadata: {name: %s, labels: {%s}, annotations: {%s}}}", name, labels,
		strings.Join(annotations, ","))
}

func withSpec(name, spec string) string {
	return fmt.Sprintf("{metadata: {name: %s}, spec: %s}", name, spec)
}

func TestCreatingNamespaces(t *testing.T) {
	const create = "CREATE namespaces"
	check(t, world(t), []scenario{
		{alice, create, "", object("acme-new", ofAcme+", team: web", `OWNERS: '[{"kind":"Group","name":"devs"}]'`), ""},
		{alice, create, "", object("acme-new", "T: acme, PSS: restricted, PSS-version: latest"), ""},
		{"sam@globex sre", create, "", object("acme-labs-y", "T: acme-labs, PSS: restricted"), ""},
		{"sam@globex sre", create, "", object("globex-y", "T: globex, PSS: baseline"), "may not create"},
		{"sam@globex sre", create, "", object("paused-y", "T: paused, PSS: baseline"), "may not create"},
		{"nina@acme", create, "", object("acme-new", ofAcme), "may not create"},
		{"stranger", create, "", object("acme-new", ofAcme), "no tenant"},
		{alice, create, "", object("acme-labs-y", ofAcme), "not available"},
		{alice, create, "", object("acme-agent", ofAcme), "not available"},
		{alice, create, "", object("tenant-acme", ofAcme), `named "acme-..."`},
		{alice, create, "", object("acme-new", "T: globex, PSS: baseline"), "needs the label"},
		{alice, create, "", object("acme-new", "T: acme"), "or stricter"},
		{alice, create, "", object("acme-new", "T: acme, PSS: Restricted"), "or stricter"},
		{alice, create, "", object("acme-new", ofAcme+", PSS-version: v1.0"), `"latest"`},
		{alice, create, "", object("acme-new", ofAcme+", mesh: x"), `label "mesh"`},
		{alice, create, "", object("acme-new", ofAcme+", corp.example.com/tier: gold"), "only the cluster's operator"},
		{alice, create, "", object("acme-new", ofAcme+", x.tenantgate.io/y: z"), "only the cluster's operator"},
		{alice, create, "", object("acme-new", ofAcme, "tenantgate.io/confirm: acme"), "only the cluster's operator"},
		{
			alice, create, "", object("acme-new", ofAcme, "scheduler.alpha.kubernetes.io/node-selector: ''"),
			"only the cluster's operator",
		},
		{alice, create, "", object("acme-new", ofAcme, "OWNERS: alice"), "JSON list"},
		{alice, create, "", "", "lacks an object"},
		{alice, create, "", "{metadata: {labels: 3}}", "metadata.labels: must be a mapping"},
	})
}

func TestChangingNamespaces(t *testing.T) {
	const update = "UPDATE namespaces"
	web, home := object("acme-web", ofAcme), object("tenant-acme", ofAcme)
	loose := object("acme-web", "T: acme, mesh: x")
	check(t, world(t), []scenario{
		{alice, update, web, object("acme-web", ofAcme+", team: web"), ""},
		{alice, update, loose, object("acme-web", "T: acme, mesh: x, team: web"), ""},
		{alice, update, loose, object("acme-web", "T: acme"), `label "mesh"`},
		{
			alice, update, web, object("acme-web", "T: globex, PSS: baseline", "tenantgate.io/confirm: globex"),
			"cannot be changed",
		},
		{alice, update, web, object("acme-web", "T: acme"), "or stricter"},
		{alice, update + "/status", web, web, "subresources"},
		{"alice@globex", update, web, web, `is not in tenant "globex"`},
		{alice, update, object("left-over", "T: gone"), object("left-over", ofAcme), "is not in tenant"},
		{alice, "DELETE namespaces", web, "", ""},
		{alice, "DELETE namespaces", home, "", "home"},
		{alice, update, home, strings.Replace(home, "labels", "ownerReferences: [{name: gone}], labels", 1), "home"},
		{alice, update, home, strings.Replace(home, "labels", "finalizers: [mine], labels", 1), "home"},
		{ops, "DELETE namespaces", home, "", ""},
	})
}

func TestChangingTenants(t *testing.T) {
	const update = "UPDATE tenants.tenantgate.io"
	const owners = "owners: [{kind: User, name: alice}]"
	acme := withSpec("acme", "{"+owners+"}")
	meta := func(more string) string { return strings.Replace(acme, "name: acme", "name: acme, "+more, 1) }
	check(t, world(t), []scenario{
		{alice, update, acme, withSpec("acme", "{owners: [{kind: User, name: bob}]}"), ""},
		{
			alice, update, acme, meta(
				"annotations: {kubectl.kubernetes.io/last-applied-configuration: x}, generation: 2"), "",
		},
		{alice, update, acme, withSpec("acme", "{suspended: true, "+owners+"}"), "only spec.owners"},
		{
			alice, update, acme, withSpec("acme", "{identities: [{provider: keystone, value: d-globex}], "+owners+"}"),
			"only spec.owners",
		},
		{alice, update, acme, meta("ownerReferences: [{name: gone}]"), "only spec.owners"},
		{alice, update, acme, meta("annotations: {a: b}"), "only spec.owners"},
		{alice, update, withSpec("acme", "{}"), acme, "only an owner"},
		{"alice@globex", update, acme, acme, "only an owner"},
		{alice, "CREATE tenants.tenantgate.io", "", withSpec("mine", "{}"), "only the cluster's operator"},
		{alice, "DELETE tenants.tenantgate.io", acme, "", "only the cluster's operator"},
	})
}

func TestConfirm(t *testing.T) {
	const update, create, newTenant = "UPDATE namespaces", "CREATE namespaces", "CREATE tenants.tenantgate.io"
	const backDoor = `OWNERS: '[{"kind":"User","name":"alice","tenant":"acme"}]'`
	web := object("acme-web", "T: acme")
	confirm := func(tenant string) string { return "tenantgate.io/confirm: " + tenant }
	check(t, world(t), []scenario{
		{ops, update, object("monitoring", ""), object("monitoring", "T: acme"), ""},
		{
			"system:serviceaccount:monitoring:agent", update, object("monitoring", ""),
			object("monitoring", "T: acme", confirm("acme")), "ClusterRoleBinding",
		},
		{
			ops, update, object("monitoring", "", confirm("system")),
			object("monitoring", "T: acme", confirm("system")), "confirm=acme",
		},
		{ops, update, web, object("acme-web", "T: globex"), "confirm=globex"},
		{ops, update, web, object("acme-web", "T: globex", confirm("acme")), "confirm=globex"},
		{ops, update, web, object("acme-web", "T: globex", confirm("globex")), ""},
		{
			ops, update, object("acme-web", "T: acme", backDoor),
			object("acme-web", "T: globex", backDoor, confirm("globex")), "would keep owners",
		},
		{ops, update + "/status", web, object("acme-web", ""), "confirm=system"},
		{ops, update, web, object("acme-web", "", confirm("system")), ""},
		{ops, update, object("tenant-acme", "T: acme"), object("tenant-acme", "", confirm("system")), "home"},
		{ops, update, object("default", ""), object("default", "T: acme", confirm("acme")), "never a tenant's"},
		{ops, update, object("monitoring", ""), object("monitoring", "T: system"), "have no label"},
		{ops, create, "", object("acme-agent", "T: acme"), "never a tenant's"},
		{ops, create, "", object("acme-agent", ""), ""},
		{ops, create, "", object("acme-new", "T: acme"), ""},
		{ops, create, "", object("acme-new", ""), "confirm=system"},
		{ops, create, "", object("acme-new", "T: globex"), "confirm=globex"},
		{ops, create, "", object("tenant-paused", ""), "confirm=system"},

		{ops, newTenant, "", object("initech", ""), ""},
		{ops, newTenant, "", object("monitor", ""), ""},
		{ops, newTenant, "", object("monitoring", ""), "confirm=monitoring"},
		{ops, newTenant, "", object("left", ""), "confirm=left"},
		{ops, newTenant, "", object("left", "", confirm("left")), ""},
		{ops, newTenant, "", object("acme-web", ""), `namespace "acme-web" has the prefix`},

		// A repository's Tenants and labelled namespaces apply in any order.
		{ops, newTenant, "", object("gone", ""), ""},
		{ops, newTenant, "", object("globex-eu", ""), ""},
		{ops, create, "", object("globex-eu-web", "T: globex-eu"), ""},
		{ops, create, "", object("globex-europe", "T: globex-eu"), "confirm=globex-eu"},
		{ops, create, "", object("acme-labs-y", "T: acme"), "confirm=acme"},
	})
}

func TestValidity(t *testing.T) {
	const tenant, provider = "CREATE tenants.tenantgate.io", "CREATE identityproviders.tenantgate.io"
	broken := withSpec("stored", "{podSecurity: lax}")
	check(t, world(t), []scenario{
		{ops, tenant, "", withSpec("x", "{owners: [{kind: User, alias: a}]}"), "spec.owners[0].alias: unknown field"},
		{ops, tenant, "", broken, "spec.podSecurity"},
		{
			ops, tenant, "", withSpec("x", "{identities: [{provider: corp, value: acme-inc}]}"),
			`tenant "acme" already lists`,
		},
		{ops, tenant, "", withSpec("system", "{suspended: true}"), "only identities"},
		{ops, tenant, "", withSpec("acme", "{}"), "already defines"},
		{
			ops, "UPDATE tenants.tenantgate.io", broken,
			strings.Replace(broken, "stored", "stored, finalizers: [x]", 1), "",
		},
		{ops, provider, "", withSpec("corp", "{oidc: {issuerURL: 'https://id.example.com', audiences: [k]}}"), ""},
		{
			ops, provider, "", withSpec("corp", "{oidc: {issuerURL: 'http://id.example.com', audiences: [k]}}"),
			"allowPlainHTTP",
		},
		{ops, provider, "", withSpec("corp", "{tokenFile: {file: /etc/passwd}}"), "cannot read files"},
		{ops, provider, "", withSpec("corp", "{keystone: {url: 'https://other.example.com'}}"), "one upstream only"},
		{alice, provider, "", withSpec("corp", "{}"), "only the cluster's operator"},
	})
}

func TestKinds(t *testing.T) {
	x := object("x", "")
	check(t, world(t), []scenario{
		{controller, "CREATE pods in acme-web", "", x, ""},
		{controller, "CREATE pods in paused-web", "", x, "suspended"},
		{controller, "UPDATE pods in paused-web", x, x, ""},
		{controller, "CREATE pods/eviction in paused-web", "", x, ""},
		{controller, "CREATE pods in tenant-acme", "", x, "no workloads"},
		{alice, "CREATE cronjobs.batch in tenant-acme", "", x, "no workloads"},
		{alice, "CREATE configmaps in tenant-acme", "", x, ""},
		{ops, "CREATE daemonsets.apps in left-over", "", x, "DaemonSets"},
		{ops, "CREATE daemonsets.apps in monitoring", "", x, ""},
		{ops, "UPDATE daemonsets.apps in acme-web", x, x, ""},
	})
}

func TestUnknownNamespace(t *testing.T) {
	x := object("x", "")
	w := world(t)
	w.Unseen["fresh"] = &corev1.Namespace{
		ObjectMeta: metav1.ObjectMeta{Name: "fresh", Labels: map[string]string{v1alpha1.TenantKey: "acme"}},
	}
	check(t, w, []scenario{
		{alice, "CREATE configmaps in fresh", "", x, ""},
		{ops, "CREATE daemonsets.apps in fresh", "", x, "DaemonSets"},
		{alice, "CREATE configmaps in acme-none", "", x, "not known"},
	})
	w.LookupErr = errors.New("down")
	check(t, w, []scenario{
		{ops, "CREATE pods in fresh", "", x, "try again"},
		{ops, "UPDATE pods in fresh", x, object("x", "a: b"), "try again"},
		{ops, "UPDATE pods in fresh", strings.Replace(x, "labels", "finalizers: [f], labels", 1), x, ""},
		{ops, "DELETE pods in fresh", x, "", ""},
	})
}
