//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// These tenants can have CRDs and volumes of their own.
const spaceSettings = `reviewMillisPerSecond: 100000, writesPerSecond: 10000, allow: {customResourceDefinitions: 3,
 volumeSources: [{nfsServer: nfs.example.com, prefix: "/exports/$(tenant)"},
  {csiDriver: disk.example.com, prefix: "$(tenant)/"}]}`

func TestSpaces(t *testing.T) {
	sideBySide(t, map[string]func(*testing.T){
		"same manifests": sameManifests, "organizations": strangersChooseOneName, "operators": operatorInEachSpace,
		"own CRDs": ownCRDsOfTwoTenants, "own volumes": ownVolumes, "names": oddNames, "full paths": fullPaths,
	})
}

// spaceOwner returns the owner of a new tenant, at /space and in the root view.
func spaceOwner(t *testing.T, tenant string, namespaces ...string) (inSpace, atRoot actor) {
	t.Helper()
	atRoot = gatewayTenant(t, tenant, spaceSettings, namespaces...)
	return atRoot.at("--space"), atRoot
}

// at returns the actor with the kubeconfig that "tenantgate kubeconfig" prints for these flags.
func (a actor) at(flags ...string) actor {
	a.t.Helper()
	a.User = must(lab.Through(a.t.Context(), lab.GatewayURL, a.User, flags...))(a.t)
	return a
}

// prints compares words, so the width of a table's columns does not count.
func (a actor) prints(want, line string, more ...string) {
	a.t.Helper()
	if got := strings.Join(strings.Fields(a.can(line, more...)), " "); got != want {
		a.t.Errorf("kubectl %s %s:\n got %s\nwant %s", line, more, got, want)
	}
}

const onlyNames = "-o=jsonpath={.items[*].metadata.name}"

func sameManifests(t *testing.T) {
	manifests, admin := string(must(os.ReadFile("testdata/space.yaml"))(t)), as(t, "admin")
	widget := flowObject("shop.example.com/v1 Widget", "one, namespace: web", "spec: {size: 1}")
	const versions = "-o=jsonpath={.items[*].metadata.generation}"
	// This CRD of the cluster's has the same plural, and its group comes first in the alphabet.
	rival := admin.sending(flowObject("apiextensions.k8s.io/v1 CustomResourceDefinition", "widgets.aaa.example.org",
		"spec: {group: aaa.example.org, scope: Namespaced, names: {plural: widgets, kind: Widget}, "+
			"versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}"))
	rival.can("apply -f -")
	t.Cleanup(func() { rival.can("delete -f -") })
	owners := map[string]actor{}
	for tenant, modes := range map[string][]string{"elm": {"", "--server-side"}, "oak": {"--server-side", ""}} {
		owner, _ := spaceOwner(t, tenant)
		owners[tenant] = owner
		all := owner.sending(manifests + widget)
		owner.sending(manifests).can("apply -f - " + modes[0])
		owner.can("wait --for=condition=Established crd/widgets.shop.example.com")
		all.soonCan("apply -f - " + modes[0])
		for _, mode := range modes {
			all.can("apply -f - " + mode) // the other mode takes over the fields
			before := all.can("get -f - -o=jsonpath={.items[*].metadata.resourceVersion}")
			all.can("apply -f - " + mode)
			all.prints(before, "get -f - -o=jsonpath={.items[*].metadata.resourceVersion}")
			all.prints("", "diff -f - "+mode)
		}
		owner.can("-n web create configmap of-" + tenant)
	}
	for tenant, owner := range owners {
		owner.prints("default web tenant-"+tenant, "get namespaces", onlyNames)
		owner.prints(
			"default/settings web/of-"+tenant,
			"get configmaps -A --field-selector=metadata.name!=kube-root-ca.crt",
			`-o=jsonpath={range .items[*]}{.metadata.namespace}/{.metadata.name} {end}`,
		)
		owner.prints("1", "get wd -A", versions)
		owner.sees("one", "get shop -n web")
		owner.sees("How large the widget is.", "explain widgets.spec.size")
		owner.prints("widget-reader", "get clusterroles", onlyNames)
		everything := owner.sending(manifests + widget).can("get -f - -o yaml --show-managed-fields")
		if strings.Contains(everything, tenant+"-") || strings.Contains(everything, ".t.tenantgate.io") {
			t.Errorf("a real name shows in:\n%s", everything)
		}
		admin.prints(
			fmt.Sprintf(`%s-default ["%[1]s-web","kube-system"]`, tenant),
			"get netpol from-default -n "+tenant+"-web",
			`-o=jsonpath={..matchLabels.kubernetes\.io/metadata\.name} {..values}`,
		)
		admin.prints("web", "get namespace "+tenant+"-web", `-o=jsonpath={.metadata.labels.tenantgate\.io/name}`)

		reader := withToken(t, owner.can("create token reader")).at("--space")
		reader.prints("one", "get widgets -A", onlyNames)
		reader.cannot(`in the namespace "default"`, "get widgets")
		reader.sees("system:serviceaccount:default:reader", "auth whoami")
		owner.prints("one", "get widgets -n web --as=system:serviceaccount:default:reader", onlyNames)
		owner.prints("yes", "auth can-i create clusterroles")
	}
	admin.cannot(`doesn't have a resource type "wd"`, "get wd")
}

