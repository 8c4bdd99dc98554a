package state_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/subjectaccessreview"
)

const ceiling = "ceiling"

// drawWorld has one of every kind of restriction, each with drawn settings. Tenant a-b's prefix lies within a's.
func drawWorld(t *testing.T, draw *rapid.T) map[state.Key]metav1.Object {
	one := func(values ...string) string { return rapid.SampledFrom(values).Draw(draw, "") }
	namespace := func(name, labels string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s stage: %s}, `+
			`annotations: {%s: '[{"kind":"User","name":"lead"}]'}}}`,
			name, labels, one("prod", "dev"), v1alpha1.OwnersAnnotation)
	}
	selector := func() string {
		return one("", "namespaceSelector: {matchLabels: {stage: prod}},",
			"tenantSelector: {matchLabels: {tier: free}},",
			"namespaceSelector: {matchExpressions: [{key: stage, operator: NotIn, values: [dev]}]},")
	}
	policies := func(home string, rules ...string) []string {
		return []string{
			testworld.Rego(home, "access",
				"target: authorization, match: {"+selector()+"resources: ["+one("secrets", "pods")+"]}", one(rules...)),
			testworld.Rego(home, "objects",
				"match: {"+selector()+"kinds: [{kinds: ["+one("ConfigMap", "Pod", "Namespace")+"]}]}",
				one(append(rules, `deny if input.review.namespaceObject.metadata.labels.stage == "prod"`)...)),
			testworld.Ours("RoleTemplate", "t, namespace: "+home,
				"{scopes: [Project], namespaceSelector: {matchLabels: {"+one("team", "zone")+": x}}, rules: ["+
					testworld.Rule("get", "", "pods")+"]}"),
		}
	}
	documents := slices.Concat([]string{
		namespace("kube-system", ""), namespace("default", ""), namespace("shop", ""),
		testworld.ClusterRole("all", testworld.Rule("*", "*", "*")),
		testworld.ClusterRole(ceiling,
			testworld.Rule(one("get,list", "*"), "*", one("pods", "pods,secrets,namespaces"))),
		testworld.ClusterRole("support, annotations: {tenantgate.io/scope: "+one("tier=free", "tier!=free", "system")+
			"}", testworld.Rule("*", "*", "*")),
		testworld.Binding("", "ClusterRole/all", "User/ops"), testworld.Binding("", "ClusterRole/support", "User/sam"),
		testworld.Binding("a-1", "ClusterRole/support", "User/tom"),
		testworld.Binding("a-1", "ClusterRole/all", "User/bob"),
		testworld.Binding("", "ClusterRole/all", "Group/system:serviceaccounts"),
		testworld.Policy("tenant-a", "share",
			"tenant: a-b, user: own, namespace: a-1, resource: "+one("pods", "secrets")),
		"{apiVersion: v1, kind: ConfigMap, metadata: {name: " + one("x", "z") + ", namespace: a-1}}",
	}, policies(v1alpha1.SystemHome, "deny := true", `deny if input.targetTenant.labels.tier == "free"`,
		"deny if data.inventory.namespace[_].v1.ConfigMap.x"))
	for _, name := range []string{"a", "a-b"} {
		label := v1alpha1.TenantKey + ": " + name + ","
		documents = append(documents, namespace(v1alpha1.Home(name), label), namespace(name+"-1", label),
			testworld.Ours("Tenant", name+", labels: {tier: "+one("free", "paid")+"}",
				"{owners: [{kind: User, name: own}], "+
					one("", "ceiling: "+ceiling, "nodes: {selector: {pool: x}}", "podSecurity: restricted",
						"suspended: true")+"}"))
	}
	documents = append(documents,
		policies("tenant-a", "deny := true", `deny if input.targetTenant.labels.tier == "free"`)...)
	loaded, err := (&files.Source{
		Dir: testworld.Dir(t, "world.yaml", strings.Join(documents, "\n---\n")), HasCluster: true, Sandbox: &source{},
		Rego: files.RegoOptions{Inventory: []schema.GroupVersionKind{{Version: "v1", Kind: "ConfigMap"}}},
	}).Load()
	if err != nil {
		draw.Fatal(err)
	}
	return loaded.Objects
}

// source is a store whose tenants' Rego runs in this process.
type source struct {
	*state.Store
	// stored is what the API server's own RBAC goes by.
	stored map[state.Key]metav1.Object
}

var worker = rego.NewWorker()

func (*source) RunJob(ctx context.Context, _ string, job *rego.Job) ([]rego.Outcome, error) {
	return worker.Run(ctx, job), nil
}

func (*source) LookUpKeystoneRoles(context.Context, tenancy.RoleLookup) ([]string, error) {
	return nil, nil
}

// rbacAllows reads the stored objects, and so shares no index with the product.
func (s *source) rbacAllows(request authorizer.AttributesRecord) bool {
	binds := func(role rbacv1.RoleRef, subjects []rbacv1.Subject) bool {
		stored, _ := s.stored[state.Key{Kind: role.Kind, Name: role.Name}].(*rbacv1.ClusterRole)
		who := append([]string{request.User.GetName()}, request.User.GetGroups()...)
		return slices.Contains(who, subjects[0].Name) && rbac.Rules(stored.Rules).Allow(request)
	}
	for _, object := range s.stored {
		if b, ok := object.(*rbacv1.ClusterRoleBinding); ok && binds(b.RoleRef, b.Subjects) {
			return true
		}
		if b, ok := object.(*rbacv1.RoleBinding); ok && b.Namespace == request.Namespace &&
			binds(b.RoleRef, b.Subjects) {
			return true
		}
	}
	return false
}

// An attempt is an access or admission review.
type attempt struct {
	name     string
	succeeds func(*source) bool
}

func attempts(t *testing.T) (all []attempt) {
	const controller, homeAccount = "system:serviceaccount:kube-system:rs", "system:serviceaccount:tenant-a:ci " +
		"system:serviceaccounts"
	for _, who := range []string{"own@a", "bob@a", "own@a-b", "ops@system", "sam@system", "tom@system", homeAccount} {
		all = append(all, asking(t, who, "create namespaces"))
		for _, namespace := range []string{"", "a-1", "a-b-1", "a-b-new", "tenant-a", "shop", "default"} {
			all = append(all, asking(t, who, "list secrets in "+namespace),
				asking(t, who, "delete pods p in "+namespace))
		}
	}
	for _, who := range []string{controller, "own@a"} {
		for _, namespace := range []string{"a-1", "a-b-1", "tenant-a", "default"} {
			in := func(kind, spec string) string {
				return fmt.Sprintf("{apiVersion: v1, kind: %s, metadata: {name: p, namespace: %s}, spec: {%s}}", kind,
					namespace, spec)
			}
			for _, object := range []string{
				in("ConfigMap", ""), in("Service", "externalIPs: [192.0.2.1]"),
				in("PersistentVolumeClaim", "volumeName: v"),
				in("Pod", "containers: [{name: c}]"), in("Pod", "nodeName: n1"), in("Pod", "hostPID: true"),
			} {
				all = append(all, writing(t, who, "", object))
			}
		}
	}
	namespace := func(name, labels string) string {
		return fmt.Sprintf(`{apiVersion: v1, kind: Namespace, metadata: {name: %s, labels: {%s: a, %s: restricted, `+
			`%s}, annotations: {%s: '[{"kind":"User","name":"lead"}]'}}}`,
			name, v1alpha1.TenantKey, v1alpha1.PodSecurityEnforceLabel, labels, v1alpha1.OwnersAnnotation)
	}
	for _, label := range []string{"stage: prod", "team: x", "zone: x"} {
		all = append(all, writing(t, "lead@a", namespace("a-1", label), namespace("a-1", "")))
	}
	return append(all, writing(t, "own@a", "", namespace("a-2", "")), writing(t, "own@a", "", namespace("a-b-2", "")),
		writing(t, "ops@system", "", "{apiVersion: v1, kind: Namespace, metadata: {name: a-b-2}}"))
}

func asking(t *testing.T, who, what string) attempt {
	request := testworld.Request(who, what)
	return attempt{who + ": " + what, func(s *source) bool {
		decision, _, _ := subjectaccessreview.New(s).Authorize(t.Context(), request)
		return decision == authorizer.DecisionAllow || decision == authorizer.DecisionNoOpinion && s.rbacAllows(request)
	}}
}

func writing(t *testing.T, who, old, object string) attempt {
	var header metav1.PartialObjectMetadata
	raw, rawErr := yaml.YAMLToJSON([]byte(object))
	if err := yaml.Unmarshal(raw, &header); err != nil || rawErr != nil {
		t.Fatal(err, rawErr)
	}
	caller := testworld.User(who)
	review := &admissionv1.AdmissionRequest{
		Operation: admissionv1.Create, Namespace: header.Namespace, Name: header.Name,
		Object:   runtime.RawExtension{Raw: raw},
		Kind:     metav1.GroupVersionKind(header.GroupVersionKind()),
		Resource: metav1.GroupVersionResource(kinds.ResourceOf(header.GroupVersionKind())),
		UserInfo: authenticationv1.UserInfo{
			Username: caller.Name,
			Extra:    map[string]authenticationv1.ExtraValue{v1alpha1.TenantKey: caller.Extra[v1alpha1.TenantKey]},
		},
	}
	if old != "" {
		review.Operation = admissionv1.Update
		review.OldObject.Raw, _ = yaml.YAMLToJSON([]byte(old)) // it is made like the new one
	}
	return attempt{fmt.Sprint(who, ": ", review.Operation, " ", object), func(s *source) bool {
		response, _ := admission.New(s, admission.Options{}).Validate(t.Context(), review)
		return response.Allowed
	}}
}
