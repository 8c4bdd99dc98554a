package main

import (
	"fmt"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/internal/cli/dev"
	"github.com/tenantgate/tenantgate/internal/cli/doctor"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/service"
)

func serveCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "serve",
		Short:   "Answer the API server's token, access and admission reviews",
		Example: "  tenantgate serve --config tenantgate.yaml",
		Args:    cobra.NoArgs,
	}
	command.Flags().SortFlags = false
	development := command.Flags().Bool("dev", false,
		"serve the example tenants on loopback, with temporary certificates and no cluster")
	settings := config.AddFlags(command.Flags(), "policy", "sources", "serving")
	command.RunE = func(command *cobra.Command, _ []string) error {
		cfg, err := settings.Load()
		if err != nil {
			return err
		}
		if err := cfg.ValidateForServer(*development); err != nil {
			return err
		}
		server, err := serverConfig(command, cfg)
		if err != nil {
			return err
		}
		if *development {
			return dev.Run(command.Context(), server, command.OutOrStdout())
		}
		return service.Run(command.Context(), server)
	}
	return command
}

// serverConfig opens the logs and loads the cluster's credentials.
func serverConfig(command *cobra.Command, cfg *config.Configuration) (server service.Config, err error) {
	server.Policy, server.Sources, server.Serving = cfg.Policy, cfg.Sources, cfg.Serving
	server.Doctor = doctor.RunInServer
	server.Log = newLogger(command.ErrOrStderr(), cfg.Serving.LogFormat, cfg.Serving.LogLevel)
	if server.DecisionLog, err = openDecisionLog(cfg, command.OutOrStdout()); err != nil {
		return server, err
	}
	if cfg.Policy.AuditOnly() {
		server.Log.Warn("--mode=audit: nothing keeps tenants apart")
	}
	if cfg.Serving.AllowAnyCaller {
		server.Log.Warn("--allow-any-caller: anybody who reaches the listener can try tokens and read decisions")
	}
	if s := cfg.Serving; cfg.Policy.Managed && s.Listen != "" && s.TLSCertFile != "" && s.ClientCAFile == "" {
		server.Log.Warn("--managed with --tls-cert-file: anybody who reaches the listener can send admission reviews")
	}
	switch {
	case cfg.Sources.InCluster:
		if server.Cluster, err = rest.InClusterConfig(); err != nil {
			return server, fmt.Errorf("loading the cluster's credentials: %w", err)
		}
	case cfg.Sources.Kubeconfig != "":
		server.Cluster, err = (&kubeconfigFlags{path: cfg.Sources.Kubeconfig}).load()
	}
	if err == nil && cfg.Sources.LocalAPIServer != "" {
		kube.PreferLocal(server.Cluster, cfg.Sources.LocalAPIServer)
	}
	return server, err
}
