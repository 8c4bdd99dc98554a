package subjectaccessreview_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

// The pools are tiny, so that names collide across tenants all the time.
var (
	tenantNames    = []string{"a", "b", "c"}
	namespaceNames = []string{"tenant-a", "a-1", "tenant-b", "b-1", "c-1", "shop", "kube-system", v1alpha1.SystemHome}
	userNames      = []string{"u", "v", "system:serviceaccount:a-1:ci", "system:serviceaccount:shop:ci"}
	groupNames     = []string{"g", "system:authenticated"}
	roleNames      = []string{"r", "s"}
)

// maker draws objects. Without crossing, none names a subject of another tenant.
type maker struct {
	*rapid.T
	crossing bool
}

func (m maker) one(values ...string) string { return rapid.SampledFrom(values).Draw(m.T, "") }

func (m maker) oneIn(n int) bool { return rapid.IntRange(1, n).Draw(m.T, "") == n }

func (m maker) foreign() string {
	if !m.crossing {
		return ""
	}
	return m.one("", "a", "b", "system")
}

func (m maker) subject() (kind, name string) {
	if m.oneIn(2) {
		return "Group", m.one(groupNames...)
	}
	return "User", m.one(userNames...)
}

func (m maker) owner() v1alpha1.Subject {
	kind, name := m.subject()
	return v1alpha1.Subject{Kind: v1alpha1.SubjectKind(kind), Name: name, Tenant: m.foreign()}
}

func (m maker) tenant(name string) *v1alpha1.Tenant {
	tenant := &v1alpha1.Tenant{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"tier": m.one("free", "paid")}},
	}
	tenant.Spec = v1alpha1.TenantSpec{Owners: []v1alpha1.Subject{m.owner()}, Suspended: m.oneIn(10)}
	if m.oneIn(5) {
		tenant.Spec.Ceiling = m.one(roleNames...)
	}
	return tenant
}

func (m maker) namespace(name, space string) *corev1.Namespace {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if space != "" {
		owner := m.owner()
		namespace.Labels = map[string]string{v1alpha1.TenantKey: space}
		namespace.Annotations = map[string]string{
			v1alpha1.OwnersAnnotation: fmt.Sprintf(`[{"kind":%q,"name":%q,"tenant":%q}]`, owner.Kind, owner.Name,
				owner.Tenant),
		}
	}
	return namespace
}

func (m maker) anyNamespace(name string) *corev1.Namespace {
	space, _, _ := strings.Cut(strings.TrimPrefix(name, "tenant-"), "-")
	if !slices.Contains(tenantNames, space) || m.oneIn(6) {
		space = m.one("", "a", "b", "gone")
	}
	return m.namespace(name, space)
}

// grant draws a role, a binding or a policy in a namespace, or with "" in the cluster.
func (m maker) grant(namespace string) metav1.Object {
	meta := metav1.ObjectMeta{Namespace: namespace, Name: m.one(roleNames...)}
	kind, name := m.subject()
	rules := []rbacv1.PolicyRule{
		{
			Verbs: []string{m.one("*", "get", "list")}, APIGroups: []string{"*"},
			Resources: []string{m.one("*", "pods", "secrets")},
		},
	}
	ref := rbacv1.RoleRef{Kind: "ClusterRole", Name: m.one(roleNames...)}
	subjects := []rbacv1.Subject{{Kind: kind, Name: name}}
	switch what := m.one("binding", "role", "policy"); {
	case namespace == "" && what == "binding":
		return &rbacv1.ClusterRoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}
	case namespace == "":
		meta.Annotations = map[string]string{v1alpha1.ScopeAnnotation: m.one("cluster", "system", "tier=free")}
		return &rbacv1.ClusterRole{
			ObjectMeta: meta, Rules: append(rules, rbacv1.PolicyRule{
				Verbs: []string{"*"}, NonResourceURLs: []string{"*"},
			}),
		}
	case what == "role":
		return &rbacv1.Role{ObjectMeta: meta, Rules: rules}
	case what == "binding":
		if ref.Kind = m.one("ClusterRole", "Role"); m.oneIn(4) {
			meta.Annotations = map[string]string{v1alpha1.ScopeAnnotation: "namespace"}
		}
		return &rbacv1.RoleBinding{ObjectMeta: meta, RoleRef: ref, Subjects: subjects}
	}
	line := v1alpha1.AccessRule{
		Tenant: m.foreign(), Space: m.one("*", "", "a", "b"), User: name, Namespace: m.one("*", "a-1", "b-1", "shop"),
		APIGroup: "*", Resource: m.one("*", "pods"), Readonly: m.oneIn(2),
	}
	if kind == "Group" {
		line.User, line.Group = "", name
	}
	return &v1alpha1.AccessPolicy{ObjectMeta: meta, Spec: v1alpha1.AccessPolicySpec{Rules: []v1alpha1.AccessRule{line}}}
}

