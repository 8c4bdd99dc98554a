package admission_test

import (
	"fmt"
	"strings"
	"testing"
)

const (
	capi       = ".infrastructure.cluster.x-k8s.io in labs-x"
	notAllowed = "may not use the identity"
)

func identity(kind, version, namespace, spec string) string {
	return fmt.Sprintf(
		"{apiVersion: infrastructure.cluster.x-k8s.io/%s, kind: %s, metadata: {name: id, namespace: '%s'}, "+
			"spec: {%s}}", version, kind, namespace, spec)
}

func uses(resource, ref, want string) scenario {
	return scenario{lee, "CREATE " + resource + capi, "", withSpec("c", "{identityRef: {"+ref+"}}"), want}
}

func TestEachProvidersTableOfAllowedNamespaces(t *testing.T) {
	refusal := map[bool]string{false: notAllowed}
	for allowed, want := range map[string]struct{ azure, aws bool }{
		"null": {false, false}, "{}": {true, true}, "{list: []}": {false, false}, "{list: [labs-x]}": {true, true},
		"{list: [other]}": {false, false},
		"{selector: {}}":  {false, true}, "{list: [other], selector: {matchLabels: {team: a}}}": {true, true},
		"{selector: {matchLabels: {team: b}}}":                         {false, false},
		"{selector: {matchExpressions: [{key: team, operator: Odd}]}}": {false, false},
	} {
		spec := "allowedNamespaces: " + allowed
		check(
			t, labsWorld(t, "", identity("AzureClusterIdentity", "v1beta1", "monitoring", spec),
				identity("AWSClusterRoleIdentity", "v1beta2", "", spec)), []scenario{
				uses("azureclusters", "name: id, namespace: monitoring", refusal[want.azure]),
				uses("awsclusters", "name: id, kind: AWSClusterRoleIdentity", refusal[want.aws]),
			})
	}
	for allowed, want := range map[string]bool{"null": true, "[]": true, "[labs-x]": true, "[other]": false} {
		w := labsWorld(t, "", identity("AzureClusterIdentity", "v1alpha3", "monitoring", "allowedNamespaces: "+allowed))
		check(t, w, []scenario{uses("azureclusters", "name: id, namespace: monitoring", refusal[want])})
	}
	for selector, want := range map[string]bool{
		"null": true, "{}": true, "{matchLabels: {team: a}}": true, "{matchLabels: {team: b}}": false,
	} {
		w := labsWorld(t, "", identity("OpenStackClusterIdentity", "v1alpha1", "", "namespaceSelector: "+selector))
		check(t, w, []scenario{uses("openstackclusters", "name: id, type: ClusterIdentity", refusal[want])})
	}
}

func TestCloudIdentitiesStayApart(t *testing.T) {
	const all = "allowedNamespaces: {}"
	own := func(spec, want string) scenario {
		return scenario{
			lee, "CREATE azureclusteridentities" + capi, "", withSpec("id", "{clientID: c, tenantID: t, "+spec+"}"),
			want,
		}
	}
	const secret = "type: ServicePrincipal, clientSecret: {name: s, namespace: labs-x}"
	labs := object("labs-x", "T: labs")
	check(
		t, labsWorld(t, "", identity("AzureClusterIdentity", "v1beta1", "acme-web", all),
			identity("AWSClusterControllerIdentity", "v1beta2", "", all),
			identity("AWSClusterRoleIdentity", "v1beta2", "",
				all+", sourceIdentityRef: {kind: AWSClusterStaticIdentity, name: id}"),
			identity("AWSClusterStaticIdentity", "v1beta2", "",
				"allowedNamespaces: {selector: {matchLabels: {aws: gold}}}")), []scenario{
			uses("azureclusters", "", "identityRef is required"),
			uses("azureclusters", "name: id, namespace: acme-web", notAllowed),
			uses("azureclusters", "name: none, namespace: monitoring", notAllowed),
			uses("azureclusters", "name: comes-later", ""),
			uses("awsclusters", "name: id, kind: AWSClusterControllerIdentity", notAllowed),
			uses("awsclusters", "name: id, kind: AWSClusterRoleIdentity", notAllowed),
			uses("openstackclusters", "name: a-secret", ""),
			uses("openstackmachines", "", ""),
			own(secret, ""),
			own(strings.Replace(secret, "labs-x", "kube-system", 1), "must be a namespace of tenant"),
			own(secret+", certPath: /etc/x", "cannot name files"),
			own("type: ServicePrincipal", "needs clientID"),
			own("type: WorkloadIdentity", "controller's own credentials"),
			{lee, "UPDATE namespaces", labs, object("labs-x", "T: labs, aws: gold"), "cloud identity picks"},
			{lee, "UPDATE namespaces", labs, object("labs-x", "T: labs, other: gold"), ""},
		})
}

