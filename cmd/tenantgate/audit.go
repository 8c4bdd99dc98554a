package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func auditCommand() *cobra.Command {
	var f inspectFlags
	var tenant string
	var everywhere bool
	command := &cobra.Command{
		Use:     "audit",
		Short:   "List the existing objects that break the policies or guards, by tenant",
		Example: "  tenantgate audit --tenant acme",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&tenant, "tenant", "", "only this tenant's space")
	command.Flags().BoolVar(&everywhere, "everywhere", false, "the system's space too")
	return f.complete(command, func(ctx context.Context, state *service.State, _ []string) (inspect.Report, error) {
		breaches, err := inspect.Audit(ctx, state, f.namespace, tenant, everywhere)
		if err != nil && breaches != nil {
			return failing{breaches, fmt.Errorf("the list is incomplete: %w", err)}, nil
		}
		return breaches, err
	})
}
