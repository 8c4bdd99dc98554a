package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/tenantgate/tenantgate/internal/pki"
	"github.com/tenantgate/tenantgate/internal/secretfile"
)

// contextFlags describe the one context of the kubeconfig that is printed.
type contextFlags struct {
	server, caFile, name, namespace, out string
	space                                bool
	tenant                               string
}

func kubeconfigCommand() *cobra.Command {
	var (
		f      contextFlags
		source kubeconfigFlags
	)
	command := &cobra.Command{
		Use:   "kubeconfig",
		Short: "Print a kubeconfig for the gateway, with the user of your current context",
		Example: "  tenantgate kubeconfig --server https://gateway.example.com -n acme-web --out acme.kubeconfig\n" +
			"  tenantgate kubeconfig --server https://gateway.example.com --space --out space.kubeconfig\n" +
			"  tenantgate kubeconfig keystone --os-cloud acme --server https://gateway.example.com",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			credential, namespace, err := source.currentUser()
			if err != nil {
				return err
			}
			if f.namespace == "" && f.base() == "" { // in a space, the real name would mean another namespace
				f.namespace = namespace
			}
			return f.print(command, credential)
		},
	}
	source.register(command.Flags())
	flags := command.PersistentFlags()
	flags.StringVar(&f.server, "server", "", "address of the gateway, such as https://gateway.example.com")
	flags.StringVar(&f.caFile, "certificate-authority", "",
		"CA of the gateway's certificate, if this host does not trust it already")
	flags.StringVar(&f.name, "name", "tenantgate", "name of the context, its cluster and its user")
	flags.StringVarP(&f.namespace, "namespace", "n", "", "namespace of the context; tools such as k9s start in it")
	flags.StringVar(&f.out, "out", "", "file to write, readable only by you (by default, standard output)")
	flags.BoolVar(&f.space, "space", false, "use your tenant's own names, such as web in place of acme-web")
	flags.StringVar(&f.tenant, "tenant", "", "like --space, for the tenant or the organization of this name")
	cobra.CheckErr(command.MarkPersistentFlagRequired("server"))

	var login loginFlags
	methods := []*cobra.Command{login.passwordCommand(), login.certificateCommand(), login.keystoneCommand()}
	for _, method := range methods {
		method.Short = fmt.Sprintf(`Print a kubeconfig that signs in with "tenantgate login %s"`, method.Name())
		method.RunE = f.printWithLogin
		method.Flags().String("cache-dir", "", cacheDirUsage)
		command.AddCommand(method)
	}
	return command
}

// printWithLogin passes the flags of a login method on to the plugin.
func (f *contextFlags) printWithLogin(method *cobra.Command, _ []string) error {
	args, err := []string{"login", method.Name()}, error(nil)
	method.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if !flag.Changed {
			return
		}
		value := flag.Value.String()
		if strings.HasSuffix(flag.Name, "-file") { // kubectl runs the plugin in any directory
			absolute, absErr := filepath.Abs(value)
			_, statErr := os.Stat(absolute)
			value, err = absolute, errors.Join(err, absErr, statErr)
		}
		args = append(args, "--"+flag.Name+"="+value)
	})
	if err != nil {
		return err
	}
	return f.print(method, &clientcmdapi.AuthInfo{Exec: &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", Command: "tenantgate", Args: args,
		InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
	}})
}

// base returns the path of the space that the flags ask for, or "".
func (f *contextFlags) base() string {
	switch {
	case f.tenant != "":
		return "/tenants/" + f.tenant
	case f.space:
		return "/space"
	}
	return ""
}

func (f *contextFlags) print(command *cobra.Command, credential *clientcmdapi.AuthInfo) error {
	if parsed, err := url.Parse(f.server); err != nil || parsed.Scheme != "https" || parsed.Hostname() == "" {
		return fmt.Errorf("--server %q is not an address like https://gateway.example.com", f.server)
	}
	if f.tenant != "" && len(validation.IsDNS1123Label(f.tenant)) > 0 {
		return fmt.Errorf("--tenant %q is not the name of a tenant or an organization", f.tenant)
	}
	cluster := &clientcmdapi.Cluster{Server: f.server}
	if f.base() != "" {
		cluster.Server = strings.TrimSuffix(f.server, "/") + f.base()
	}
	if f.caFile != "" {
		content, err := os.ReadFile(f.caFile)
		if err == nil {
			cluster.CertificateAuthorityData, err = pki.CertificatesOnly(content)
		}
		if err != nil {
			return fmt.Errorf("--certificate-authority %s: %w", f.caFile, err)
		}
	}
	encoded, err := clientcmd.Write(clientcmdapi.Config{
		CurrentContext: f.name,
		Clusters:       map[string]*clientcmdapi.Cluster{f.name: cluster},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{f.name: credential},
		Contexts: map[string]*clientcmdapi.Context{
			f.name: {Cluster: f.name, AuthInfo: f.name, Namespace: f.namespace},
		},
	})
	if err != nil {
		return err
	} else if f.out != "" {
		return secretfile.WriteFile(f.out, encoded)
	}
	_, err = command.OutOrStdout().Write(encoded)
	return err
}

// currentUser returns the user and the namespace of the selected context.
func (f *kubeconfigFlags) currentUser() (_ *clientcmdapi.AuthInfo, namespace string, _ error) {
	const others = `; or say how to sign in, with the subcommand "password", "certificate" or "keystone"`
	stored, err := f.rules().Load()
	if err != nil {
		return nil, "", fmt.Errorf("loading the kubeconfig: %w", err)
	}
	name := f.context
	if name == "" {
		name = stored.CurrentContext
	}
	context := stored.Contexts[name]
	if name == "" {
		return nil, "", errors.New("there is no current context: give --kubeconfig or --context" + others)
	} else if context == nil || stored.AuthInfos[context.AuthInfo] == nil {
		return nil, "", fmt.Errorf("there is no context %q with a user: give --kubeconfig or --context%s", name, others)
	}
	user := stored.AuthInfos[context.AuthInfo]
	if user.Token == "" && user.TokenFile == "" && user.Exec == nil && user.AuthProvider == nil {
		return nil, "", fmt.Errorf("the gateway needs a token, and context %q has none: choose another context%s",
			name, others)
	}
	return user, context.Namespace, nil
}
