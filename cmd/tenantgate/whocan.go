package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func whoCanCommand() *cobra.Command {
	var f inspection
	return f.complete(&cobra.Command{
		Use:     "who-can VERB RESOURCE[.GROUP][/SUBRESOURCE] [NAME]",
		Short:   "List the subjects, of any tenant, that may make a request",
		Example: "  tenantgate who-can list secrets -n acme-web",
		Args:    cobra.RangeArgs(2, 3),
	}, func(ctx context.Context, state *service.State, args []string) (inspect.Report, error) {
		request, err := inspect.ParseRequest(args, f.namespace)
		if err != nil {
			return nil, err
		}
		return inspect.WhoCan(ctx, state, request)
	})
}
