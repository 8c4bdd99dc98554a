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

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

const keystoneAuthProgram = "k8s-keystone-auth"

// asKeystoneAuth lets a k8s-keystone-auth pod switch to tenantgate by changing only its image. Such a pod has the old
// program's name as its command or as its first argument.
func asKeystoneAuth(argv []string) []string {
	if filepath.Base(argv[0]) == keystoneAuthProgram ||
		len(argv) > 1 && filepath.Base(argv[1]) == keystoneAuthProgram {
		return append([]string{"keystone-auth"}, argv[1:]...)
	}
	return argv[1:]
}

// keystoneAuthFlags are the flags of k8s-keystone-auth that both keystone-auth and migrate take.
type keystoneAuthFlags struct {
	keystone     dropin.Keystone
	policy, sync dropin.Source
	kubeconfig   string
}

func stringFromEnvironment(flags *pflag.FlagSet, into *string, name, variable, usage string) {
	flags.StringVar(into, name, "", usage+" ($"+variable+")")
	*into = os.Getenv(variable)
}

func (f *keystoneAuthFlags) register(flags *pflag.FlagSet) {
	flags.SortFlags = false
	stringFromEnvironment(flags, &f.keystone.URL, "keystone-url", "OS_AUTH_URL", "Keystone's endpoint")
	stringFromEnvironment(flags, &f.keystone.CAFile, "keystone-ca-file", "KEYSTONE_CA_FILE", "Keystone's CA")
	stringFromEnvironment(flags, &f.policy.File, "keystone-policy-file", "KEYSTONE_POLICY_FILE", "file of the policy")
	stringFromEnvironment(flags, &f.policy.ConfigMap, "policy-configmap-name", "KEYSTONE_POLICY_CONFIGMAP_NAME",
		"ConfigMap of the policy, in kube-system; overrides the file")
	stringFromEnvironment(flags, &f.sync.File, "sync-config-file", "KEYSTONE_SYNC_CONFIG_FILE",
		"file of the sync configuration")
	stringFromEnvironment(flags, &f.sync.ConfigMap, "sync-configmap-name", "KEYSTONE_SYNC_CONFIGMAP_NAME",
		"ConfigMap of the sync configuration, in kube-system; overrides the file")
	stringFromEnvironment(flags, &f.kubeconfig, "kubeconfig", "KEYSTONE_KUBECONFIG_FILE", "kubeconfig of the cluster")
}

func (f *keystoneAuthFlags) check() error {
	if address, err := url.Parse(f.keystone.URL); err != nil || address.Host == "" ||
		address.Scheme != "http" && address.Scheme != "https" {
		return errors.New("--keystone-url, or OS_AUTH_URL, must be an address like https://keystone.example.com/v3")
	}
	return nil
}

func keystoneAuthCommand() *cobra.Command {
	var f keystoneAuthFlags
	var server dropin.Config
	var logging *config.Flags
	command := &cobra.Command{
		Use:   "keystone-auth",
		Short: "Replace k8s-keystone-auth, with the same flags, user names and policy format",
		Args:  cobra.ArbitraryArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if server.TLS.Cert == "" || server.TLS.Key == "" {
				return errors.New("--tls-cert-file and --tls-private-key-file are required")
			}
			cfg, err := logging.Load()
			if err = cmp.Or(err, f.check()); err != nil {
				return err
			}
			server.Log = newLogger(command.ErrOrStderr(), cfg.Serving.LogFormat, cfg.Serving.LogLevel)
			server.Verbosity = telemetry.Verbosity(cfg.Serving.LogDecisions)
			if server.DecisionLog, err = openDecisionLog(cfg, command.OutOrStdout()); err != nil {
				return err
			}
			if server.TLS.ClientCA == "" {
				server.Log.Warn(
					"there is no --client-ca-file: anybody who reaches the listener can try tokens and read decisions")
			}
			server.Keystone, server.Policy, server.Sync = f.keystone, f.policy, f.sync
			server.Cluster = rest.InClusterConfig
			if f.kubeconfig != "" {
				server.Cluster = (&kubeconfigFlags{path: f.kubeconfig}).load
			}
			return dropin.Run(command.Context(), server)
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.StringVar(&server.Listen, "listen", "0.0.0.0:8443", "address of /webhook, /livez and /readyz (TLS)")
	stringFromEnvironment(flags, &server.TLS.Cert, "tls-cert-file", "TLS_CERT_FILE", "serving certificate")
	stringFromEnvironment(flags, &server.TLS.Key, "tls-private-key-file", "TLS_PRIVATE_KEY_FILE",
		"private key of the serving certificate")
	flags.StringVar(&server.TLS.ClientCA, "client-ca-file", "", "require a client certificate from this CA")
	flags.StringVar(&server.OpsListen, "ops-listen", "",
		"address of /livez, /readyz and /metrics (plain HTTP); off by default")
	flags.DurationVar(&server.CacheTTL, "token-cache-ttl", time.Minute,
		"longest time that a token is cached after Keystone has accepted it")
	logging = config.AddFlagsWithoutFile(flags,
		"serving.logFormat", "serving.logLevel", "serving.decisionLog", "serving.logDecisions")
	flags.StringP("v", "v", "", "ignored")
	for _, name := range []string{"vmodule", "log-flush-frequency", "user-agent"} {
		flags.String(name, "", "ignored")
	}
	return command
}