func strangersChooseOneName(t *testing.T) {
	const views = "views.tenantgate.io/v1alpha1 "
	admin, realNames := as(t, "admin"), map[string]bool{}
	gatewayTenant(t, "town", "")
	for _, name := range []string{"ada", "bea"} {
		user := signedInTo(t, "town", name)
		organization := user.sending(flowObject(views+"Organization", "rocket", ""))
		user.prints("yes", "auth can-i create organizations")
		organization.can(map[string]string{"ada": "create -f - --save-config", "bea": "apply -f -"}[name])
		organization.prints("organization.views.tenantgate.io/rocket unchanged", "apply -f -")
		organization.cannot("already exists", "create -f -")
		user.prints("rocket", "get organizations", onlyNames)
		realName := user.can("get organization rocket", `-o=jsonpath={.metadata.labels.tenantgate\.io/tenant}`)
		realNames[realName] = true
		admin.prints("corp:town:"+name, "get tenant "+realName, "-o=jsonpath={.spec.creator.name}")

		inside := user.at("--tenant=rocket")
		project := inside.sending(flowObject(views+"Project", "web, labels: {stage: test}", ""))
		project.can("apply -f -")
		project.prints("project.views.tenantgate.io/web unchanged", "apply -f -")
		project.can("apply --server-side -f -")
		inside.prints("web rocket", "get projects", "-o=jsonpath={..metadata.name} {..organization}")
		inside.can("-n web create configmap of-" + name)
		user.at("--tenant="+realName).sees("of-"+name, "-n web get configmaps")

		edit := inside.Command(t.Context(), "kubectl", "edit", "project", "web")
		edit.Env = append(edit.Env, "KUBE_EDITOR=sed -i s/test$/live/")
		if out, err := edit.CombinedOutput(); err != nil {
			t.Errorf("kubectl edit: %v\n%s", err, out)
		}
		admin.sees(`"stage":"live"`, "get namespace "+realName+"-web", labels)
		inside.cannot("must be \"baseline\" or stricter",
			"label --overwrite project web pod-security.kubernetes.io/enforce=privileged")
		user.cannot("would have no owner", "patch organization rocket --type=merge", `-p={"spec": {"owners": []}}`)
		user.can("patch organization rocket --type=json",
			`-p=[{"op": "add", "path": "/spec/owners/-", "value": {"kind": "User", "name": "corp:town:cem"}}]`)
		t.Cleanup(func() {
			user.cannot("still has", "delete organization rocket")
			inside.can("delete project web")
			user.soonCan("delete organization rocket")
		})
	}
	if len(realNames) != 2 {
		t.Errorf("the organizations are stored as %v", realNames)
	}
	inBoth := signedInTo(t, "town", "cem")
	inBoth.at("--tenant=rocket").soonCannot("only its creator can use that name", "get namespaces")
	for realName := range realNames {
		inBoth.sees(realName, "get organizations -l tenantgate.io/name=rocket")
		inBoth.at("--tenant="+realName).prints("web", "get projects", onlyNames)
	}
	signedInTo(
		t,
		"town",
		"dov",
	).cannot(
		"no tenant or organization called",
		"get --raw /tenants/rocket/api/v1/namespaces",
	)
}

