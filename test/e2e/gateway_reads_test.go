//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
)

func (w *gatewayWorld) paging(t *testing.T) {
	// In etcd, the keys of "pager-a" come before those of "pager".
	owner := gatewayTenant(t, "pager", "", "pager", "pager-a", "pager-b")
	for _, namespace := range []string{"pager", "pager-a", "pager-b"} {
		owner.apply(flowObject("v1 Secret", "x, namespace: "+namespace, "") +
			flowObject("v1 Secret", "z, namespace: "+namespace, ""))
	}
	secrets := must(kubernetes.NewForConfig(configOf(t, owner)))(t).CoreV1().Secrets("")
	var got []string
	options := metav1.ListOptions{Limit: 3}
	first := must(secrets.List(t.Context(), options))(t)
	// The later pages show the state at the first page's version.
	owner.can("-n pager-b delete secret z")
	owner.can("-n pager create secret generic late")
	for page := first; ; page = must(secrets.List(t.Context(), options))(t) {
		for _, secret := range page.Items {
			got = append(got, secret.Namespace+"/"+secret.Name)
		}
		if page.ResourceVersion != first.ResourceVersion || page.RemainingItemCount != nil || len(page.Items) > 3 {
			t.Errorf("a page of %d has %+v, and the first had %+v", len(page.Items), page.ListMeta, first.ListMeta)
		}
		if options.Continue = page.Continue; page.Continue == "" {
			break
		}
	}
	if want := strings.Fields("pager-a/x pager-a/z pager-b/x pager-b/z pager/x pager/z"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}

	clusters := must(kubernetes.NewForConfig(configOf(t, as(t, "admin"))))(t).CoreV1().Secrets("")
	token := first.Continue
	for name, bad := range map[string]struct {
		who   actor
		token string
	}{
		"another user's": {w.owner(t), token}, "altered": {owner, token[:50] + "AAAA" + token[54:]},
		"cut": {owner, token[:8]}, "not base64": {owner, "*"},
		"the API server's": {owner, must(clusters.List(t.Context(), metav1.ListOptions{Limit: 1}))(t).Continue},
	} {
		if err := bad.who.refusal("BadRequest", "get --raw /api/v1/secrets?continue="+bad.token); err != nil {
			t.Errorf("a continue token that is %s: %v", name, err)
		}
	}
	owner.can("create namespace pager-c")
	owner.soonCannot("Expired", "get --raw /api/v1/secrets?continue="+token)
}

