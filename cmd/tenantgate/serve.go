package main

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/cli/dev"
	"github.com/tenantgate/tenantgate/internal/sandbox"
	"github.com/tenantgate/tenantgate/internal/service"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

const defaultQuota = "count/namespaces=50,pods=200,requests.cpu=20,requests.memory=64Gi," +
	"persistentvolumeclaims=50,requests.storage=500Gi,services=100,services.loadbalancers=2,services.nodeports=10"

const defaultRequests = "cpu=100m,memory=128Mi"

type serveFlags struct {
	service.Config
	log                            logFlags
	kubeconfig                     string
	inCluster, allowAnyCaller, dev bool
}

func serveCommand() *cobra.Command {
	var f serveFlags
	command := &cobra.Command{
		Use:   "serve",
		Short: "Answer the API server's token, access and admission reviews",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := f.complete(command); err != nil {
				return err
			}
			if f.dev {
				return dev.Run(command.Context(), f.Config, command.OutOrStdout())
			}
			return service.Run(command.Context(), f.Config)
		},
	}
	flags := command.Flags()
	flags.SortFlags = false
	flags.BoolVar(&f.dev, "dev", false,
		"serve the example tenants on loopback, with throwaway certificates and no cluster")
	flags.Var(modeFlag{&f.AuditOnly}, "mode",
		"enforce, or audit: log and count what would be refused, and change no outcome")
	flags.StringVar(&f.Listen, "listen", "127.0.0.1:8443", "address of the webhooks (TLS)")
	flags.StringVar(&f.OpsListen, "ops-listen", "127.0.0.1:8444",
		"address of /livez, /readyz and /metrics (plain HTTP)")
	flags.StringVar(&f.TLS.Cert, "tls-cert-file", "", "serving certificate")
	flags.StringVar(&f.TLS.Key, "tls-private-key-file", "", "key of the serving certificate")
	flags.StringVar(&f.TLS.ClientCA, "client-ca-file", "",
		"CA of the API server's client certificate; whoever it signs for can send reviews")
	flags.BoolVar(&f.allowAnyCaller, "allow-any-caller", false, "ask for no client certificate")
	flags.StringVar(&f.LoginListen, "login-listen", "",
		"address of POST /login (TLS), for passwords and certificates; off by default")
	flags.StringVar(&f.LoginTLS.Cert, "login-tls-cert-file", "",
		"serving certificate of /login, if not --tls-cert-file")
	flags.StringVar(&f.LoginTLS.Key, "login-tls-private-key-file", "", "its key")
	flags.StringVar(&f.LoginKeyFile, "login-key-file", "",
		"keys that sign /login's tokens, reloaded on change; by default the Secret tenantgate-login")
	flags.StringVar(&f.ViewsListen, "views-listen", "",
		"address of the aggregated API of organizations and projects (TLS); off by default")
	registerPolicyFlags(flags, &f.Config)
	flags.StringVar(&f.kubeconfig, "kubeconfig", "", "read policy from this cluster")
	flags.BoolVar(&f.inCluster, "in-cluster", false, "read policy from the cluster that this pod runs in")
	flags.DurationVar(&f.MaxStaleness, "max-staleness", cluster.DefaultMaxStaleness,
		"refuse all reviews when cut off from the cluster for this long")
	flags.StringSliceVar(&f.Admission.ProtectedLabels, "protected-label", nil,
		"namespace label, or prefix*, that tenants cannot set or change (repeatable)")
	flags.Var(amountsFlag{&f.Tenancy.DefaultQuota, v1alpha1.ValidateQuota}.withDefault(defaultQuota), "default-quota",
		"quota of a Tenant that has none")
	flags.Var(amountsFlag{&f.Tenancy.DefaultRequests, v1alpha1.ValidateDefaultRequests}.withDefault(defaultRequests),
		"default-requests", "defaultRequests of a Tenant that has none")
	flags.StringVar(&f.PriorityLevel, "tenant-priority-level", "",
		"give each tenant a FlowSchema at this priority level, such as workload-low; off by default")
	flags.Var(publishKindsFlag{kindsFlag{&f.PublishKinds}, map[schema.GroupVersionKind]string{}}, "publish-kind",
		"kind that may be published besides the usual ones, such as v1/Secret; give the same to manifests (repeatable)")
	flags.IntVar(&f.RegoWorkers, "rego-workers", sandbox.DefaultWorkers,
		"child processes for tenants' Rego, each started when needed")
	flags.IntVar(&f.ReviewMillis, "tenant-review-millis", 250,
		"milliseconds of each second that one tenant's reviews may take; 0 is no limit")
	flags.IntVar(&f.RegoMillis, "tenant-rego-millis", 250,
		"milliseconds of each second that one tenant's own Rego may take; 0 is no limit")
	flags.DurationVar(&f.Tokens.CacheTTL, "token-cache-ttl", time.Minute,
		"longest time that an upstream's yes to a token is believed")
	flags.DurationVar(&f.RoleCacheTTL, "role-cache-ttl", time.Minute,
		"longest time that a user's looked-up Keystone roles are believed")
	flags.DurationVar(&f.ShutdownDelay, "shutdown-delay", 0,
		"on SIGTERM, keep answering with /readyz failing for this long")
	f.log.register(flags)
	for _, other := range []string{
		"tls-cert-file", "tls-private-key-file", "client-ca-file", "allow-any-caller", "kubeconfig", "in-cluster",
	} {
		command.MarkFlagsMutuallyExclusive("dev", other)
	}
	command.MarkFlagsRequiredTogether("login-tls-cert-file", "login-tls-private-key-file")
	command.MarkFlagsMutuallyExclusive("kubeconfig", "in-cluster")
	return command
}

