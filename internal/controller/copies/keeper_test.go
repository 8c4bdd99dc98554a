package copies

import (
	"errors"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// settings returns a ConfigMap. metadata continues its metadata, and starts with a comma.
func settings(color, metadata string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {name: settings" + metadata + "}, data: {color: " + color + "}}"
}

// withCopy returns a cluster in which the published ConfigMap "settings" has been copied.
func withCopy(t *testing.T) (*fakeCluster, *tenancy.Published) {
	c := newFakeCluster(t)
	source := c.publish(settings("red", ""))
	c.keep("create ConfigMap/settings")
	return c, source
}

func TestCopyFollowsItsSource(t *testing.T) {
	c, _ := withCopy(t)
	c.wantField("ConfigMap/settings", "data", "{color: red}")
	c.keep()

	source := c.publish(settings("blue", ""))
	c.keep("update ConfigMap/settings")
	c.wantField("ConfigMap/settings", "data", "{color: blue}")

	c.store.Remove(source)
	c.keep("delete ConfigMap/settings")
	c.keep()
}

func TestCopyIsMarkedAndDropsTheSourcesToolMetadata(t *testing.T) {
	c := newFakeCluster(t)
	c.publish(settings("red", ", labels: {team: a, app.kubernetes.io/managed-by: Helm}, "+
		"annotations: {note: b, meta.helm.sh/release-name: c}"))
	c.keep("create ConfigMap/settings")
	c.wantField("ConfigMap/settings", "metadata.labels", "{team: a, tenantgate.io/managed: published}")
	c.wantField("ConfigMap/settings", "metadata.annotations", "{note: b, tenantgate.io/source: ConfigMap/settings}")
}