// oddNames covers the names that a prefix cannot express.
func oddNames(t *testing.T) {
	admin := as(t, "admin")
	owner, atRoot := spaceOwner(t, "fir", "fir-old")
	neighbour, _ := spaceOwner(t, "fir-web")
	admin.apply(namespace("adopted-by-fir", "tenantgate.io/tenant: fir"))
	long := strings.Repeat("x", 63)
	neighbour.can("create namespace db")
	for _, name := range []string{"web-db", "kube-system", long} {
		owner.prints("namespace/"+name+" created", "create namespace "+name)
		owner.can("-n " + name + " create configmap mine")
		owner.prints(name, "get namespaces -l kubernetes.io/metadata.name="+name, onlyNames)
	}
	admin.prints("kube-root-ca.crt", "-n fir-web-db get configmaps", onlyNames)
	admin.cannot("not found", "-n kube-system get configmap mine")
	owner.sees("old", "get namespace old")
	owner.cannot("choose another name", "create clusterrole view --verb=get --resource=pods")
	owner.cannot("kubectl get namespaces shows what is its own", "get csidrivers")
	owner.sees("adopted-by-fir", "get namespace adopted-by-fir")
	atRoot.sees("fir-kube-system", "get namespaces")
	atRoot.cannot("only the cluster's operator", "label namespace fir-old tenantgate.io/name=new")
	owner.cannot(`namespaces "gone" not found`, "get namespace gone")
	owner.cannot("is not in tenant", "-n kube-system.real get secrets")
	owner.cannot("is not in tenant", "-n fir-web-db.real get secrets")
	generated := owner.sending(
		"{apiVersion: v1, kind: Namespace, metadata: {generateName: web-}}",
	).can(
		"create -f - -o name",
	)
	admin.sees(
		strings.TrimPrefix(strings.TrimSpace(generated), "namespace/"),
		"get ns -l tenantgate.io/tenant=fir --show-labels",
	)

	watch := owner.start("kubectl", "get", "configmaps", "-n", "old", "--watch", "-o=jsonpath={..namespace}/{..name} ")
	watch.soonPrints("old/kube-root-ca.crt")
	owner.can("-n old create configmap later")
	watch.soonPrints("old/later")
	owner.cannot("cannot copy", "-n old patch configmap later --type=json",
		`-p=[{"op": "copy", "from": "/data/x", "path": "/metadata/namespace"}]`)
	owner.sending(flowObject("admissionregistration.k8s.io/v1 ValidatingWebhookConfiguration", "mine", "")).
		cannot("take part in every tenant's requests", "create -f -")
	shows(t, owner.raw().text("POST", "/api/v1/namespaces/old/configmaps", strings.Repeat(" ", 3<<20+1)), "413", "")
}

func fullPaths(t *testing.T) {
	admin := as(t, "admin")
	owner, atRoot := spaceOwner(t, "yew", "yew-web", "yew-private")
	_, guest := spaceOwner(t, "ash", "ash-web")
	owner.sending(
		ours("AccessPolicy", "share, namespace: tenant-yew", `{rules: [{tenant: ash, user: "*", namespace: web,
 resource: configmaps, readonly: true}]}`),
	).can(
		"create -f -",
	)
	admin.can("-n kube-system create serviceaccount spaces-operator")
	t.Cleanup(func() { admin.can("-n kube-system delete serviceaccount spaces-operator") })
	applyForTest(t, flowObject("rbac.authorization.k8s.io/v1 ClusterRoleBinding", "spaces-operator",
		`roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, namespace: kube-system,
 name: spaces-operator}]`))
	operator := withToken(t, admin.can("-n kube-system create token spaces-operator")).at()

	const path, asJSON = "/api/v1/tenants/yew/namespaces/web/configmaps", "application/json"
	body := `{"apiVersion": "v1", "kind": "ConfigMap", ` +
		`"metadata": {"name": "full", "tenant": "%s", "labels": {"full": ""}}}`
	shows(
		t,
		atRoot.raw().text("POST", path, fmt.Sprintf(body, "ash"), "Content-Type", asJSON),
		"400 metadata.tenant",
		"",
	)
	shows(
		t,
		atRoot.raw().text("POST", path+"?fieldValidation=Strict", fmt.Sprintf(body, "yew"), "Content-Type", asJSON),
		`201 "tenant":"yew" "namespace":"web"`,
		"",
	)
	guest.can("-n ash-web create configmap full")
	guest.can("-n ash-web label configmap full full=")
	for _, caller := range []actor{atRoot, guest, operator} {
		caller.soonSees(`"tenant":"yew"`, "get --raw "+path+"/full")
		shows(t, caller.can("get --raw /api/v1/tenants/yew/configmaps?labelSelector=full"), `"namespace":"web"`, "ash")
		caller.at("--tenant=yew").prints("full", "get configmaps -A -l full", onlyNames)
	}
	guest.at("--tenant=yew").prints("web", "get namespaces", onlyNames)
	operator.at("--tenant=yew").prints("tenant-yew private web", "get namespaces", onlyNames)
	for _, name := range []string{"private", "missing"} {
		guest.cannot(
			`no access to namespace "`+name+`"`,
			"get --raw /api/v1/tenants/yew/namespaces/"+name+"/configmaps",
		)
	}
	for _, name := range []string{"ash", "missing"} {
		atRoot.cannot("part of no tenant", "get --raw /api/v1/tenants/"+name+"/configmaps")
	}
	operator.at("--tenant=all").prints("ash/web yew/web", "get configmaps -A -l full",
		"-o=jsonpath={range .items[*]}{.metadata.tenant}/{.metadata.namespace} {end}")
	shows(t, operator.can("get --raw /api/v1/tenants/all/serviceaccounts?fieldSelector=metadata.name=tenantgate"),
		`"tenant":"system"`, "")
	atRoot.cannot("lets a system caller list", "get --raw /api/v1/tenants/all/configmaps")
	operator.at("--tenant=yew").sending(priorityClassNamed("from-a-space", "value: 1")).
		cannot("belong to the whole cluster", "create -f -")
	atRoot.sees("yew", "get tenants.tenantgate.io yew")
}