func (w *gatewayWorld) watches(t *testing.T) {
	owner, admin := gatewayTenant(t, "seer", "", "seer-a", "seer-b"), as(t, "admin")
	api := must(kubernetes.NewForConfig(configOf(t, owner)))(t).CoreV1()
	follow := func(events watch.Interface, want ...string) (last metav1.Object) {
		t.Helper()
		for _, expected := range want {
			event := <-events.ResultChan()
			for event.Type == watch.Bookmark && !strings.HasPrefix(expected, "BOOKMARK") {
				event = <-events.ResultChan()
			}
			got := fmt.Sprint(event.Type, " ", apierrors.ReasonForError(apierrors.FromObject(event.Object)))
			if last, _ = event.Object.(metav1.Object); last != nil {
				got = fmt.Sprint(event.Type, " ", last.GetName(),
					last.GetAnnotations()[metav1.InitialEventsAnnotationKey])
			}
			if got != expected {
				t.Fatalf("got %q, want %q", got, expected)
			}
		}
		return last
	}
	options := metav1.ListOptions{LabelSelector: "seen", TimeoutSeconds: new(int64(120)), AllowWatchBookmarks: true}
	owner.apply(flowObject("v1 ConfigMap", "old, namespace: seer-b, labels: {seen: a}", ""))
	table := owner.start("kubectl", "get", "configmaps", "-A", "-l", "seen", "--watch")
	table.soonPrints("old")

	initial := options
	initial.SendInitialEvents, initial.ResourceVersionMatch = new(true), metav1.ResourceVersionMatchNotOlderThan
	events := must(api.ConfigMaps("").Watch(t.Context(), initial))(t)
	follow(events, "ADDED old", "BOOKMARK true")
	actor{t: t, User: w.neighbour}.apply(flowObject("v1 ConfigMap", foreign+", labels: {seen: a}", ""))
	owner.apply(flowObject("v1 ConfigMap", "first, namespace: seer-b, labels: {seen: a}", "") +
		flowObject("v1 ConfigMap", "second, namespace: seer-a, labels: {seen: a}", ""))
	options.ResourceVersion = follow(events, "ADDED first").GetResourceVersion()
	events.Stop()
	owner.can("-n seer-b label configmap old seen-")
	events = must(api.ConfigMaps("").Watch(t.Context(), options))(t)
	follow(events, "ADDED second", "DELETED old")
	actor{t: t, User: w.neighbour}.can("delete configmap " + foreign)
	options.ResourceVersion = follow(events, "BOOKMARK ").GetResourceVersion()
	table.soonPrints("second")
	shows(t, table.output(), "NAMESPACE seer-a first", "")

	// A new namespace appears in a watch of namespaces, and ends the watches across namespaces.
	list := must(api.Namespaces().List(t.Context(), metav1.ListOptions{}))(t)
	namespaces := must(api.Namespaces().Watch(t.Context(), metav1.ListOptions{
		ResourceVersion: list.ResourceVersion, TimeoutSeconds: options.TimeoutSeconds,
	}))(t)
	must(api.Namespaces().Create(t.Context(), &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "seer-c"}},
		metav1.CreateOptions{}))(t)
	follow(namespaces, "ADDED seer-c")
	follow(events, "ERROR Expired")
	// Another client's list must not make the old version valid again.
	must(api.ConfigMaps("").List(t.Context(), metav1.ListOptions{LabelSelector: "seen"}))(t)
	follow(must(api.ConfigMaps("").Watch(t.Context(), options))(t), "ERROR Expired")

	admin.can("patch namespace seer-c -p", `{"metadata": {"labels": {"tenantgate.io/tenant": "`+foreign+`"},
 "annotations": {"tenantgate.io/owners": null, "tenantgate.io/confirm": "`+foreign+`"}}}`)
	follow(namespaces, "ERROR Expired")

	// A shared namespace joins the lists.
	guest := gatewayTenant(t, "visitor", "")
	owner.apply(ours("AccessPolicy", "share, namespace: tenant-seer",
		`{rules: [{tenant: visitor, user: "*", namespace: seer-a, resource: configmaps, readonly: true}]}`))
	guest.soonSees("second", "get configmaps -A")
	shows(t, guest.can("get configmaps,secrets,namespaces -A -o yaml"), "seer-a", "seer-b corp:seer")
}

func (w *gatewayWorld) badRequests(t *testing.T) {
	client := w.member(t).raw()
	for _, c := range []struct {
		want, path string
		headers    []string
	}{
		{"HTTP 400", "/api/v1/namespaces/blue-a/../" + "blue-b/pods", nil},
		{"HTTP 400", "/api/v1//pods", nil},
		{"HTTP 400", "/api/v1/namespaces/blue-a%2Fpods", nil},
		{"HTTP 400", "/api/v1/namespaces/blue-a/%2e%2e/pods", nil},
		{"HTTP 400", "/api/v1/pods?limit=x", nil},
		{"HTTP 400", "/api/v1/pods?labelSelector=%3D%3D", nil},
		{"HTTP 400", "/api/v1/pods?watch=true&resourceVersion=x", nil},
		{"HTTP 400", "/api/v1/persistentvolumes?fieldSelector=spec.csi.driver%3Dx", nil},
		{"HTTP 422", "/api/v1/pods?sendInitialEvents=true", nil},
		{"HTTP 403", "/apis/example.org/v1/missing", nil},
		{"HTTP 406", "/api/v1/pods", []string{"Accept", "text/html"}},
		{"HTTP 400", "/api/v1/pods", []string{"X-Remote-User", "admin"}},
		{"HTTP 401", "/api/v1/pods", []string{"Authorization", "Bearer wrong"}},
		{"HTTP 401", "/api/v1/pods", []string{"Authorization", "Basic YTpi"}},
		{"HTTP 403", "/api/v1/pods", []string{"Impersonate-User", "admin", "Impersonate-Group", "system:masters"}},
		{"HTTP 403", "/api/v1/pods", []string{"Impersonate-User", "corp:blue:olga"}},
	} {
		got := client.text(http.MethodGet, c.path, "", c.headers...)
		if !strings.HasPrefix(got, c.want) || !strings.Contains(got, `"kind":"Status"`) {
			t.Errorf("%s %q: want a Status with %s, got %s", c.path, c.headers, c.want, got)
		}
		shows(t, got, "", "blue-a-pod")
	}
	// The scope is that of the identity after impersonation.
	w.owner(t).cannot("in any namespace", "get pods -A --as=system:serviceaccount:blue-a:default")
}
