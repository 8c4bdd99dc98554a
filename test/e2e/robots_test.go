//go:build e2e

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

func TestRobots(t *testing.T) {
	tests := map[string]func(*testing.T){"the manual": deploysAsTheManualSays}
	for program, version := range map[string]string{"helm3": "v3.", "helm": "v4."} {
		got := must(lab.Admin.Run(t.Context(), "", program, "version", "--short"))(t)
		if !strings.HasPrefix(got, version) {
			t.Fatalf("%s is version %s, want %sx", program, got, version)
		}
		tests[program+" bound in the home"] = func(t *testing.T) { robotInTheHome(t, program) }
		tests[program+" bound in a namespace"] = func(t *testing.T) { robotInANamespace(t, program) }
	}
	sideBySide(t, tests)
}

// robot is a service account that runs one version of Helm.
type robot struct {
	actor
	program string
}

func newRobot(owner actor, program, namespace, role string) robot {
	owner.t.Helper()
	in := "-n " + namespace + " "
	owner.soonCan(in + "create serviceaccount " + role)
	owner.can(in + "create rolebinding robot-" + role + " --clusterrole=" + role + " --serviceaccount=" + namespace +
		":" + role)
	account := withToken(owner.t, owner.can(in+"create token "+role))
	account.soonCan(in + "get secrets")
	return robot{account, program}
}

func (r robot) helm(verb, namespace string, flags ...string) error {
	chart := must(filepath.Abs("testdata/chart"))(r.t)
	_, err := r.Run(r.t.Context(), "", append([]string{r.program, verb, "web", chart, "-n", namespace}, flags...)...)
	return err
}

// deploys does not retry: a pipeline would fail at the first refusal.
func (r robot) deploys(namespace string) {
	r.t.Helper()
	if err := r.helm("install", namespace, "--create-namespace"); err != nil {
		r.t.Error(err)
		return
	}
	if err := r.helm("upgrade", namespace); err != nil {
		r.t.Error(err)
	}
	r.sees("web.v2", "-n "+namespace+" get secrets -l status=deployed")
	r.can("-n " + namespace + " get deployment web")
}

func (r robot) cannotDeploy(why, namespace string) {
	r.t.Helper()
	if err := r.helm("install", namespace, "--create-namespace"); err == nil || !strings.Contains(err.Error(), why) {
		r.t.Errorf("installing in %s: got %v, want %q", namespace, err, why)
	}
	as(r.t, "admin").cannot("NotFound", "get namespace "+namespace)
}

// robotTenant returns the owner of a new tenant that has the namespace NAME-0.
func robotTenant(t *testing.T, name, spec string) actor {
	t.Helper()
	t.Cleanup(func() {
		admin := as(t, "admin")
		admin.can("delete --wait=false tenant " + name)
		admin.can("delete --wait=false namespaces -l tenantgate.io/tenant=" + name)
	})
	owner, _ := newTenant(t, name, spec, 1)
	return owner
}

func robotInTheHome(t *testing.T, program string) {
	tenant := "home" + program
	owner := robotTenant(t, tenant, `quota: {count/namespaces: "2"}`)
	ci := newRobot(owner, program, "tenant-"+tenant, "admin")

	ci.deploys(tenant + "-new")
	owner.sees(`"tenantgate.io/tenant":"`+tenant+`"`, "get namespace "+tenant+"-new", labels)
	owner.sees("owners=,", "get namespace "+tenant+"-new",
		`-o=jsonpath=owners={.metadata.annotations.tenantgate\.io/owners},`)
	// The quota is full now, but this namespace exists already.
	ci.deploys(tenant + "-0")
	ci.cannotDeploy("exceeded quota", tenant+"-more")
	ci.cannotDeploy("forbidden", "outside-"+tenant)

	ci.cannot("cannot change it", "label namespace "+tenant+"-new stage=test")
	ci.cannot("Forbidden", "delete namespace "+tenant+"-new")
	ci.sending(namespace(tenant+`-own, annotations: {tenantgate.io/owners: '[{"kind":"User","name":"x"}]'}`, "")).
		cannot("set its owners", "create -f -")
}

func robotInANamespace(t *testing.T, program string) {
	tenant := "one" + program
	owner, own := robotTenant(t, tenant, ""), tenant+"-0"
	ci := newRobot(owner, program, own, "admin")

	ci.deploys(own)
	ci.cannotDeploy("forbidden", tenant+"-new")
	ci.cannot("may not create namespaces", "create namespace "+tenant+"-new")
	ci.sending(namespace(tenant+"-new", "")).cannot("Forbidden", "apply --server-side -f -")
	for _, label := range []string{"stage=test", "name=other", "pod-security.kubernetes.io/enforce=privileged"} {
		ci.cannot("cannot change it", "label --overwrite namespace "+own+" "+label)
	}
	ci.cannot("cannot be changed", "label --overwrite namespace "+own+" tenantgate.io/tenant=acme")

	adopted := "adopted-" + tenant
	as(t, "admin").apply(namespace(adopted, "tenantgate.io/tenant: "+tenant))
	newRobot(owner, program, adopted, "admin").deploys(adopted)

	newRobot(owner, program, own, "edit").cannot("creating a namespace needs", "create namespace "+own)
}

var shellBlock = regexp.MustCompile("(?ms)^ *```sh\n(.*?)^ *```$")

// deploysAsTheManualSays runs the page's shell blocks as the tenant's owner.
func deploysAsTheManualSays(t *testing.T) {
	owner, dir := robotTenant(t, "pipeline", ""), t.TempDir()
	page := strings.NewReplacer("rocket-web", "pipeline-0", "rocket", "pipeline", "\n   ", "\n").
		Replace(string(must(os.ReadFile("../../docs/how-to/deploy-from-ci.md"))(t)))
	ok(t, os.Symlink(must(filepath.Abs("testdata/chart"))(t), filepath.Join(dir, "chart")))
	blocks := shellBlock.FindAllStringSubmatch(page, -1)
	if len(blocks) != 5 {
		t.Fatalf("the page has %d shell blocks, want three steps, a check and an undo", len(blocks))
	}
	run := func(block int) string {
		t.Helper()
		return must(owner.Run(t.Context(), "", "bash", "-euc", `cd "$0"`+"\n"+blocks[block][1], dir))(t)
	}
	run(0)
	run(1)
	// The undo removes the kubeconfig, so the test keeps the token in one of its own.
	written := must(clientcmd.BuildConfigFromFlags("", filepath.Join(dir, "ci.kubeconfig")))(t)
	ci := withToken(t, written.BearerToken)
	ci.soonCan("-n pipeline-0 get secrets")
	run(2)
	if out := run(3); !strings.Contains(out, "system:serviceaccount:pipeline-0:ci") ||
		!strings.Contains(out, "STATUS: deployed") {
		t.Errorf("the check printed:\n%s", out)
	}
	run(4)
	ci.soonCannot("You must be logged in", "-n pipeline-0 get secrets")
}
