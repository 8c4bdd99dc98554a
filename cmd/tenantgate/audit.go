package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func auditCommand() *cobra.Command {
	var f inspection
	var tenant string
	var everywhere bool
	command := &cobra.Command{
		Use:     "audit",
		Short:   "List the existing objects that violate a policy or a guard, by tenant",
		Example: "  tenantgate audit --tenant acme",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringVar(&tenant, "tenant", "", "check only this tenant's namespaces")
	command.Flags().BoolVar(&everywhere, "everywhere", false,
		"also check the system's namespaces and cluster-scoped objects")
	return f.complete(command, func(ctx context.Context, state *service.State, _ []string) (inspect.Report, error) {
		breaches, err := inspect.Audit(ctx, state, f.namespace, tenant, everywhere)
		if err != nil && breaches != nil {
			return failingReport{breaches, fmt.Errorf("the list is incomplete: %w", err)}, nil
		}
		return breaches, err
	})
}
