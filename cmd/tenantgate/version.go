package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// version is linked in by "make dist".
var version string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use: "version", Short: "Print the version", Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			shown := version
			if build, ok := debug.ReadBuildInfo(); ok {
				shown = cmp.Or(shown, build.Main.Version)
			}
			_, err := fmt.Fprintf(command.OutOrStdout(), "tenantgate %s %s %s/%s\n",
				shown, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
