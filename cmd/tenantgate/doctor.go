package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/doctor"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/service"
)

func doctorCommand() *cobra.Command {
	f := inspection{isDoctor: true}
	var options doctor.Options
	command := &cobra.Command{
		Use:     "doctor",
		Short:   "Check a live cluster, before or after installing, and say how to fix each finding",
		Example: "  tenantgate doctor --cert-file pki/client.crt",
		Args:    cobra.NoArgs,
	}
	command.Flags().StringSliceVar(&options.CertificateFiles, "cert-file", nil,
		"additional certificate to check, such as the API server's client certificate (repeatable)")
	command.Flags().UintVar(&options.MaxProbes, "max-probes", doctor.DefaultMaxProbes,
		"largest number of SubjectAccessReviews that are sent to find out whom the API server exempts")
	return f.complete(command, func(ctx context.Context, state *service.State, _ []string) (inspect.Report, error) {
		options.Inputs, options.State = f.inputs, state
		options.Published, options.PublishedErr, options.Differences = f.published, f.publishedErr, f.differences
		findings, err := doctor.Run(ctx, options)
		if err != nil {
			return nil, err
		}
		if failures := findings.Failures(); failures > 0 {
			return failingReport{findings, fmt.Errorf("%d checks failed", failures)}, nil
		}
		return findings, nil
	})
}
