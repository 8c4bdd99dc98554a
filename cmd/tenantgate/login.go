package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"
	"k8s.io/client-go/util/homedir"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/internal/cli/credential"
)

const cacheDirUsage = "where tokens are kept (default ~/.kube/cache/tenantgate)"

type loginFlags struct {
	plugin       credential.Plugin
	gate         credential.Gate
	passwordFile string
}

func loginCommand() *cobra.Command {
	var f loginFlags
	command := &cobra.Command{
		Use:   "login",
		Short: "Get a token for kubectl, as an exec credential plugin",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say how to sign in: login password, login certificate or login keystone")
		},
	}
	command.PersistentFlags().StringVar(&f.plugin.CacheDir, "cache-dir", "", cacheDirUsage)
	command.PersistentFlags().BoolVar(&f.plugin.Refresh, "refresh", false, "sign in even if a token is cached")
	command.AddCommand(f.passwordCommand(), f.certificateCommand(), f.keystoneCommand())
	return command
}

func (f *loginFlags) command(use, short string, method func() (credential.Method, error)) *cobra.Command {
	return &cobra.Command{
		Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error {
			f.plugin.ExecInfo = os.Getenv("KUBERNETES_EXEC_INFO")
			f.gate.ExecInfo = f.plugin.ExecInfo
			chosen, err := method()
			if err != nil {
				return err
			}
			if f.plugin.CacheDir == "" {
				f.plugin.CacheDir = filepath.Join(homedir.HomeDir(), ".kube", "cache", "tenantgate")
			}
			f.plugin.Out, f.plugin.Warnings = command.OutOrStdout(), command.ErrOrStderr()
			return f.plugin.Run(command.Context(), chosen)
		},
	}
}

func (f *loginFlags) gateFlags(command *cobra.Command, required ...string) *cobra.Command {
	command.Flags().StringVar(&f.gate.URL, "url", "", "address of tenantgate's --login-listen")
	command.Flags().StringVar(&f.gate.CAFile, "ca-file", "",
		"CA of tenantgate's serving certificate, if this host does not trust it already")
	for _, name := range append(required, "url") {
		cobra.CheckErr(command.MarkFlagRequired(name))
	}
	return command
}

func (f *loginFlags) passwordCommand() *cobra.Command {
	var username, tenant string
	command := f.command("password",
		"Sign in with a password: from --password-file, TENANTGATE_PASSWORD or the terminal",
		func() (credential.Method, error) {
			return f.gate.Password(username, tenant, func() (string, error) {
				return f.password("TENANTGATE_PASSWORD")
			}), nil
		})
	command.Flags().StringVar(&username, "username", "", "user name")
	command.Flags().StringVar(&tenant, "tenant", "", "your tenant, if other tenants have a user of the same name")
	command.Flags().StringVar(&f.passwordFile, "password-file", "", "file whose first line is the password")
	return f.gateFlags(command, "username")
}

func (f *loginFlags) certificateCommand() *cobra.Command {
	var certFile, keyFile string
	command := f.command("certificate", "Sign in with a client certificate", func() (credential.Method, error) {
		return f.gate.Certificate(certFile, keyFile)
	})
	command.Flags().StringVar(&certFile, "cert-file", "", "your certificate")
	command.Flags().StringVar(&keyFile, "key-file", "", "private key of your certificate")
	return f.gateFlags(command, "cert-file", "key-file")
}

func (f *loginFlags) keystoneCommand() *cobra.Command {
	keystone := &credential.Keystone{Password: func() (string, error) { return f.password("OS_PASSWORD") }}
	command := f.command("keystone", "Sign in to Keystone, with clouds.yaml or the OS_* variables",
		func() (credential.Method, error) {
			return keystone.Method()
		})
	command.Flags().StringVar(&keystone.Cloud, "os-cloud", "", "cloud of clouds.yaml (default $OS_CLOUD)")
	command.Flags().StringVar(&keystone.TokenPrefix, "token-prefix", "",
		"the IdentityProvider's tokenPrefix, if it has one")
	command.Flags().BoolVar(&keystone.AllowPlainHTTP, "allow-plain-http", false,
		"send the password to an http:// address that is not loopback")
	return command
}

// password never comes from a flag, because other users of a host can read command lines.
func (f *loginFlags) password(variable string) (string, error) {
	if f.passwordFile != "" {
		content, err := os.ReadFile(f.passwordFile)
		line, _, _ := strings.Cut(string(text.Clean(content)), "\n")
		return strings.TrimSpace(line), err
	}
	if password := os.Getenv(variable); password != "" {
		return password, nil
	}
	terminal := int(os.Stdin.Fd())
	if !term.IsTerminal(terminal) {
		return "", fmt.Errorf(
			"there is no terminal to ask for the password: set %s, or interactiveMode: "+
				"IfAvailable in the kubeconfig", variable)
	}
	fmt.Fprint(os.Stderr, "Password: ")
	defer fmt.Fprintln(os.Stderr)
	typed, err := term.ReadPassword(terminal)
	return string(typed), err
}
