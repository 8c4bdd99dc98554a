package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/secretfile"
)

const apiServerAdvice = `Wrote %d files to %s; the kubeconfigs hold the client key.
Give kube-apiserver the flags printed on standard output, and remove its --authorization-mode.

WARNING: the legacy flags below FAIL OPEN. While tenantgate is down, RBAC alone decides and
nothing keeps tenants apart. Use them, instead of --authorization-config, only if you must:
  %s

`

type apiServerFlags struct {
	endpointFlags
	certFile, keyFile, out, mountPath string
	auditOnly                         bool
	exemptNamespaces                  []string
}

func apiServerConfigCommand() *cobra.Command {
	var f apiServerFlags
	command := &cobra.Command{
		Use:   "apiserver-config",
		Short: "Write kube-apiserver's webhook files, and print its flags",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			apiServer, err := f.apiServer()
			if err != nil {
				return err
			}
			files, err := apiServer.Files()
			if err != nil {
				return err
			}
			if err := writeFiles(f.out, files); err != nil {
				return err
			}
			command.PrintErrf(apiServerAdvice, len(files), f.out, strings.Join(apiServer.LegacyFlags(), "\n  "))
			_, err = fmt.Fprintln(command.OutOrStdout(), strings.Join(apiServer.Flags(), "\n"))
			return err
		},
	}
	flags := command.Flags()
	f.register(flags)
	flags.Var(modeFlag{&f.auditOnly}, "mode", "enforce, or audit for an authorizer that fails open")
	flags.StringVar(&f.certFile, "client-cert-file", "pki/client.crt",
		"certificate that the API server presents to tenantgate")
	flags.StringVar(&f.keyFile, "client-key-file", "pki/client.key", "its key")
	flags.StringVar(&f.out, "out", "apiserver", "directory to write to")
	flags.StringVar(&f.mountPath, "mount-path", "",
		"where the API server will see that directory, if not at the same path")
	flags.StringSliceVar(&f.exemptNamespaces, "exempt-namespace", nil,
		"namespace whose service accounts work without tenantgate; give the same to serve (repeatable)")
	return command
}

func (f *apiServerFlags) apiServer() (a install.APIServer, err error) {
	a.ExemptNamespaces, a.AuditOnly = f.exemptNamespaces, f.auditOnly
	if a.Endpoint, err = f.endpoint(); err != nil {
		return a, err
	}
	if a.ClientCert, err = os.ReadFile(f.certFile); err != nil {
		return a, fmt.Errorf("--client-cert-file: %w", err)
	}
	if a.ClientKey, err = os.ReadFile(f.keyFile); err != nil {
		return a, fmt.Errorf("--client-key-file: %w", err)
	}
	if _, err = tls.X509KeyPair(a.ClientCert, a.ClientKey); err != nil {
		return a, fmt.Errorf("%s and %s: %w", f.certFile, f.keyFile, err)
	}
	if f.mountPath != "" && !strings.HasPrefix(f.mountPath, "/") {
		return a, errors.New("--mount-path must be absolute")
	}
	here, err := filepath.Abs(f.out)
	a.Dir = cmp.Or(f.mountPath, here)
	return a, err
}

// writeFiles replaces each file in one step, since a running API server reloads them.
func writeFiles(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	for name, content := range files {
		if err := secretfile.WriteFile(filepath.Join(dir, name), content); err != nil {
			return err
		}
	}
	return nil
}
