package install

import (
	"slices"
	"strings"

	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1"
	kubeconfigv1 "k8s.io/client-go/tools/clientcmd/api/v1"
)

// WebhookPlugins are the admission plugins that call tenantgate.
var WebhookPlugins = []string{"MutatingAdmissionWebhook", "ValidatingAdmissionWebhook"}

// Existing is an API server's configuration without tenantgate. The zero value has the authorizers Node and RBAC.
type Existing struct {
	Authorizers []apiserverv1.AuthorizerConfiguration
	// AdmissionPlugins leaves out the WebhookPlugins. Its paths are absolute.
	AdmissionPlugins []apiserverv1.AdmissionPluginConfiguration
	// WebhookKubeconfigs has the credentials of each of the WebhookPlugins that has some. Their paths are absolute.
	WebhookKubeconfigs map[string]*kubeconfigv1.Config
}

// authorizersWith puts tenantgate ahead of every authorizer but Node. It would never be asked about a request that an
// earlier one allows.
func (e Existing) authorizersWith(own apiserverv1.AuthorizerConfiguration) []apiserverv1.AuthorizerConfiguration {
	others := slices.Clone(e.Authorizers)
	if len(others) == 0 {
		others = []apiserverv1.AuthorizerConfiguration{{Type: "Node", Name: "node"}, {Type: "RBAC", Name: "rbac"}}
	}
	if others[0].Type == "Node" {
		return slices.Insert(others, 1, own)
	}
	return slices.Insert(others, 0, own)
}

func (a APIServer) kubeconfigOf(plugin string) string {
	if a.Existing.WebhookKubeconfigs[plugin] == nil {
		return admissionKubeconfig
	}
	return strings.ToLower(plugin) + ".kubeconfig"
}

func (a APIServer) withOwnUser(existing *kubeconfigv1.Config) *kubeconfigv1.Config {
	merged, own := existing.DeepCopy(), a.admissionKubeconfig().AuthInfos[0]
	merged.AuthInfos = slices.DeleteFunc(merged.AuthInfos, func(user kubeconfigv1.NamedAuthInfo) bool {
		return user.Name == own.Name
	})
	merged.AuthInfos = append(merged.AuthInfos, own)
	return merged
}
