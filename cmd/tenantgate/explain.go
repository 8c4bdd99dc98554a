package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func explainCommand() *cobra.Command {
	var f inspection
	command := &cobra.Command{
		Use:     "explain VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]",
		Short:   "Show how one request is decided, step by step",
		Example: "  tenantgate explain get pods/log web -n acme-web --as bob --tenant acme --as-group oncall",
		Args:    cobra.RangeArgs(2, 3),
	}
	f.identity.register(command)
	return f.complete(command, func(ctx context.Context, state *service.State, args []string) (inspect.Report, error) {
		request, err := inspect.ParseRequest(args, f.namespace)
		if err != nil {
			return nil, err
		}
		if request.User, err = f.identity.user(command, state.Authenticator); err != nil {
			return nil, err
		}
		return inspect.Explain(ctx, state, request)
	})
}
