package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/sandbox"
	"github.com/tenantgate/tenantgate/internal/state/files"
	"github.com/tenantgate/tenantgate/internal/state/files/gatekeeper"
)

func importCommand() *cobra.Command {
	command := &cobra.Command{Use: "import", Short: "Turn another program's policies into tenantgate's"}
	command.AddCommand(importCapsuleCommand(), importGatekeeperCommand())
	return command
}

func importGatekeeperCommand() *cobra.Command {
	var tenant string
	var options gatekeeper.Options
	command := &cobra.Command{
		Use:   "gatekeeper PATH...",
		Short: "Print a RegoPolicy for each of Gatekeeper's Constraints",
		Long: `Print a RegoPolicy for each Constraint in the files or directories, ` +
			`which must also contain its ConstraintTemplate. "-" is standard input.`,
		Example: "  kubectl get constrainttemplates,constraints -o yaml | tenantgate import gatekeeper - | " +
			"kubectl apply -f -",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if err := v1alpha1.ValidateTenantName(tenant); err != nil {
				return fmt.Errorf("--tenant %q: %w", tenant, err)
			}
			documents, err := files.ReadAll(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			pool := sandbox.New(1, slog.New(slog.DiscardHandler))
			defer pool.Close()
			options.Home = v1alpha1.Home(tenant)
			converted, err := files.ConvertGatekeeper(documents, options, pool)
			if err != nil {
				return err
			}
			if len(converted.Policies) == 0 {
				return errors.New("found no Constraint")
			}
			for _, warning := range converted.Warnings {
				command.PrintErrln("Warning:", warning)
			}
			return printYAML(command.OutOrStdout(), converted.Policies)
		},
	}
	command.Flags().StringVar(&tenant, "tenant", v1alpha1.SystemTenant, "tenant that will own the policies")
	command.Flags().BoolVar(&options.Deletes, "deletes", false,
		"apply every Constraint to deletions too, like Gatekeeper's enableDeleteOperations")
	return command
}

func printYAML[T any](out io.Writer, objects []T) error {
	for _, object := range objects {
		encoded, err := yaml.Marshal(object)
		if err == nil {
			_, err = fmt.Fprintf(out, "---\n%s", encoded)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
