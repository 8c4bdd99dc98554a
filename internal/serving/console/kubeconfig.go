package console

import (
	"maps"
	"mime"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

type kubeconfigData struct {
	File, Content string
	Method        method
}

// kubeconfig holds no credential. It has kubectl sign in the way that the user did.
func (v *visit) kubeconfig() error {
	name := v.Org.Name
	cluster := &clientcmdapi.Cluster{
		Server: v.origin() + "/tenants/" + name, CertificateAuthorityData: v.console.GatewayCA(),
	}
	context := &clientcmdapi.Context{Cluster: name, AuthInfo: name}
	var first insights.Project
	if len(v.Org.Projects) > 0 {
		first = v.Org.Projects[0]
	}
	if context.Namespace = first.OwnName; v.Self.AuditOnly {
		cluster.Server, context.Namespace = v.origin(), first.Name
	}
	content, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: name, Clusters: map[string]*clientcmdapi.Cluster{name: cluster},
		Contexts:  map[string]*clientcmdapi.Context{name: context},
		AuthInfos: map[string]*clientcmdapi.AuthInfo{name: {Exec: v.plugin()}},
	})
	if err != nil {
		return err
	}
	data := kubeconfigData{name + ".kubeconfig", string(content), v.signIn.Method}
	if !v.in.URL.Query().Has("download") {
		return render(v, "kubeconfig", "Kubeconfig", data)
	}
	v.out.Header().Set("Content-Type", "application/yaml")
	v.out.Header().Set(
		"Content-Disposition",
		mime.FormatMediaType("attachment", map[string]string{"filename": data.File}),
	)
	_, _ = v.out.Write(content) // fails only if the browser has left
	return nil
}

// plugin returns nil for a pasted token.
func (v *visit) plugin() *clientcmdapi.ExecConfig {
	plugin := &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "tenantgate",
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
	}
	who, provider := v.signIn.Account, v.console.Providers.Latest().Provider(v.signIn.Provider)
	switch {
	case v.signIn.Method == byPassword:
		plugin.Args = []string{"login", "password", "--url=" + v.origin() + root + "login", "--username=" + who.Name}
		if plugin.ProvideClusterInfo = true; who.Realm != "" {
			plugin.Args = append(plugin.Args, "--tenant="+who.Realm)
		}
	case provider != nil && provider.Spec.Keystone != nil:
		plugin.Args, plugin.Env = []string{"login", "keystone"}, keystoneVariables(provider.Spec.Keystone, who)
		if prefix := provider.Spec.TokenPrefix; prefix != "" {
			plugin.Args = append(plugin.Args, "--token-prefix="+prefix)
		}
	case provider != nil && provider.Spec.OIDC != nil && provider.Spec.OIDC.Console != nil:
		oidc := provider.Spec.OIDC
		plugin.Command, plugin.Args = "kubectl", []string{
			"oidc-login", "get-token", "--oidc-issuer-url=" + oidc.IssuerURL, "--oidc-client-id=" + oidc.Audiences[0],
		}
		for _, scope := range oidc.Console.Scopes {
			plugin.Args = append(plugin.Args, "--oidc-extra-scope="+scope)
		}
	default:
		return nil
	}
	return plugin
}

// keystoneVariables empties OS_CLOUD, which would choose another account.
func keystoneVariables(spec *v1alpha1.Keystone, who account) (variables []clientcmdapi.ExecEnvVar) {
	scope := who.keystoneScope()
	values := map[string]string{
		"OS_CLOUD": "", "OS_AUTH_URL": spec.URL, "OS_USERNAME": who.Name, "OS_USER_DOMAIN_NAME": who.Realm,
	}
	switch {
	case scope.System:
		values["OS_SYSTEM_SCOPE"] = "all"
	case scope.ProjectName != "":
		values["OS_PROJECT_NAME"], values["OS_PROJECT_DOMAIN_NAME"] = scope.ProjectName, scope.DomainName
	default:
		values["OS_DOMAIN_NAME"] = scope.DomainName
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		variables = append(variables, clientcmdapi.ExecEnvVar{Name: name, Value: values[name]})
	}
	return variables
}
