//go:build e2e

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
)

// gitObjects are the files of a repository. Each test replaces "@" with a prefix of its own.
var gitObjects = map[string]string{
	"class": gitObject("TenantClass", "@gold",
		`{quota: {pods: "50"}, metadata: {namespaces: {labels: {tier: gold}}}}`),
	// This Tenant has no class, so it gets defaults. Its values are not spelt as Go would write them.
	"staff": gitObject("Tenant", "@staff", `{readOnly: false, quota: {pods: 50, requests.cpu: "0.5"}}`),
	"shop":  gitObject("Tenant", "@shop", "{class: @gold, membersFrom: @staff, owners: [{kind: User, name: olga}]}"),
	"eu":    gitObject("Tenant", "@shop-eu", "{class: @gold, owners: [{kind: User, name: olga, tenant: @staff}]}"),

	"shop-web": gitNamespace("@shop-web", "@shop"),
	"eu-web":   gitNamespace("@shop-eu-web", "@shop-eu"),
	"adopted":  gitNamespace("@legacy", "@shop"),
	// The other home is left to the controller.
	"eu-home": gitNamespace("tenant-@shop-eu", "@shop-eu"),

	"shop-binding": gitBinding("tenant-@shop"),
	"eu-binding":   gitBinding("tenant-@shop-eu"),
}

const (
	inDependencyOrder = "class staff shop eu eu-home shop-web eu-web adopted shop-binding eu-binding"
	// Everything comes before what it needs, and shop arrives while the namespace of shop-eu has no Tenant.
	dependentsFirst = "shop-binding eu-binding adopted eu-web shop-web eu-home shop eu staff class"
	// The namespace of shop-eu arrives while shop holds its name, and the bindings while the class is missing.
	outerTenantFirst = "shop eu-web eu-home eu-binding eu shop-binding shop-web adopted staff class"
)

func gitObject(kind, name, spec string) string { return ours(kind, name+", labels: {repo: @}", spec) }

func gitNamespace(name, tenant string) string {
	return namespace(name, "repo: @, tenantgate.io/tenant: "+tenant)
}

func gitBinding(home string) string {
	return `apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: viewers, namespace: ` + home + `, labels: {repo: @}}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: User, name: vera}]
`
}

