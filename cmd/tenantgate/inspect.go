package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

// inspectFlags are what explain, who-can and access share.
type inspectFlags struct {
	service.Config
	identity          identityFlags
	kubeconfig        kubeconfigFlags
	namespace, output string
	needsCluster      bool
}

type inspectFunc func(ctx context.Context, state *service.State, args []string) (inspect.Report, error)

// failing is a report that is printed, and then fails the command.
type failing struct {
	inspect.Report
	cause error
}

const inspectNote = `

It reads --policy-dir, or else the cluster of your kubeconfig, which needs the right to list
namespaces, RBAC objects, CRDs and tenantgate's kinds. Repeat the policy flags that serve was given.`

func (f *inspectFlags) complete(command *cobra.Command, run inspectFunc) *cobra.Command {
	flags := command.Flags()
	flags.SortFlags = false
	if !f.needsCluster {
		command.Long = command.Short + "." + inspectNote
		flags.StringVarP(&f.namespace, "namespace", "n", "", "namespace; without it, the cluster and all namespaces")
	}
	flags.StringVarP(&f.output, "output", "o", "table", "table or json")
	f.kubeconfig.register(flags)
	registerPolicyFlags(flags, &f.Config)
	command.RunE = func(command *cobra.Command, args []string) error {
		write, err := printerOf(f.output)
		if err != nil {
			return err
		}
		state, err := f.read(command)
		if err != nil {
			return err
		}
		defer state.Close()
		report, err := run(command.Context(), state, args)
		if err != nil {
			return err
		}
		if part, ok := report.(failing); ok {
			return errors.Join(write(command.OutOrStdout(), part.Report), part.cause)
		}
		return write(command.OutOrStdout(), report)
	}
	return command
}

func (f *inspectFlags) read(command *cobra.Command) (_ *service.State, err error) {
	if err := checkTenancy(f.Tenancy); err != nil {
		return nil, err
	}
	if f.Log, err = (&logFlags{format: "text", level: slog.LevelError}).logger(command.ErrOrStderr()); err != nil {
		return nil, err
	}
	if f.PolicyDir == "" || f.needsCluster || f.kubeconfig != (kubeconfigFlags{}) {
		if f.Cluster, err = f.kubeconfig.load(); err != nil {
			if !f.needsCluster {
				err = fmt.Errorf("%w; --policy-dir reads files instead", err)
			}
			return nil, err
		}
	}
	f.RoleCacheTTL = time.Hour // one answer for the whole run
	return service.Read(command.Context(), f.Config, f.identity.tokenFile != "")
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
