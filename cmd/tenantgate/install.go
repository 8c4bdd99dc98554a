package main

import (
	"fmt"
	"log/slog"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/cli/kubeadm"
)

func installCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "install",
		Short: "Install or upgrade tenantgate, on a control-plane node of a kubeadm cluster",
		Long: `Install or upgrade tenantgate, on a control-plane node of a kubeadm cluster.

It installs the Helm chart, restarts this node's API server with tenantgate's webhooks, and runs doctor.
If the API server does not come back, it is rolled back. Run it as root on each control-plane node, one
after the other. It needs helm. Values from an earlier run are kept.`,
		Example: "  tenantgate install --image registry.example.com/tenantgate:v1 --values values.yaml --dry-run",
		Args:    cobra.NoArgs,
	}
	flags := command.Flags()
	image := flags.String("image", "", "image of tenantgate, with its tag; needed the first time")
	files := flags.StringArrayP("values", "f", nil, "file of values for the chart (repeatable)")
	settings := flags.StringArray("set", nil, "value for the chart, such as mode=audit (repeatable)")
	return onNode(command, func(options kubeadm.Options) error {
		values, err := imageValues(*image)
		if err != nil {
			return err
		}
		for _, file := range *files {
			values = append(values, "--values="+file)
		}
		for _, setting := range *settings {
			values = append(values, "--set="+setting)
		}
		if err := kubeadm.Install(command.Context(), options, values); err != nil || options.DryRun {
			return err
		}
		command.Println("Installed on this node. Run this command on every other control-plane node too.")
		doctor := doctorCommand()
		doctor.SilenceUsage, doctor.SilenceErrors = true, true
		doctor.SetArgs([]string{"--kubeconfig=" + options.AdminKubeconfig()})
		return doctor.ExecuteContext(command.Context())
	})
}

func imageValues(image string) ([]string, error) {
	if image == "" {
		return nil, nil
	}
	colon := strings.LastIndex(image, ":")
	if colon <= strings.LastIndex(image, "/")+1 || colon == len(image)-1 || strings.ContainsAny(image, ", ") {
		return nil, fmt.Errorf("--image %q is not a name with a tag, such as registry.example.com/tenantgate:v1", image)
	}
	return []string{"--set-string=image.repository=" + image[:colon] + ",image.tag=" + image[colon+1:]}, nil
}

func uninstallCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "uninstall",
		Short: `Undo "tenantgate install", on a control-plane node of a kubeadm cluster`,
		Args:  cobra.NoArgs,
	}
	deleteTenants := command.Flags().Bool("delete-tenants", false,
		"go on although Tenants exist; they are saved to a file, and their namespaces stay")
	return onNode(command, func(options kubeadm.Options) error {
		return kubeadm.Uninstall(command.Context(), options, *deleteTenants)
	})
}

// onNode adds the flags that install and uninstall share.
func onNode(command *cobra.Command, run func(kubeadm.Options) error) *cobra.Command {
	var options kubeadm.Options
	flags := command.Flags()
	flags.StringVar(&options.Dir, "kubernetes-dir", "/etc/kubernetes",
		"directory of kubeadm's manifests and admin.conf")
	flags.BoolVar(&options.DryRun, "dry-run", false, "say what would be done, and change nothing")
	flags.DurationVar(&options.Timeout, "timeout", 5*time.Minute, "longest wait for the pods, and for the API server")
	command.RunE = func(*cobra.Command, []string) (err error) {
		// A lost SSH connection must not end the command before it can roll the API server back.
		signal.Ignore(syscall.SIGHUP, syscall.SIGPIPE)
		newLogger(command.ErrOrStderr(), "text", slog.LevelError) // without one, controller-runtime prints a stack
		options.Out = command.OutOrStdout()
		if options.Dir, err = filepath.Abs(options.Dir); err != nil {
			return err
		}
		return run(options)
	}
	return command
}
