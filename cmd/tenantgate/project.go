package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/member"
)

func projectCommand() *cobra.Command {
	var tenant, output string
	create := memberCommand("create NAME", "Create a project, whose name must start with its tenant's name", 1,
		func(command *cobra.Command, api *member.Client, args []string) error {
			if err := api.CreateProject(command.Context(), args[0], tenant); err != nil {
				return err
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "project %q created\n", args[0])
			return err
		})
	create.Flags().StringVar(&tenant, "tenant", "", "tenant of the project; only an operator needs to give it")
	remove := memberCommand("delete NAME", "Delete a project and everything in it", 1,
		func(command *cobra.Command, api *member.Client, args []string) error {
			if err := api.DeleteProject(command.Context(), args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "project %q is being deleted\n", args[0])
			return err
		})
	list := memberCommand("list", "List the projects that you are a member of", 0,
		func(command *cobra.Command, api *member.Client, _ []string) error {
			write, err := printerOf(output)
			if err != nil {
				return err
			}
			projects, err := api.ListProjects(command.Context(), tenant)
			if err != nil {
				return err
			}
			return write(command.OutOrStdout(), projects)
		})
	list.Flags().StringVar(&tenant, "tenant", "", "list only this tenant's projects")
	list.Flags().StringVarP(&output, "output", "o", "table", "table or json")
	parent := &cobra.Command{Use: "project", Short: "Create, delete or list a tenant's namespaces"}
	parent.AddCommand(create, remove, list)
	return parent
}
