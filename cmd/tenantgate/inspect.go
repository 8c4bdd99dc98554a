package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/service"
)

// inspection is what explain, who-can, access, audit and doctor share: their flags, and the settings that they use.
type inspection struct {
	settings          *config.Flags
	identity          identityFlags
	kubeconfig        kubeconfigFlags
	namespace, output string
	// isDoctor is set for doctor, which always reads a cluster and reports warnings as findings.
	isDoctor bool

	// These are set before the command's own function runs.
	inputs       service.Inputs
	published    service.Published
	publishedErr error
	differences  []config.Difference
}

type inspectFunc func(ctx context.Context, state *service.State, args []string) (inspect.Report, error)

// failingReport is printed like any report, and then makes the command fail.
type failingReport struct {
	inspect.Report
	cause error
}

const inspectNote = `

It reads --policy-dir, or else the cluster of your kubeconfig. There you need permission to list
namespaces, RBAC objects, CRDs and tenantgate's kinds. A policy setting that neither a flag nor
--config gives is taken from those that the server has published in the cluster.`

var inspectSettings = []string{
	"sources.policyDir", "sources.abacPolicyFile", "sources.assumeAdmission",
	"policy.mode", "policy.exemptNamespaces", "policy.defaultTenant", "policy.systemUsers", "policy.systemGroups",
	"policy.selfService", "policy.selfServicePrefix", "policy.publishAPIGroups", "policy.publishAllCRDs",
	"policy.exemptUsers", "policy.inventoryKinds", "policy.gatekeeperDeletes", "policy.managed",
}

// complete adds the shared flags to a command, and makes it read the state, call run and print the report.
func (f *inspection) complete(command *cobra.Command, run inspectFunc) *cobra.Command {
	flags := command.Flags()
	flags.SortFlags = false
	if !f.isDoctor {
		command.Long = command.Short + "." + inspectNote
		flags.StringVarP(&f.namespace, "namespace", "n", "", "namespace; by default, the cluster and all namespaces")
	}
	flags.StringVarP(&f.output, "output", "o", "table", "table or json")
	f.kubeconfig.register(flags)
	f.settings = config.AddFlags(flags, inspectSettings...)
	command.RunE = func(command *cobra.Command, args []string) error {
		write, err := printerOf(f.output)
		if err != nil {
			return err
		}
		if err := f.loadInputs(command); err != nil {
			return err
		}
		state, err := service.Read(command.Context(), f.inputs, f.identity.tokenFile != "")
		if err != nil {
			return err
		}
		defer state.Close()
		if !f.isDoctor {
			f.printWarnings(command)
		}
		report, err := run(command.Context(), state, args)
		if err != nil {
			return err
		}
		if failing, ok := report.(failingReport); ok {
			return errors.Join(write(command.OutOrStdout(), failing.Report), failing.cause)
		}
		return write(command.OutOrStdout(), report)
	}
	return command
}

// loadInputs takes each setting from the first of: a flag, the file, the server's published policy, the default.
func (f *inspection) loadInputs(command *cobra.Command) error {
	cfg, err := f.settings.Load()
	if err != nil {
		return err
	}
	f.inputs = service.Inputs{Sources: cfg.Sources, Log: newLogger(command.ErrOrStderr(), "text", slog.LevelError)}
	if f.isDoctor || cfg.Sources.PolicyDir == "" || cfg.Sources.HasCluster() || f.kubeconfig != (kubeconfigFlags{}) {
		if err := f.connect(command.Context(), cfg.Sources.Kubeconfig); err != nil {
			return err
		}
	}
	if f.published.Policy != nil {
		f.differences = cfg.Inherit(*f.published.Policy)
	}
	f.inputs.Policy = cfg.Policy
	return nil
}

// connect loads the kubeconfig and reads the published policy. A command can still run without that policy.
func (f *inspection) connect(ctx context.Context, kubeconfigInFile string) (err error) {
	// The file names the server's own credentials, but doctor needs an administrator's.
	if !f.isDoctor {
		f.kubeconfig.path = cmp.Or(f.kubeconfig.path, kubeconfigInFile)
	}
	if f.inputs.Cluster, err = f.kubeconfig.load(); err != nil {
		if !f.isDoctor && f.inputs.Sources.PolicyDir == "" {
			return fmt.Errorf("%w; --policy-dir reads files instead", err)
		}
		return err
	}
	api, err := kube.NewClient(f.inputs.Cluster)
	if err != nil {
		return err
	}
	f.published, f.publishedErr = service.ReadPublished(ctx, api)
	return nil
}

// printWarnings says on standard error why the answer may differ from what happens in the cluster.
func (f *inspection) printWarnings(command *cobra.Command) {
	if f.publishedErr != nil {
		command.PrintErrln("Warning:", f.publishedErr)
	}
	for _, warning := range f.published.Warnings {
		command.PrintErrln("Warning:", warning)
	}
	for _, d := range f.differences {
		command.PrintErrln("Warning:", d)
	}
	if len(f.differences) > 0 {
		command.PrintErrln("Warning: the answer uses the server's value for each setting that you did not give")
	}
	if f.published.Policy == nil && f.inputs.Cluster != nil {
		command.PrintErrln("Warning: the answer is based only on your flags, --config and the defaults")
	}
	if f.published.Files != "" && !f.inputs.Sources.HasFiles() {
		command.PrintErrf("Warning: the server also reads policy files (%s); "+
			"to include them, give a copy to --policy-dir or --abac-policy-file\n", f.published.Files)
	}
	if f.inputs.Policy.AuditOnly() {
		command.PrintErrln("Warning: in audit mode, tenantgate logs these decisions and does not enforce them")
	}
}

func printerOf(output string) (func(io.Writer, inspect.Report) error, error) {
	switch output {
	case "table":
		return inspect.PrintTable, nil
	case "json":
		return inspect.PrintJSON, nil
	}
	return nil, fmt.Errorf("--output %q: must be table or json", output)
}