func (f *serveFlags) complete(command *cobra.Command) (err error) {
	if err := errors.Join(f.checkWiring(), checkTenancy(f.Tenancy)); err != nil {
		return err
	}
	if f.Log, err = f.log.logger(command.ErrOrStderr()); err != nil {
		return err
	}
	if f.DecisionLog, f.Verbosity, err = f.log.decisionLog(command.OutOrStdout()); err != nil {
		return err
	}
	if f.AuditOnly {
		f.Log.Warn("--mode=audit: nothing keeps tenants apart")
	}
	if f.allowAnyCaller {
		f.Log.Warn("--allow-any-caller: whoever reaches the listener can try tokens and read decisions")
	}
	switch {
	case f.inCluster:
		if f.Cluster, err = rest.InClusterConfig(); err != nil {
			return fmt.Errorf("loading the cluster's credentials: %w", err)
		}
	case f.kubeconfig != "":
		f.Cluster, err = (&kubeconfigFlags{path: f.kubeconfig}).load()
	}
	return err
}

func (f *serveFlags) checkWiring() error {
	hasCluster := f.inCluster || f.kubeconfig != ""
	switch {
	case f.Tokens.CacheTTL < 0 || f.RoleCacheTTL < 0 || f.ShutdownDelay < 0:
		return errors.New("--token-cache-ttl, --role-cache-ttl and --shutdown-delay cannot be negative")
	case f.LoginListen != "" && f.LoginKeyFile == "" && !hasCluster:
		return errors.New(
			"without a cluster, --login-listen needs --login-key-file; make one with openssl rand -base64 32")
	case min(f.ReviewMillis, f.RegoMillis) < 0 || max(f.ReviewMillis, f.RegoMillis) > math.MaxInt32:
		return errors.New("--tenant-review-millis and --tenant-rego-millis must be from 0 to 2147483647")
	case f.RegoWorkers < 2:
		return errors.New("--rego-workers must be at least 2, or one tenant could hold up all")
	case f.ViewsListen != "" && !hasCluster:
		return errors.New("--views-listen needs a cluster")
	case f.dev:
		return nil
	case f.TLS.Cert == "" || f.TLS.Key == "":
		return errors.New(`--tls-cert-file and --tls-private-key-file are required; ` +
			`"tenantgate certs" makes them, and --dev needs none`)
	case (f.TLS.ClientCA != "") == f.allowAnyCaller:
		return errors.New("give either --client-ca-file or --allow-any-caller")
	case !hasCluster && f.PolicyDir == "" && f.ABACFile == "":
		return errors.New("there is no policy: give --kubeconfig, --in-cluster or --policy-dir")
	case hasCluster && f.AssumeAdmission:
		return errors.New(
			"--assume-admission is for running without a cluster; with one, the webhook configuration is checked")
	case f.MaxStaleness < 5*time.Second:
		return errors.New("--max-staleness must be at least 5s, since watches are renewed routinely")
	}
	return nil
}
