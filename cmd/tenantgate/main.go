// Command tenantgate makes a stock Kubernetes cluster multi-tenant through the
// API server's webhooks.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/sandbox"
)

func main() {
	sandbox.ServeIfChild()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	root := rootCommand()
	root.SetArgs(asKeystoneAuth(os.Args))
	if err := root.ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "tenantgate:", err)
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "tenantgate",
		Short:         "Multi-tenancy for a stock Kubernetes cluster, through the API server's webhooks",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(serveCommand(), manifestsCommand(), apiServerConfigCommand(), certsCommand(), loginCommand(),
		kubeconfigCommand(), explainCommand(), whoCanCommand(), accessCommand(), usageCommand(),
		testCommand(), auditCommand(), importCommand(), ownerCommand(), projectCommand(), keystoneAuthCommand(),
		migrateCommand(), doctorCommand(), installCommand(), uninstallCommand(), startedCommand(), versionCommand())
	// kubectl runs a binary of this name for "kubectl tenantgate".
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl tenantgate"}
	}
	return root
}
