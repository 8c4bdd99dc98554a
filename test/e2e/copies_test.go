//go:build e2e

package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

func template(home, name, resources, more string) string {
	return ours("RoleTemplate", name+", namespace: "+home,
		fmt.Sprintf("{rules: [%s], %s}", testworld.Rule("get,list", "", resources), more))
}

func publishedConfigMap(name, selector, value string) string {
	return fmt.Sprintf(`---
{apiVersion: v1, kind: ConfigMap, data: {value: %s}, metadata: {name: %s, namespace: tenantgate-system,
 annotations: {multi-tenancy.k8s.io/published: "true", tenantgate.io/namespace-selector: %q}}}`, value, name, selector)
}

func TestTemplatesAndPublishedObjects(t *testing.T) {
	const mine, valueOf = "tenantgate.io/tenant=copy,!opt-out", "-o=jsonpath={.items[*].data.value}"
	owner, _ := newTenant(t, "copy", "networkIsolation: {systemNamespaces: [ingress]}", 1)
	admin, member := as(t, "admin"), withCertificate(t, "meg", "tenant:copy")
	owner.soonSees(`"values":["ingress"]`, "-n copy-0 get networkpolicy tenant-isolation -o=jsonpath={.spec}")
	owner.cannot("not the tenant's to change", "-n copy-0 delete networkpolicy tenant-isolation")

	owner.can("-n copy-0 create role reader --verb=list --resource=secrets")
	owner.apply(template("tenant-copy", "reader", "pods", "scopes: [Project], bindTo: [Everyone]") + "\n" +
		template("tenant-copy", "clerk", "services", "scopes: [Organization], bindTo: [Everyone]"))
	member.soonCan("-n copy-0 get pods")
	member.soonCan("-n tenant-copy get services")
	member.cannot(noGrant, "-n copy-0 get services")
	member.cannot(noGrant, "-n copy-0 get secrets") // the tenant's own Role of that name is not bound
	owner.soonSees("1 1 InEffect", "-n tenant-copy get roletemplate clerk",
		"-o=jsonpath={.status.namespaces} {.status.updated} {.status.conditions[0].reason}")
	admin.can("-n tenant-copy patch role clerk --type=json -p",
		`[{"op":"replace","path":"/rules/0/resources/0","value":"secrets"},{"op":"remove","path":"/metadata/labels"}]`)
	admin.soonSees("services", "-n tenant-copy get role clerk -o=jsonpath={.rules}")
	owner.can("-n tenant-copy delete roletemplates --all")
	member.soonCannot(noGrant, "-n copy-0 get pods -o name")
	owner.soonSees("<role.rbac.authorization.k8s.io/reader>", "-n copy-0 get roles -o",
		"go-template=<{{range .items}}role.rbac.authorization.k8s.io/{{.metadata.name}}{{end}}>")

	owner.can("-n copy-0 create configmap rules --from-literal=value=mine")
	admin.apply(publishedConfigMap("rules", mine, "ours"))
	owner.soonSees("mine ours", "-n copy-0 get configmaps", valueOf)
	owner.cannot("by which its policy picks", "label ns copy-0 opt-out=yes")
	owner.cannot("only the cluster's operator can set",
		"-n copy-0 label configmap rules tenantgate.io/managed=published")
	owner.can("create ns copy-new")
	owner.soonSees("ours", "-n copy-new get configmap rules -o yaml")
	owner.cannot("not the tenant's to change", "-n copy-new patch configmap rules -p", `{"data":null}`)
	as(t, "acme-alice").cannot("not found", "-n acme-web get configmap rules")
	admin.can("-n tenantgate-system annotate configmap rules multi-tenancy.k8s.io/published-")
	owner.soonCannot("not found", "-n copy-new get configmap rules")
	owner.sees("mine", "-n copy-0 get configmap rules -o yaml")
}

func TestRolloutToManyNamespaces(t *testing.T) {
	const many = 200
	owner, client := newTenant(t, "wide", "quota: {count/namespaces: 200}", 0)
	admin := as(t, "admin")
	api := must(kubernetes.NewForConfig(configOf(t, admin)))(t)
	if created, err := atOnce(many, func(i int) error {
		_, err := client.CoreV1().Namespaces().Create(t.Context(),
			&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("wide-", i)}}, metav1.CreateOptions{})
		return err
	}); created != many {
		t.Fatal(created, err)
	}
	count := func(value string) (roles, configMaps int) {
		options := metav1.ListOptions{FieldSelector: "metadata.name=wide"}
		for _, role := range must(api.RbacV1().Roles("").List(t.Context(), options))(t).Items {
			roles += strings.Count(role.Rules[0].Resources[0], value)
		}
		for _, configMap := range must(api.CoreV1().ConfigMaps("").List(t.Context(), options))(t).Items {
			configMaps += strings.Count(configMap.Data["value"], value)
		}
		return roles, configMaps - 1 // less the source
	}
	change := func(value string) {
		admin.apply(template("tenant-wide", "wide", value, "scopes: [Project], bindTo: [Owners]") + "\n" +
			publishedConfigMap("wide", "tenantgate.io/tenant=wide,kubernetes.io/metadata.name!=tenant-wide", value))
	}
	reaches := func(value string) {
		soon(t, func() error {
			if roles, configMaps := count(value); roles != many || configMaps != many {
				return fmt.Errorf("%d Roles and %d ConfigMaps have %s", roles, configMaps, value)
			}
			return nil
		})
		owner.soonSees("200 200", "-n tenant-wide get roletemplate wide",
			"-o=jsonpath={.status.namespaces} {.status.updated}")
	}
	change("pods")
	reaches("pods")

	change("services")
	for roles := 0; roles == 0; roles, _ = count("services") {
		time.Sleep(10 * time.Millisecond)
	}
	lab.Gate.Terminate()
	roles, _ := count("services")
	if t.Logf("stopped with %d of %d updated", roles, many); roles == many {
		t.Error("the restart came too late to show anything")
	}
	ok(t, lab.Gate.Up(t.Context()))
	reaches("services")

	writes := func() (lines string) {
		pattern := regexp.MustCompile(
			`^apiserver_request_total.*resource="(roles|rolebindings|roletemplates|tenants|networkpolicies|` +
				`configmaps|namespaces)".*verb="(POST|PUT|PATCH|APPLY|DELETE)"`)
		for line := range strings.Lines(admin.can("get --raw /metrics")) {
			if pattern.MatchString(line) {
				lines += line
			}
		}
		return lines
	}
	soon(t, func() error { // other tests' namespaces may still be settling
		before := writes()
		time.Sleep(11 * time.Second) // past the templates' poll
		if after := writes(); before == "" || after != before {
			return fmt.Errorf("writes at rest:\n%s\nthen:\n%s", before, after)
		}
		return nil
	})
	admin.can("-n tenantgate-system delete configmap wide")
}
