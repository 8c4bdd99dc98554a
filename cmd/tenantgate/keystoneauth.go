package main

import (
	"cmp"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/dropin"
)

const peerProgram = "k8s-keystone-auth"

// asKeystoneAuth lets a pod that runs k8s-keystone-auth change only its image.
// The program's name is its command, or else its first argument.
func asKeystoneAuth(argv []string) []string {
	if filepath.Base(argv[0]) == peerProgram || len(argv) > 1 && filepath.Base(argv[1]) == peerProgram {
		return append([]string{"keystone-auth"}, argv[1:]...)
	}
	return argv[1:]
}

// peerFlags are those of k8s-keystone-auth's that migrate reads too.
type peerFlags struct {
	keystone     dropin.Keystone
	policy, sync dropin.Source
	kubeconfig   string
}

func stringFromEnvironment(flags *pflag.FlagSet, into *string, name, variable, usage string) {
	flags.StringVar(into, name, "", usage+" ($"+variable+")")
	*into = os.Getenv(variable)
}

func (f *peerFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	stringFromEnvironment(flags, &f.keystone.URL, "keystone-url", "OS_AUTH_URL", "Keystone's endpoint")
	stringFromEnvironment(flags, &f.keystone.CAFile, "keystone-ca-file", "KEYSTONE_CA_FILE", "CA of its certificate")
	stringFromEnvironment(flags, &f.policy.File, "keystone-policy-file", "KEYSTONE_POLICY_FILE", "file of the policy")
	stringFromEnvironment(flags, &f.policy.ConfigMap, "policy-configmap-name", "KEYSTONE_POLICY_CONFIGMAP_NAME",
		"ConfigMap of the policy, in kube-system; it wins over the file")
	stringFromEnvironment(flags, &f.sync.File, "sync-config-file", "KEYSTONE_SYNC_CONFIG_FILE",
		"file of the sync configuration")
	stringFromEnvironment(flags, &f.sync.ConfigMap, "sync-configmap-name", "KEYSTONE_SYNC_CONFIGMAP_NAME",
		"ConfigMap of the sync configuration, in kube-system; it wins over the file")
	stringFromEnvironment(flags, &f.kubeconfig, "kubeconfig", "KEYSTONE_KUBECONFIG_FILE", "kubeconfig of the cluster")
}

func (f *peerFlags) check() error {
	if address, err := url.Parse(f.keystone.URL); err != nil || address.Host == "" ||
		address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("--keystone-url, or OS_AUTH_URL, must be an address like https://keystone.example.com/v3")
	}
	return nil
}

func keystoneAuthCommand() *cobra.Command {
	var f peerFlags
	var config dropin.Config
	var log logFlags
	command := &cobra.Command{
		Use:   "keystone-auth",
		Short: "Stand in for k8s-keystone-auth, with its flags, names and policy",
		Args:  cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if config.TLS.Cert == "" || config.TLS.Key == "" {
				return errors.New("--tls-cert-file and --tls-private-key-file are required")
			}
			config.Log, err = log.logger(command.ErrOrStderr())
			if err = cmp.Or(err, f.check()); err != nil {
				return err
			}
			if config.DecisionLog, config.Verbosity, err = log.decisionLog(command.OutOrStdout()); err != nil {
				return err
			}
			if config.TLS.ClientCA == "" {
				config.Log.Warn(
					"there is no --client-ca-file: whoever reaches the listener can try tokens and read decisions")
			}
			config.Keystone, config.Policy, config.Sync, config.Cluster = f.keystone, f.policy, f.sync,
				rest.InClusterConfig
			if f.kubeconfig != "" {
				config.Cluster = (&kubeconfigFlags{path: f.kubeconfig}).load
			}
			return dropin.Run(command.Context(), config)
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.StringVar(&config.Listen, "listen", "0.0.0.0:8443", "address of /webhook, /livez and /readyz (TLS)")
	stringFromEnvironment(flags, &config.TLS.Cert, "tls-cert-file", "TLS_CERT_FILE", "serving certificate")
	stringFromEnvironment(flags, &config.TLS.Key, "tls-private-key-file", "TLS_PRIVATE_KEY_FILE", "its key")
	flags.StringVar(&config.TLS.ClientCA, "client-ca-file", "", "require a client certificate of this CA")
	flags.StringVar(&config.OpsListen, "ops-listen", "",
		"address of /livez, /readyz and /metrics (plain HTTP); off by default")
	flags.DurationVar(&config.CacheTTL, "token-cache-ttl", time.Minute,
		"longest time that Keystone's yes to a token is believed")
	log.register(flags)
	flags.StringP("v", "v", "", "ignored")
	for _, name := range []string{"vmodule", "log-flush-frequency", "user-agent"} {
		flags.String(name, "", "ignored")
	}
	return command
}
