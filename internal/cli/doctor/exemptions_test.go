package doctor

import (
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestChooseProbes(t *testing.T) {
	namespace := func(name, tenant string) *corev1.Namespace {
		object := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}
		if tenant != "" {
			object.Labels = map[string]string{v1alpha1.TenantKey: tenant}
		}
		return object
	}
	server := tenancy.New(tenancy.Options{SystemUsers: []string{"root"}})
	for _, object := range []metav1.Object{
		&v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "acme"}, Spec: v1alpha1.TenantSpec{
			Owners: []v1alpha1.Subject{
				{Kind: "User", Name: "alice"}, {Kind: "User", Name: "root"}, {Kind: "Group", Name: "system:nodes"},
			},
		}},
		namespace("acme-web", "acme"), namespace("filed-web", "filed"),
		namespace("dns", ""), namespace("kube-system", ""),
	} {
		server = server.With(object)
	}
	const accounts = ": the service accounts of namespace "
	want := []string{
		accounts + `"cni"`, "acme" + accounts + `"acme-web"`, "filed" + accounts + `"filed-web"`,
		`acme: Group "tenant:acme"`, `acme: User "alice"`, accounts + `"dns"`,
	}
	for limit := range uint(len(want) + 1) {
		probes, complete := chooseProbes(server, []string{"cni", "cni", "kube-system"}, limit)
		var got []string
		for _, p := range probes {
			got = append(got, p.tenant+": "+p.description)
		}
		if !slices.Equal(got, want[:limit]) || complete != (len(got) == len(want)) {
			t.Errorf("limit %d: got %q, complete %v", limit, got, complete)
		}
	}
}

func TestJudge(t *testing.T) {
	type status = authorizationv1.SubjectAccessReviewStatus
	member, byRBAC := probe{tenant: "acme"}, status{Allowed: true, Reason: "RBAC: allowed by ClusterRoleBinding"}
	for name, c := range map[string]struct {
		probe  probe
		mode   config.Mode
		status status
		want   Level
	}{
		"denied":                    {member, config.Enforce, status{Denied: true, Reason: "this path"}, OK},
		"webhook unreachable":       {member, config.Audit, status{EvaluationError: "connection refused"}, OK},
		"audited":                   {member, config.Audit, status{Reason: webhooks.AuditPrefix}, OK},
		"another authorizer":        {member, config.Enforce, status{Reason: "No policy matched."}, Failure},
		"another authorizer allows": {member, config.Enforce, status{Allowed: true, Reason: "by IAM"}, Failure},
		"missing, but RBAC allows":  {probe{namespace: "new"}, config.Enforce, byRBAC, Failure},
		"no reason":                 {member, config.Audit, status{}, Failure},
		"privileged":                {member, config.Audit, status{Allowed: true}, Failure},
		"missing role":              {member, config.Enforce, status{Reason: "RBAC: role not found"}, Failure},
		"RBAC allows":               {member, config.Enforce, byRBAC, Failure},
		"RBAC allows in audit mode": {member, config.Audit, byRBAC, Warning},
		"exempt on both sides":      {probe{namespace: "cni"}, config.Enforce, status{}, OK},
		"exempt on the server only": {probe{namespace: "cni"}, config.Enforce, status{Denied: true}, Warning},
		"free for a tenant":         {probe{namespace: "new"}, config.Enforce, status{}, Failure},
		"of the system for now":     {probe{namespace: "dns", exists: true}, config.Enforce, status{}, Warning},
		"never a tenant's":          {probe{namespace: "kube-dns", reserved: true}, config.Enforce, status{}, OK},
		"system caller with RBAC":   {probe{namespace: "dns", exists: true}, config.Enforce, byRBAC, OK},
	} {
		checker := &checker{authorizerMode: c.mode}
		checker.Published.Policy = &config.Policy{ExemptNamespaces: []string{"cni"}}
		checker.Inputs.Policy.ExemptNamespaces = []string{"new", "dns"}
		if got, what := checker.judge(c.probe, outcomeOf(c.status)); got != c.want {
			t.Errorf("%s: got %s %s, want %s", name, got, what, c.want)
		}
	}
}
