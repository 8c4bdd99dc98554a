package main

import (
	"encoding/pem"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/util/cert"

	"github.com/tenantgate/tenantgate/internal/install"
)

func manifestsCommand() *cobra.Command {
	var f endpointFlags
	options := install.Options{Plurals: map[schema.GroupVersionKind]string{}}
	command := &cobra.Command{
		Use:     "manifests",
		Short:   "Print the CRDs, RBAC and webhook configurations for the cluster",
		Example: "  tenantgate manifests | kubectl apply -f -",
		Args:    cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			endpoint, err := f.endpoint()
			if err != nil {
				return err
			}
			manifests, err := install.Manifests(endpoint, options)
			if err != nil {
				return err
			}
			_, err = command.OutOrStdout().Write(manifests)
			return err
		},
	}
	f.register(command.Flags())
	command.Flags().Var(modeFlag{&options.AuditOnly}, "mode", "enforce, or audit for webhooks that fail open")
	command.Flags().StringVar(&options.Views, "views", "",
		"register organizations and projects, which the API server reaches at this `host:port`, such as localhost:8445")
	command.Flags().Var(publishKindsFlag{kindsFlag{&options.PublishKinds}, options.Plurals}, "publish-kind",
		"kind that may be published besides the usual ones, with =PLURAL if that is irregular; "+
			"give the same to serve (repeatable)")
	command.Flags().BoolVar(&options.Everywhere, "admit-everywhere", false,
		"send admission the objects outside tenants' namespaces too, for the system's Rego")
	command.Flags().StringSliceVar(&options.ExemptNamespaces, "exempt-namespace", nil,
		"namespace that --admit-everywhere leaves out; give the same to serve (repeatable)")
	return command
}

// endpointFlags say how the API server reaches tenantgate.
type endpointFlags struct{ url, caFile string }

func (f *endpointFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.url, "url", "https://127.0.0.1:8443",
		"address at which the API server reaches tenantgate; it cannot resolve Service names")
	flags.StringVar(&f.caFile, "ca-file", "pki/ca.crt", "CA of tenantgate's serving certificate")
}

// endpoint takes only the certificates from the file, which may hold the CA's key too.
func (f *endpointFlags) endpoint() (install.Endpoint, error) {
	content, err := os.ReadFile(f.caFile)
	if err != nil {
		return install.Endpoint{}, fmt.Errorf(`--ca-file: %w; "tenantgate certs" makes one`, err)
	}
	certificates, err := cert.ParseCertsPEM(content)
	if err != nil {
		return install.Endpoint{}, fmt.Errorf("--ca-file %s: %w", f.caFile, err)
	}
	var bundle []byte
	for _, certificate := range certificates {
		bundle = append(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate.Raw})...)
	}
	return install.NewEndpoint(f.url, bundle)
}
