package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/cli/member"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func ownerCommand() *cobra.Command {
	parent := &cobra.Command{Use: "owner", Short: "Add or remove an owner of a tenant or a project"}
	parent.AddCommand(editOwnerCommand("add", "added", (*member.Client).AddOwner),
		editOwnerCommand("remove", "removed", (*member.Client).RemoveOwner))
	return parent
}

func editOwnerCommand(verb, done string, edit func(
	*member.Client, context.Context, member.Owned, v1alpha1.Subject,
) error) *cobra.Command {
	var of member.Owned
	var tenant string
	var group bool
	command := memberCommand(verb+" NAME",
		strings.ToUpper(verb[:1])+verb[1:]+" an owner, named as kubectl auth whoami shows it", 1,
		func(command *cobra.Command, api *member.Client, args []string) error {
			owner := tenancy.SubjectNamed(args[0], group)
			owner.Tenant = tenant
			if of == (member.Owned{}) {
				return errors.New("give --tenant or --project a name")
			}
			if err := edit(api, command.Context(), of, owner); err != nil {
				return err
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "owner %q %s\n", args[0], done)
			return err
		})
	command.Example = "  tenantgate owner " + verb + " corp:acme:bob --project acme-web"
	flags := command.Flags()
	flags.StringVar(&of.Tenant, "tenant", "", "tenant whose owners are changed")
	flags.StringVar(&of.Project, "project", "", "namespace whose owners are changed")
	flags.BoolVar(&group, "group", false, "NAME is a group")
	flags.StringVar(&tenant, "of-tenant", "", "the owner's own tenant, if that is a different one")
	command.MarkFlagsMutuallyExclusive("tenant", "project")
	return command
}

// memberCommand acts with the credentials of the user's kubeconfig.
func memberCommand(use, short string, arguments int, run func(
	*cobra.Command, *member.Client, []string,
) error) *cobra.Command {
	var kubeconfig kubeconfigFlags
	command := &cobra.Command{
		Use: use, Short: short, Args: cobra.ExactArgs(arguments),
		RunE: func(command *cobra.Command, args []string) error {
			config, err := kubeconfig.load()
			if err != nil {
				return err
			}
			config.WarningHandler = rest.NewWarningWriter(command.ErrOrStderr(), rest.WarningWriterOptions{})
			api, err := member.New(config)
			if err != nil {
				return err
			}
			return run(command, api, args)
		},
	}
	kubeconfig.register(command.Flags())
	return command
}
