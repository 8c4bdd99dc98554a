package main

import (
	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/scenario"
	"github.com/tenantgate/tenantgate/internal/config"
)

func testCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "test PATH...",
		Short:   "Run scenario files and Gatekeeper's suites, without a cluster",
		Example: "  tenantgate test examples/rego",
		Args:    cobra.MinimumNArgs(1),
	}
	verbose := command.Flags().BoolP("verbose", "v", false, "also list the cases that pass")
	settings := config.AddFlags(command.Flags())
	command.RunE = func(command *cobra.Command, paths []string) error {
		cfg, err := settings.Load()
		if err != nil {
			return err
		}
		runner := scenario.Runner{Out: command.OutOrStdout(), Verbose: *verbose, Policy: cfg.Policy}
		return runner.Run(command.Context(), paths)
	}
	return command
}
