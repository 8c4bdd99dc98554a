package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/internal/inspect"
)

// identityFlags name the user that explain and access ask about.
type identityFlags struct {
	name, tenant, tokenFile string
	groups                  []string
}

func (f *identityFlags) register(command *cobra.Command) {
	flags := command.Flags()
	flags.StringVar(&f.name, "as", "", "user name")
	flags.StringArrayVar(&f.groups, "as-group", nil, "group of that user (repeatable)")
	flags.StringVar(&f.tenant, "tenant", "", "tenant of that user; short for --as-group tenant:NAME")
	flags.StringVar(&f.tokenFile, "token-file", "",
		`file that holds a token, or "-" for standard input; needs the providers' Secrets`)
	command.MarkFlagsOneRequired("as", "token-file")
	for _, other := range []string{"as", "as-group", "tenant"} {
		command.MarkFlagsMutuallyExclusive("token-file", other)
	}
}

func (f *identityFlags) user(command *cobra.Command, tokens authenticator.Token) (who user.Info, err error) {
	who = &user.DefaultInfo{Name: f.name, Groups: f.groups}
	if f.tokenFile != "" {
		if who, err = f.bearer(command, tokens); err != nil {
			return nil, err
		}
	}
	return inspect.AsAPIServerWould(who, f.tenant), nil
}

func (f *identityFlags) bearer(command *cobra.Command, tokens authenticator.Token) (user.Info, error) {
	read := func() ([]byte, error) { return os.ReadFile(f.tokenFile) }
	if f.tokenFile == "-" {
		read = func() ([]byte, error) { return io.ReadAll(command.InOrStdin()) }
	}
	content, err := read()
	if err != nil {
		// The error leaves out the path, in case the user passed the token itself.
		return nil, fmt.Errorf(`--token-file takes a file, or "-": %w`, cmp.Or(errors.Unwrap(err), err))
	}
	response, ok, err := tokens.AuthenticateToken(command.Context(), strings.TrimSpace(string(text.Clean(content))))
	if !ok {
		return nil, fmt.Errorf("the token is not authenticated: %w",
			cmp.Or(err, errors.New("no provider recognizes it; for a service account, use --as")))
	}
	return response.User, nil
}