func shuffledOrder(seed uint64) string {
	order := strings.Fields(inDependencyOrder)
	rand.New(rand.NewPCG(seed, 0)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	return strings.Join(order, " ")
}

// gitDirectory writes the objects so that kubectl reads them in the given order.
func gitDirectory(t *testing.T, prefix, order string) string {
	t.Helper()
	dir := t.TempDir()
	for i, name := range strings.Fields(order) {
		content := strings.ReplaceAll(gitObjects[name], "@", prefix)
		ok(t, os.WriteFile(filepath.Join(dir, fmt.Sprintf("%02d-%s.yaml", i, name)), []byte(content), 0o600))
	}
	return dir
}

// gitOpsAccount is like Flux's account. Unlike an administrator's namespaces, its namespaces go through admission.
func gitOpsAccount(t *testing.T) actor {
	t.Helper()
	admin, name := as(t, "admin"), uniqueName()
	admin.can("-n default create serviceaccount " + name)
	admin.can("create clusterrolebinding " + name + " --clusterrole=cluster-admin --serviceaccount=default:" + name)
	t.Cleanup(func() { admin.can("-n default delete clusterrolebinding,serviceaccount " + name) })
	account := withToken(t, admin.can("-n default create token "+name))
	account.soonCan("get tenants")
	return account
}

// sideBySide runs subtests at once. They mostly wait, and t.Parallel would run only one for each processor.
func sideBySide(t *testing.T, tests map[string]func(*testing.T)) {
	t.Helper()
	var running sync.WaitGroup
	for name, test := range tests {
		running.Go(func() { t.Run(name, test) })
	}
	running.Wait()
}

func TestGitOps(t *testing.T) {
	admin, flux := as(t, "admin"), gitOpsAccount(t)
	tests := map[string]func(*testing.T){
		"accidents": func(t *testing.T) { refusesAccidents(actor{t: t, User: flux.User}) },
		"example":   func(t *testing.T) { appliesTheExample(actor{t: t, User: flux.User}) },
		"health":    helmWaitsForTheClass,
	}
	for i, c := range []struct {
		name, order, flags string
		by                 actor
		remove             func(a actor, prefix, dir string)
	}{
		{"dependents first", dependentsFirst, "", flux, pruneDirectory},
		{"dependents first by an administrator", dependentsFirst, "--server-side", admin, deleteDirectory},
		{"outer tenant first", outerTenantFirst, "--server-side", flux, deleteDirectory},
		{"shuffled by an administrator", shuffledOrder(1), "", admin, deleteDirectory},
		{"shuffled", shuffledOrder(2), "--server-side", flux, deleteClassFirst},
	} {
		tests[c.name] = func(t *testing.T) {
			a, prefix := actor{t: t, User: c.by.User}, fmt.Sprint("git", i)
			t.Log("the order is", c.order)
			dir := gitDirectory(t, prefix, c.order)
			a.can("create namespace " + prefix + "legacy")
			a.converges(prefix, c.flags+" -f "+dir)
			a.changesNothing(c.flags, "-f "+dir)
			repositoryIsInForce(t, prefix)
			c.remove(a, prefix, dir)
			soon(t, func() error {
				left, err := a.try("get tenantclasses,tenants,namespaces -o name")
				if err == nil && strings.Contains(left, prefix) {
					return fmt.Errorf("objects with the prefix %s are left:\n%s", prefix, left)
				}
				return err
			})
		}
	}
	sideBySide(t, tests)
}

// converges allows one retry. That comes after the controller has caught up, so that a slow machine needs no more.
func (a actor) converges(prefix, arguments string) {
	a.t.Helper()
	_, err := a.try("apply " + arguments)
	if err != nil && strings.Contains(err.Error(), "tenantgate.io/confirm") {
		a.t.Fatalf("the first apply asks for a confirmation: %v", err)
	}
	a.t.Log("the first apply returned:", err)
	a.can("wait --for=condition=Ready --timeout=2m tenantclasses,tenants -l repo=" + prefix)
	if err != nil {
		a.can("apply " + arguments)
	}
}

// changesNothing relies on the exit status of kubectl diff, which is 1 if there is a difference.
func (a actor) changesNothing(flags, source string) {
	a.t.Helper()
	// The controller may write between the two reads of kubectl diff, so a difference counts only if it lasts.
	a.soonCan("diff " + flags + " " + source)
	generations := "get " + source + " -o=jsonpath={..metadata.generation}"
	before := a.can(generations)
	if out := a.can("apply " + flags + " " + source); strings.Contains(out, "configured") {
		a.t.Errorf("a second apply changed something:\n%s", out)
	}
	if after := a.can(generations); after != before {
		a.t.Errorf("a second apply changed the generations from %s to %s", before, after)
	}
}

func repositoryIsInForce(t *testing.T, prefix string) {
	t.Helper()
	owner, viewer := withCertificate(t, "olga", "tenant:"+prefix+"staff"), withCertificate(t, "vera",
		"tenant:"+prefix+"staff")
	owner.soonSees(`"tier":"gold"`, "get namespace "+prefix+"legacy", labels)
	owner.soonCan("-n " + prefix + "shop-eu-web create configmap by-a-foreign-owner")
	viewer.soonCan("-n " + prefix + "shop-web get pods")
	viewer.cannot("Forbidden", "-n "+prefix+"shop-eu-web get pods")
}

// A RoleBinding may have gone with its namespace by the time that kubectl gets to it.
func deleteDirectory(a actor, _, dir string) { a.can("delete --ignore-not-found -f " + dir) }

func deleteClassFirst(a actor, prefix, _ string) {
	deleteDirectory(a, prefix, gitDirectory(a.t, prefix, inDependencyOrder))
}

// pruneDirectory applies a repository that has only a new class left.
func pruneDirectory(a actor, prefix, _ string) {
	a.sending(strings.ReplaceAll(gitObject("TenantClass", "@last", "{}"), "@", prefix)).can(
		"apply -f - --prune -l repo="+prefix, "--prune-allowlist=tenantgate.io/v1alpha1/TenantClass",
		"--prune-allowlist=tenantgate.io/v1alpha1/Tenant", "--prune-allowlist=core/v1/Namespace")
	a.can("delete tenantclass " + prefix + "last")
}

func refusesAccidents(a actor) {
	const confirm, apply = "tenantgate.io/confirm", "apply -f -"
	a.t.Cleanup(func() {
		a.can("delete --ignore-not-found --wait=false tenant/slip tenant/slip-team tenant/slip-guest " +
			"ns/stray-web ns/taken-web ns/nested-eu-web")
	})
	a.apply(namespace("stray-web", "") + namespace("taken-web", "tenantgate.io/tenant: slip-team") +
		namespace("nested-eu-web", "tenantgate.io/tenant: nested-us") +
		ours("Tenant", "slip-team", "{membersFrom: slipped}") + ours("Tenant", "slip", "{}") +
		ours("Tenant", "slip-guest", "{owners: [{kind: User, name: olga, tenant: slipped-too}]}") +
		ours("Tenant", "slipped", "{}") + ours("Tenant", "slipped-too", "{}"))
	a.soonSees(`["slipped"] ["slipped-too"]`, "get tenant slip-team slip-guest -o=jsonpath={..linkedTenants}")
	a.can("delete tenant slipped slipped-too --wait=false")

	for _, name := range []string{"stray", "taken", "nested"} {
		a.sending(ours("Tenant", name, "{}")).cannot("but not its label", apply)
	}
	a.sending(namespace("slip-web", "")).cannot(confirm, apply)
	a.sending(namespace("slip-web", "tenantgate.io/tenant: slip-team")).cannot(confirm, apply)
	a.sending(namespace("slip-team-web", "tenantgate.io/tenant: slip")).cannot(confirm, apply)
	a.sending(namespace("taken-web", "tenantgate.io/tenant: slip")).cannot(confirm, apply)

	a.can("wait --for=delete --timeout=2m tenant/slipped tenant/slipped-too")
	for _, name := range []string{"slipped", "slipped-too"} {
		a.sending(ours("Tenant", name, "{}")).soonCannot("already names the tenant", apply+" --dry-run=server")
	}
}

// One cluster stands in for both: it gets each overlay in turn.
func appliesTheExample(a actor) {
	overlay := func(name string) string { return "-k " + must(filepath.Abs("../../examples/gitops/"+name))(a.t) }
	const wait = "wait --for=condition=Ready --timeout=2m tenantclasses,tenants -l app.kubernetes.io/part-of=tenants"
	const settings = "get tenant checkout -o=jsonpath={.status.settings.quota.pods},{.status.settings.podSecurity}"
	developer := withToken(a.t, must(lab.Issuer.Token(a.t.Context(), "devi", "example-company", "checkout"))(a.t))

	a.can("apply --server-side " + overlay("staging"))
	a.can(wait)
	a.can("apply --server-side " + overlay("bindings"))
	a.changesNothing("--server-side", overlay("staging"))
	a.sees("50,baseline", settings)
	developer.soonCan("-n checkout-preview get pods")

	a.can("apply --server-side " + overlay("production"))
	a.soonSees("500,restricted", settings)
	a.can("delete --ignore-not-found " + overlay("staging")) // it has all the objects of production
}

// Helm 4 reads health with kstatus, as Flux does.
func helmWaitsForTheClass(t *testing.T) {
	admin, chart := as(t, "admin"), must(filepath.Abs("testdata/tenant-chart"))(t)
	install := func(class, timeout string) error {
		_, err := admin.Run(t.Context(), "", "helm", "upgrade", "--install", "awaited", chart, "-n", "default",
			"--set=class="+class, "--wait", "--timeout="+timeout)
		return err
	}
	t.Cleanup(func() {
		admin.can("delete --ignore-not-found --wait=false tenant/awaited tenantclass/awaited")
		admin.can("-n default delete secrets -l owner=helm,name=awaited")
	})
	installed := make(chan error, 1)
	go func() { installed <- install("awaited", "2m") }()
	admin.soonSees("ClassMissing", "get tenant awaited", readyReason)
	admin.sees("pending-install", "-n default get secrets -l owner=helm,name=awaited --show-labels")
	admin.apply(ours("TenantClass", "awaited", "{}"))
	ok(t, <-installed)
	admin.sees("InEffect", "get tenant awaited", readyReason)

	// The Tenant is Ready when this upgrade starts, but for its old generation.
	if err := install("never-created", "5s"); err == nil || !strings.Contains(err.Error(), "InProgress") {
		t.Errorf("an upgrade to a missing class: got %v, want a time-out on a Tenant that is InProgress", err)
	}
}

// This test must run alone, because every new Tenant gets the default class.
func TestGitOpsWithADefaultClass(t *testing.T) {
	admin := as(t, "admin")
	t.Cleanup(func() {
		admin.can("annotate tenantclass git-default tenantgate.io/default-class-")
		admin.can("delete --wait=false tenantclasses,tenants -l repo=git-default")
		soon(t, func() error {
			if class := classOfNewTenant(admin); class != "" {
				return fmt.Errorf("new Tenants still get the class %q", class)
			}
			return nil
		})
	})
	const label = ", labels: {repo: git-default}"
	early := ours("Tenant", "git-early"+label, "{}")
	admin.apply(early +
		ours("TenantClass", "git-default"+label+`, annotations: {tenantgate.io/default-class: "true"}`, "{}"))
	soon(t, func() error {
		if class := classOfNewTenant(admin); class != "git-default" {
			return fmt.Errorf("new Tenants get the class %q", class)
		}
		return nil
	})
	admin.sending(early).changesNothing("", "-f -")
	admin.sees("class=,", "get tenant git-early -o=jsonpath=class={.spec.class},")

	for name, flags := range map[string]string{"git-client": "", "git-server": "--server-side"} {
		tenant := admin.sending(ours("Tenant", name+label, `{readOnly: false, quota: {requests.memory: 1024Mi}}`))
		tenant.sees("git-default", "apply -f - -o=jsonpath={.spec.class} "+flags)
		tenant.changesNothing(flags, "-f -")
	}
}

func classOfNewTenant(a actor) string {
	a.t.Helper()
	return a.sending(ours("Tenant", "git-probe", "{}")).can("create -f - --dry-run=server -o=jsonpath={.spec.class}")
}
