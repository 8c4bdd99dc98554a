package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/cli/capsule"
	"github.com/tenantgate/tenantgate/internal/state/files"
)

func importCapsuleCommand() *cobra.Command {
	var options capsule.Options
	var allowLooser bool
	command := &cobra.Command{
		Use:   "capsule PATH...",
		Short: "Print Tenants, classes, bindings and namespace labels for Capsule's Tenants",
		Long: `Print the objects that replace the Capsule Tenants in the files or directories. ` +
			`"-" is standard input. Each field that cannot be carried over is named on standard error. ` +
			`If one would loosen a limit, no objects are printed.`,
		Example: "  kubectl get tenants.capsule.clastix.io,namespaces -o yaml | " +
			"tenantgate import capsule --name-prefix corp:staff: - > tenants.yaml",
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, paths []string) error {
			if err := v1alpha1.ValidateTenantName(options.MembersFrom); err != nil {
				return fmt.Errorf("--members-from %q: %w", options.MembersFrom, err)
			} else if options.MembersFrom == v1alpha1.SystemTenant {
				return errors.New("--members-from cannot be the system")
			}
			documents, err := files.ReadAll(paths, command.InOrStdin())
			if err != nil {
				return err
			}
			result, err := capsule.Import(documents, options)
			if err != nil {
				return err
			}
			for _, finding := range result.Findings {
				command.PrintErrln(finding)
			}
			summary := fmt.Sprintf("%d of %d Tenants imported whole", result.Whole, result.Tenants)
			if result.Loosens() && !allowLooser {
				return fmt.Errorf(`%s, but nothing is printed: mend what is marked "looser", or pass --allow-looser`,
					summary)
			}
			if err := printYAML(command.OutOrStdout(), result.Objects); err != nil {
				return err
			}
			for _, hint := range result.Hints {
				command.PrintErrln("Hint:", hint)
			}
			command.PrintErrln(summary + ".")
			return nil
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.MembersFrom, "members-from", "staff", "tenant that Capsule's users sign in to")
	flags.StringVar(&options.NamePrefix, "name-prefix", "",
		"text to put before the names of users and groups, such as corp:staff:")
	flags.StringVar(&options.TrimPrefix, "trim-prefix", "",
		"text to remove first from the start of those names, such as oidc:")
	flags.BoolVar(&options.NoClasses, "no-classes", false, "keep all settings on the Tenants")
	flags.BoolVar(&allowLooser, "allow-looser", false, "print the objects even if they loosen a limit")
	return command
}
