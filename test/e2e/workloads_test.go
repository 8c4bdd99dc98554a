//go:build e2e

package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestWorkloadsUnderTheDefaults(t *testing.T) {
	admin := as(t, "admin")
	owner, _ := newTenant(t, "plain", "nodes: {selector: {pool: shared}}", 1)
	owner.sees(`"pods":"200"`, "get tenant plain -o=jsonpath={.spec.quota}")
	const in = "-n plain-0 "
	owner.sending(deployment(t) + strings.NewReplacer("Deployment", "StatefulSet", "web", "db").Replace(deployment(t))).
		can(in + "create -f -")
	owner.can(in+"create cronjob tick --image=example.com/web", "--schedule=* * * * *")
	owner.sending("{apiVersion: batch/v1, kind: Job, metadata: {name: once}, spec: {ttlSecondsAfterFinished: 0, " +
		"template: {spec: {restartPolicy: Never, containers: [{name: c, image: x}]}}}}").can(in + "create -f -")
	for _, name := range []string{"web", "db", "once"} {
		owner.soonSees("pod/"+name+"-", in+"get pods -o name")
	}
	owner.sees(`{"pool":"shared"} {"cpu":"100m","memory":"128Mi"}`, in+"get pod db-0",
		"-o=jsonpath={.spec.nodeSelector} {.spec.containers[0].resources.requests}")
	owner.cannot("cannot set nodeName", in+"patch deployment web -p",
		`{"spec":{"template":{"spec":{"nodeName":"n1"}}}}`)
	owner.cannot("requested requests.cpu=29900m", in+"patch pod db-0 --subresource=resize -p",
		`{"spec":{"containers":[{"name":"db","resources":{"requests":{"cpu":"30"}}}]}}`)
	owner.can(in+"patch pod db-0 --subresource=resize -p",
		`{"spec":{"containers":[{"name":"db","resources":{"requests":{"cpu":"10"}}}]}}`)

	// This test is the scheduler and the kubelet.
	pod := owner.can(in + "get pods -l job-name=once -o=jsonpath={.items[0].metadata.name}")
	admin.sending(
		fmt.Sprintf(`{"apiVersion":"v1","kind":"Binding","metadata":{"name":%q},"target":{"name":"n1"}}`, pod)).
		can("create -f - --raw /api/v1/namespaces/plain-0/pods/" + pod + "/binding")
	admin.can(in+"patch pod "+pod+" --subresource=status -p", `{"status":{"phase":"Succeeded"}}`)
	owner.soonCannot("NotFound", in+"get job once")
	owner.soonCannot("NotFound", in+"get pod "+pod)

	owner.soonSees("pod/tick-", in+"get pods -o name")
	owner.can(in+"patch cronjob tick -p", `{"spec":{"suspend":true}}`)
	owner.soonSees("plain,requests.cpu,10.2,20\n", "tenantgate usage plain -o csv")
	owner.sees("███████████░░░░░░░░░  51%", "tenantgate usage plain")
	admin.sees(`"resource": "pods"`, "tenantgate usage -o json")
}

func clusterAPIKind(kind, plural, version, scope string) string {
	return fmt.Sprintf(`---
{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
    metadata: {name: %[2]s.infrastructure.cluster.x-k8s.io, annotations: {api-approved.kubernetes.io: unapproved,
    multi-tenancy.k8s.io/published: "true"}},
 spec: {group: infrastructure.cluster.x-k8s.io, scope: %[4]s, names: {kind: %[1]s, plural: %[2]s},
  versions: [{name: %[3]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object,
    x-kubernetes-preserve-unknown-fields: true}}}]}}
`, kind, plural, version, scope)
}

func TestCloudIdentities(t *testing.T) {
	const notAllowed = "may not use the identity"
	admin := as(t, "admin")
	// The quota names a kind that does not exist yet.
	owner, _ := newTenant(t, "cloud", "quota: {count/openstackclusters.infrastructure.cluster.x-k8s.io: 1}", 1)
	crds := clusterAPIKind("AzureCluster", "azureclusters", "v1beta1", "Namespaced") +
		clusterAPIKind("AzureClusterIdentity", "azureclusteridentities", "v1beta1", "Namespaced") +
		clusterAPIKind("AWSCluster", "awsclusters", "v1beta2", "Namespaced") +
		clusterAPIKind("AWSClusterRoleIdentity", "awsclusterroleidentities", "v1beta2", "Cluster") +
		clusterAPIKind("OpenStackCluster", "openstackclusters", "v1beta1", "Namespaced") +
		clusterAPIKind("OpenStackClusterIdentity", "openstackclusteridentities", "v1alpha1", "Cluster")
	admin.apply(crds)
	admin.sending(crds).can("wait --for=condition=Established -f -")
	object := func(kind, name, spec string) string {
		kind, version, _ := strings.Cut(kind, "/")
		return fmt.Sprintf(
			"---\n{apiVersion: infrastructure.cluster.x-k8s.io/%s, kind: %s, metadata: {name: %s}, spec: {%s}}\n",
			version, kind, name, spec)
	}
	azure := func(name, namespace, allowed string) string {
		return object("AzureClusterIdentity/v1beta1", name+", namespace: "+namespace,
			"type: ServicePrincipal, clientID: c, tenantID: t, clientSecret: {name: s, namespace: "+namespace+
				"}, allowedNamespaces: "+allowed)
	}
	admin.sending(azure("shared", "default", "{list: [cloud-0]}") + azure("theirs", "acme-web", "{}") +
		object("AWSClusterRoleIdentity/v1beta2", "gold", "allowedNamespaces: {selector: {matchLabels: {aws: gold}}}") +
		object("OpenStackClusterIdentity/v1alpha1", "open", "")).soonCan("apply -f -")
	const create = "-n cloud-0 create -f -"
	using := func(kind, name, ref string) actor { return owner.sending(object(kind, name, "identityRef: {"+ref+"}")) }

	using("AzureCluster/v1beta1", "a", "").soonCannot("identityRef is required", create)
	using("AzureCluster/v1beta1", "a", "name: theirs, namespace: acme-web").cannot(notAllowed, create)
	using("AzureCluster/v1beta1", "a", "name: shared, namespace: default").can(create)
	// As clusterctl move may: the cluster, then its identity, then the Secret.
	using("AzureCluster/v1beta1", "moved", "name: own").can(create)
	owner.sending(azure("own", "cloud-0", "{}")).can(create)
	owner.can("-n cloud-0 create secret generic s")

	aws := using("AWSCluster/v1beta2", "a", "name: gold, kind: AWSClusterRoleIdentity")
	aws.cannot(notAllowed, create)
	owner.cannot("cloud identity picks", "label ns cloud-0 aws=gold")
	admin.can("label ns cloud-0 aws=gold")
	aws.soonCan(create)

	using("OpenStackCluster/v1beta1", "a", "name: open, type: ClusterIdentity").soonCan(create)
	using("OpenStackCluster/v1beta1", "b", "name: a-secret").cannot("exceeded quota", create)
}
