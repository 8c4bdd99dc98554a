package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

func usageCommand() *cobra.Command {
	var kubeconfig kubeconfigFlags
	var output string
	command := &cobra.Command{
		Use:   "usage [TENANT...]",
		Short: "Show how much of their quota tenants use; a tenant's member must name that tenant",
		RunE: func(command *cobra.Command, names []string) error {
			write, err := printerOf(output)
			if err != nil && output != "csv" {
				return fmt.Errorf("--output %q: must be table, json or csv", output)
			}
			config, err := kubeconfig.load()
			if err != nil {
				return err
			}
			tenants, err := cluster.ReadTenants(command.Context(), config, names)
			if err != nil {
				return err
			}
			if output == "csv" {
				return inspect.Usage(tenants).PrintCSV(command.OutOrStdout())
			}
			return write(command.OutOrStdout(), inspect.Usage(tenants))
		},
	}
	kubeconfig.register(command.Flags())
	command.Flags().StringVarP(&output, "output", "o", "table", "table, json or csv")
	return command
}
