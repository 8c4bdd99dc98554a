package main

import (
	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/scenario"
)

func testCommand() *cobra.Command {
	var verbose bool
	command := &cobra.Command{
		Use:     "test PATH...",
		Short:   "Run scenario files and Gatekeeper's suites, without a cluster",
		Example: "  tenantgate test examples/rego",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			runner := scenario.Runner{Out: command.OutOrStdout(), Verbose: verbose}
			runner.Defaults.DefaultQuota, runner.Defaults.DefaultRequests = mustAmounts(defaultQuota),
				mustAmounts(defaultRequests)
			return runner.Run(command.Context(), paths)
		},
	}
	command.Flags().BoolVarP(&verbose, "verbose", "v", false, "list the cases that pass too")
	return command
}
