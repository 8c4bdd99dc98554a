package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func accessCommand() *cobra.Command {
	var f inspection
	command := &cobra.Command{
		Use:     "access",
		Short:   "List what one identity may do",
		Example: "  tenantgate access --as bob --tenant acme --as-group oncall",
		Args:    cobra.NoArgs,
	}
	f.identity.register(command)
	return f.complete(command, func(ctx context.Context, state *service.State, _ []string) (inspect.Report, error) {
		who, err := f.identity.user(command, state.Authenticator)
		if err != nil {
			return nil, err
		}
		return inspect.Access(ctx, state, who, f.namespace)
	})
}