func (m maker) object() metav1.Object {
	switch m.one("in a namespace", "in a home", "in the cluster", "namespace", "tenant") {
	case "in a home":
		return m.grant(m.one("tenant-a", "tenant-b", v1alpha1.SystemHome))
	case "in the cluster":
		return m.grant("")
	case "namespace":
		return m.anyNamespace(m.one(namespaceNames...))
	case "tenant":
		return m.tenant(m.one(tenantNames...))
	}
	return m.grant(m.one(namespaceNames...))
}

// objects is a world, with at most one object for each key.
type objects map[state.Key]metav1.Object

func (o objects) put(object metav1.Object) { o[state.KeyOf(object)] = object }

func (m maker) world() objects {
	o := objects{}
	for _, name := range tenantNames[:2] {
		o.put(m.tenant(name))
	}
	for _, name := range namespaceNames {
		o.put(m.anyNamespace(name))
	}
	for range 40 {
		o.put(m.object())
	}
	return o
}

// fixed is a source that has one snapshot and no cluster.
type fixed struct {
	tenancy.Source
	snapshot *tenancy.Snapshot
}

func (f fixed) Snapshot() (*tenancy.Snapshot, error) { return f.snapshot, nil }

func (fixed) LookUpNamespace(context.Context, tenancy.Lookup) (*corev1.Namespace, error) {
	return nil, nil
}

func (o objects) snapshot() *tenancy.Snapshot {
	snapshot := tenancy.New(tenancy.Options{}).WithAdmission(true)
	for _, object := range o {
		snapshot = snapshot.With(object)
	}
	return snapshot
}

func decide(snapshot *tenancy.Snapshot, request authorizer.AttributesRecord) authorizer.Decision {
	decision, _, _ := subjectaccessreview.New(fixed{snapshot: snapshot}).Authorize(context.Background(), request)
	return decision
}

// requests has every caller make each action in each place. None is public or about a tenant.
func requests(actions ...string) (all []authorizer.AttributesRecord) {
	callers := []string{
		"u@a", "v@a g", "u@b g", "v@b", "u@c", "u@system", "v@system g", "u@gone", "v", userNames[2], userNames[3],
	}
	for _, who := range callers {
		all = append(all, testworld.Request(who, "get /metrics"))
		for _, namespace := range append([]string{"", "nowhere"}, namespaceNames...) {
			for _, action := range actions {
				all = append(
					all, testworld.Request(who, strings.Replace(action, "NAME", namespace, 1)+" in "+namespace))
			}
		}
	}
	return all
}

var (
	plainRequests = requests("list pods", "get secrets s", "delete pods p")
	allRequests   = append(
		requests("get namespaces NAME", "create pods/exec p", "impersonate serviceaccounts ci", "create endpoints",
			"list persistentvolumes",
			"bind clusterroles"+rbacGroup+" r", "create widgets.example.com"), plainRequests...)
)