func TestChangedCopyIsRepaired(t *testing.T) {
	for name, change := range map[string]func(*unstructured.Unstructured){
		"data edited":   func(o *unstructured.Unstructured) { o.Object["data"] = map[string]any{"color": "green"} },
		"label removed": func(o *unstructured.Unstructured) { o.SetLabels(nil) },
		"owner added": func(o *unstructured.Unstructured) {
			o.SetOwnerReferences([]metav1.OwnerReference{{Name: "short-lived"}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			c, _ := withCopy(t)
			c.keep()
			object := c.get("ConfigMap/settings")
			change(object)
			c.put(object)
			c.keep("update ConfigMap/settings")
			c.wantField("ConfigMap/settings", "data", "{color: red}")
			c.wantField("ConfigMap/settings", "metadata.labels", "{tenantgate.io/managed: published}")
			c.wantField("ConfigMap/settings", "metadata.ownerReferences", "null")
		})
	}
}

func TestDeletedCopyIsRecreated(t *testing.T) {
	c, _ := withCopy(t)
	c.keep()
	var notified []string
	c.keeper.OnChange(func(namespace string) { notified = append(notified, namespace) })
	delete(c.objects, "ConfigMap/settings")
	c.keep("create ConfigMap/settings")
	if len(notified) != 2 || notified[1] != testNamespace {
		t.Errorf("got notifications for %q, want one for the existing copy and one for its deletion", notified)
	}
}

func TestTerminatingCopyIsReplaced(t *testing.T) {
	c, _ := withCopy(t)
	object := c.get("ConfigMap/settings")
	object.SetDeletionTimestamp(new(metav1.Now()))
	c.put(object)
	c.keep("create ConfigMap/settings-random")
	c.keep()
}

func TestTenantKeepsItsObjectOfTheSameName(t *testing.T) {
	c := newFakeCluster(t)
	c.put(c.parse(settings("green", "")))
	source := c.publish(settings("red", ""))
	c.keep("create ConfigMap/settings-random")
	c.wantField("ConfigMap/settings-random", "data", "{color: red}")

	c.startTerm()
	c.keep()
	c.store.Remove(source)
	c.keep("delete ConfigMap/settings-random")
	c.wantField("ConfigMap/settings", "data", "{color: green}")
}

func TestStaleCacheCausesNoSecondCopy(t *testing.T) {
	c, _ := withCopy(t)
	c.keepWithStaleCache("update ConfigMap/settings")
}

func TestStaleCacheDoesNotDeleteTheTenantsObject(t *testing.T) {
	c, source := withCopy(t)
	c.keep()
	delete(c.objects, "ConfigMap/settings")
	c.put(c.parse(settings("green", "")))
	c.store.Remove(source)
	if err := c.run(nil); !apierrors.IsConflict(err) {
		t.Errorf("got %v, want a conflict", err)
	}
}

func TestNothingIsCopiedBeforeTheInformerHasSynced(t *testing.T) {
	c := newFakeCluster(t)
	c.publish(settings("red", ""))
	c.unsynced = true
	c.keepFails("cannot be listed yet")
	c.unsynced = false
	c.keep("create ConfigMap/settings")
}

func TestMutatingWebhookCausesNoWriteLoop(t *testing.T) {
	c := newFakeCluster(t)
	c.admit = func(object *unstructured.Unstructured) error {
		return unstructured.SetNestedField(object.Object, "yes", "data", "injected")
	}
	c.publish(settings("red", ""))
	c.keep("create ConfigMap/settings")
	c.keep()
}

func TestSelectorDecidesWhichNamespacesGetACopy(t *testing.T) {
	c := newFakeCluster(t)
	selecting := func(selector string) string {
		return settings("red", ", annotations: {"+v1alpha1.SelectorAnnotation+": '"+selector+"'}")
	}
	c.publish(selecting("tenantgate.io/tenant=acme"))
	c.keep("create ConfigMap/settings")
	c.publish(selecting("=="))
	c.keepFails("ConfigMap/settings")
	c.publish(selecting("tenantgate.io/tenant=globex"))
	c.keep("delete ConfigMap/settings")
}

func TestCopiesStayWhileTheirSourcesAreUnreadable(t *testing.T) {
	c, source := withCopy(t)
	c.store.SetUnreadable(source, errors.New("forbidden"))
	c.store.Remove(source) // a new replica has never seen it
	c.keepFails("forbidden")
	c.store.SetUnreadable(source, nil)
	c.keep("delete ConfigMap/settings")
}

func TestCopiesStayWhileTheNamespacesTenantIsUnknown(t *testing.T) {
	c, _ := withCopy(t)
	c.store.Remove(acme())
	c.keep()

	systemNamespace := namespaceOf("", testNamespace)
	systemNamespace.Labels = nil
	c.store.Put(systemNamespace)
	c.keep("delete ConfigMap/settings")
}

func TestImmutableFieldIsChangedByRecreatingTheCopy(t *testing.T) {
	c := newFakeCluster(t)
	publishBinding := func(role string) {
		c.publish("{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: auditors}, " +
			"roleRef: {kind: ClusterRole, name: " + role + "}}")
	}
	publishBinding("view")
	c.keep("create RoleBinding/auditors")

	publishBinding("edit")
	c.admit = func(*unstructured.Unstructured) error {
		return apierrors.NewInvalid(bindingKind.GroupKind(), "auditors", nil)
	}
	c.keepFails("is invalid") // the old copy stays, because its replacement would be rejected

	c.admit = nil
	c.keep("delete RoleBinding/auditors", "create RoleBinding/auditors")
	c.wantField("RoleBinding/auditors", "roleRef.name", "edit")
}

func TestQuotaCopyGetsTheLimitsOfTheAnnotation(t *testing.T) {
	c := newFakeCluster(t)
	c.publish(`{apiVersion: v1, kind: ResourceQuota, spec: {hard: {pods: "5"}},
metadata: {name: limits, annotations: {tenantgate.io/hard: '{"configmaps":"20","pods":"9"}'}}}`)
	c.keep("create ResourceQuota/limits")
	c.wantField("ResourceQuota/limits", "spec.hard", `{configmaps: "20", pods: "5"}`)
}

func TestIsolationPolicyFollowsTheTenant(t *testing.T) {
	c := newFakeCluster(t)
	tenant := acme()
	tenant.Spec.NetworkIsolation = &v1alpha1.NetworkIsolation{SystemNamespaces: []string{"ingress"}}
	c.store.Put(tenant)
	c.keep("create NetworkPolicy/tenant-isolation")
	c.wantField("NetworkPolicy/tenant-isolation", "spec.ingress", `[{from: [
{namespaceSelector: {matchLabels: {tenantgate.io/tenant: acme}}},
{namespaceSelector: {matchExpressions: [{key: kubernetes.io/metadata.name, operator: In, values: [ingress]},
  {key: tenantgate.io/tenant, operator: DoesNotExist}]}}]}]`)

	c.store.Put(acme())
	c.keep("delete NetworkPolicy/tenant-isolation")
}
