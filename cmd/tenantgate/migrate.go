package main

import (
	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/migrate"
)

func migrateCommand() *cobra.Command {
	var f keystoneAuthFlags
	var config migrate.Config
	command := &cobra.Command{
		Use:   "keystone-auth",
		Short: "Print the Tenants, provider, labels and RBAC that replace k8s-keystone-auth",
		Long: `Print the Tenants, provider, labels and RBAC that replace k8s-keystone-auth.
It changes nothing. Anything without an exact equivalent is reported on standard error.
With --kubeconfig, it also translates existing RoleBindings.`,
		Example: "  tenantgate migrate keystone-auth --keystone-url $OS_AUTH_URL --credential clouds.yaml \\\n    " +
			"--kubeconfig ~/.kube/config --policy-configmap-name k8s-auth-policy > tenants.yaml",
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) (err error) {
			if err := f.check(); err != nil {
				return err
			}
			config.Keystone, config.Policy, config.Sync = f.keystone, f.policy, f.sync
			if f.kubeconfig != "" {
				if config.Cluster, err = (&kubeconfigFlags{path: f.kubeconfig}).load(); err != nil {
					return err
				}
			}
			plan, err := migrate.KeystoneAuth(command.Context(), config)
			if err != nil {
				return err
			}
			for _, note := range plan.Notes {
				command.PrintErrln("-", note)
			}
			return printYAML(command.OutOrStdout(), plan.Objects)
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.StringVar(&config.Credential, "credential", "", "clouds.yaml of a user with the reader role on the system")
	flags.StringVar(&config.Cloud, "os-cloud", "", "cloud to use, if that file has several")
	flags.StringToStringVar(&config.Assign, "assign", nil,
		"NAMESPACE=DOMAIN, for a namespace that users of several domains reach (repeatable)")
	cobra.CheckErr(command.MarkFlagRequired("credential"))
	parent := &cobra.Command{Use: "migrate", Short: "Move from another program to tenants"}
	parent.AddCommand(command)
	return parent
}
