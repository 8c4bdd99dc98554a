package install

import (
	"fmt"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// The API server never asks tenantgate about the callers listed here, so they work while tenantgate is down.
// tenancy.Snapshot.ReservedName must reserve each name, so that no identity provider can issue it.

const (
	kubeadmAdmins = "kubeadm:cluster-admins"
	kubeletClient = "kube-apiserver-kubelet-client"
)

var (
	ownUsers = []string{User, serviceaccount.MakeUsername(v1alpha1.SystemHome, Name)}

	// system:masters is missing only because the API server never asks about it.
	usersExemptFromAuthorization = slices.Concat(ownUsers, []string{
		user.APIServerUser, user.KubeControllerManager, user.KubeScheduler, user.KubeProxy, kubeletClient,
	})
	groupsExemptFromAuthorization = []string{user.NodesGroup, "system:bootstrappers", kubeadmAdmins}

	// Never list a controller that creates pods here. It creates them for tenants, so they must pass admission.
	usersExemptFromAdmission = slices.Concat(ownUsers, []string{
		user.APIServerUser, user.KubeScheduler,
		serviceaccount.MakeUsername(metav1.NamespaceSystem, "namespace-controller"),
		serviceaccount.MakeUsername(metav1.NamespaceSystem, "generic-garbage-collector"),
	})
)

// authorizationConditions must all hold for the API server to ask tenantgate.
func authorizationConditions(exemptNamespaces, exemptUsers []string) []string {
	return []string{
		fmt.Sprintf("!(request.user in %s)", celList(slices.Concat(usersExemptFromAuthorization, exemptUsers)...)),
		inNoGroup("request.groups", groupsExemptFromAuthorization...),
		"!" + isAccountOf("request.user", append([]string{metav1.NamespaceSystem}, exemptNamespaces...)),
		"!(has(request.nonResourceAttributes) && request.nonResourceAttributes.path in ['/healthz', '/livez', " +
			"'/readyz'])",
		// A joining node reads this before it has a credential.
		"!(has(request.resourceAttributes) && [request.resourceAttributes].exists(r, " +
			"r.verb == 'get' && r.group == '' && " +
			"r.resource == 'configmaps' && r.namespace == 'kube-public' && r.name == 'cluster-info'))",
	}
}

type condition = admissionregistrationv1.MatchCondition

var (
	notControlPlane = condition{
		Name:       "not-the-control-plane",
		Expression: fmt.Sprintf("!(request.userInfo.username in %s)", celList(usersExemptFromAdmission...)),
	}
	notNodes  = condition{Name: "not-a-node", Expression: inNoGroup("request.userInfo.groups", user.NodesGroup)}
	notAdmins = condition{
		Name:       "not-an-administrator",
		Expression: inNoGroup("request.userInfo.groups", user.SystemPrivilegedGroup, kubeadmAdmins),
	}
	notNeededWhileDown = condition{
		Name: "not-needed-while-down", Expression: "!(" + neededWhileDown([]string{metav1.NamespaceSystem}) + ")",
	}
	notOurKinds = condition{Name: "not-sent-already", Expression: "request.resource.group != '" + v1alpha1.Group + "'"}
	notPlumbing = condition{
		Name: "not-plumbing",
		Expression: "!(request.resource.group in " +
			celList("authentication.k8s.io", "authorization.k8s.io", "certificates.k8s.io",
				"flowcontrol.apiserver.k8s.io") +
			") && !(request.resource.group == '' && request.resource.resource in ['namespaces', 'nodes'])",
	}
	notBookkeeping = condition{
		Name: "not-bookkeeping",
		Expression: "!((request.resource.group + '/' + request.resource.resource) in " +
			celList(bookkeeping()...) + ")",
	}
)

// neededWhileDown returns a CEL expression that matches administrators, the control plane and exempt add-ons.
func neededWhileDown(exemptNamespaces []string) string {
	return fmt.Sprintf("!%s || request.userInfo.username == '%s' || %s",
		notAdmins.Expression, user.KubeControllerManager, isAccountOf("request.userInfo.username", exemptNamespaces))
}

func isAccountOf(field string, namespaces []string) string {
	var prefixes []string
	for _, namespace := range namespaces {
		prefixes = append(prefixes, serviceaccount.MakeUsername(namespace, ""))
	}
	return fmt.Sprintf("%s.exists(prefix, %s.startsWith(prefix))", celList(prefixes...), field)
}

func inNoGroup(field string, groups ...string) string {
	return fmt.Sprintf("!(has(%s) && %[1]s.exists(g, g in %s))", field, celList(groups...))
}

// celList does not escape. The values must not contain a quote or a backslash.
func celList(values ...string) string { return "['" + strings.Join(values, "', '") + "']" }

func checkNamespaces(exempt []string) error {
	for _, namespace := range exempt {
		if causes := validation.IsDNS1123Label(namespace); len(causes) > 0 {
			return fmt.Errorf("exempt namespace %q: %s", namespace, strings.Join(causes, "; "))
		}
	}
	return nil
}

// bookkeeping returns the resources that admission never sees. Quota refuses to count the same list.
func bookkeeping() []string {
	names := []string{"/bindings"}
	for _, resource := range v1alpha1.Unadmitted() {
		names = append(names, resource.Group+"/"+resource.Resource)
	}
	return names
}
