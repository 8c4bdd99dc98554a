package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/doctor"
	"github.com/tenantgate/tenantgate/internal/cli/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func doctorCommand() *cobra.Command {
	f := inspectFlags{needsCluster: true}
	var certificates []string
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Check a live cluster, before or after installing, and say how to mend each finding",
		Example: "  tenantgate doctor --exempt-namespace calico-system --cert-file pki/client.crt",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringSliceVar(&certificates, "cert-file", nil,
		"certificate to check too, such as the API server's client certificate (repeatable)")
	return f.complete(command, func(ctx context.Context, state *service.State, _ []string) (inspect.Report, error) {
		findings, err := doctor.Examine(ctx, doctor.Patient{
			Cluster: f.Cluster, State: state, ExemptNamespaces: f.Tenancy.ExemptNamespaces,
			CertificateFiles: certificates,
			IgnoredInFiles:   state.IgnoredInFiles(),
		})
		if err != nil {
			return nil, err
		}
		if failures := findings.Failures(); failures > 0 {
			return failing{findings, fmt.Errorf("%d checks failed", failures)}, nil
		}
		return findings, nil
	})
}