func TestNoKindFallsBackOnItsControllersCredentials(t *testing.T) {
	const (
		role, required = "identityRef: {name: id, kind: AWSClusterRoleIdentity}", "identityRef is required"
		rosa           = "CREATE rosacontrolplanes.controlplane.cluster.x-k8s.io in labs-x"
	)
	labs := object("labs-x", "T: labs")
	check(t, labsWorld(t, "", identity("AWSClusterRoleIdentity", "v1beta2", "", "allowedNamespaces: {}"),
		identity("AWSClusterControllerIdentity", "v1beta2", "", "allowedNamespaces: {}"),
		identity("OpenStackClusterIdentity", "v1alpha1", "", "namespaceSelector: {matchLabels: {team: b}}"),
		identity("VSphereClusterIdentity", "v1beta1", "",
			"allowedNamespaces: {selector: {matchLabels: {vsphere: gold}}}")), []scenario{
		uses("vsphereclusters", "", required),
		uses("vsphereclusters", "name: mine, kind: Secret", ""),
		uses("vsphereclusters", "name: id, kind: VSphereClusterIdentity", notAllowed),
		{lee, "UPDATE namespaces", labs, object("labs-x", "T: labs, vsphere: gold"), "cloud identity picks"},
		uses("vspherevms", "", "cannot write a VSphereVM"),
		{controller, "CREATE vspherevms" + capi, "", withSpec("v", "{}"), ""},
		uses("rosanetworks", "", required),
		uses("rosanetworks", "name: id, kind: AWSClusterControllerIdentity", notAllowed),
		uses("rosaroleconfigs", "name: id, kind: AWSClusterRoleIdentity", "credentialsSecretRef is required"),
		{lee, rosa, "", withSpec("c", "{"+role+"}"), "credentialsSecretRef is required"},
		{lee, rosa, "", withSpec("c", "{credentialsSecretRef: {name: s}, "+role+"}"), ""},
		uses("openstackfloatingippools", "name: id, type: ClusterIdentity", notAllowed),
	})
	for allowed, want := range map[string]string{
		"null": notAllowed, "{}": "", "{selector: {}}": "", "{selector: {matchLabels: {team: a}}}": "",
	} {
		w := labsWorld(t, "", identity("VSphereClusterIdentity", "v1beta1", "", "allowedNamespaces: "+allowed))
		check(t, w, []scenario{uses("vsphereclusters", "name: id, kind: VSphereClusterIdentity", want)})
	}
}

func TestAnUnknownKindOfClusterAPIsIsNotPassedInSilence(t *testing.T) {
	const unknown = "cannot tell whose cloud credentials"
	w := labsWorld(t, "", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition,
		metadata: {name: dockerclusters.infrastructure.cluster.x-k8s.io,
		annotations: {tenantgate.io/cloud-identity: unchecked}}}`)
	check(t, w, []scenario{
		uses("gcpclusters", "", unknown), uses("azureasomanagedclusters", "", unknown), uses("dockerclusters", "", ""),
		uses("awsmachines", "", ""),
	})
	review := scenario{controller, "CREATE gcpmachines" + capi, "", withSpec("m", "{}"), ""}.review(t)
	if response, _ := admitter(w).Validate(t.Context(), review); !response.Allowed ||
		!strings.Contains(fmt.Sprint(response.Warnings), unknown) {
		t.Errorf("got %+v", response)
	}
}
