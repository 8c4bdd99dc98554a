// This file is added to cmd/tenantgate with "go run -overlay". It prints every
// command and flag, also those that --help hides, and exits before main runs.
package main

import (
	"encoding/json"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

type compatElement struct {
	Shape, Default, Parent string
	Required               bool
}

func init() {
	elements := map[string]compatElement{}
	compatList(elements, "tenantgate", rootCommand())
	cobra.CheckErr(json.NewEncoder(os.Stdout).Encode(elements))
	os.Exit(0)
}

func compatList(elements map[string]compatElement, path string, command *cobra.Command) {
	elements[path] = compatElement{Shape: "command"}
	add := func(flag *pflag.Flag) {
		shape := flag.Value.Type()
		if flag.NoOptDefVal != "" {
			shape += ", " + flag.NoOptDefVal + " if given without a value"
		}
		required := slices.Contains(flag.Annotations[cobra.BashCompOneRequiredFlag], "true")
		elements[path+" --"+flag.Name] = compatElement{
			Shape: shape, Default: flag.DefValue, Parent: path, Required: required,
		}
		if flag.Shorthand != "" {
			elements[path+" -"+flag.Shorthand] = compatElement{Shape: shape}
		}
	}
	command.LocalFlags().VisitAll(add)
	command.InheritedFlags().VisitAll(add)
	for _, inner := range command.Commands() {
		for _, name := range append([]string{inner.Name()}, inner.Aliases...) {
			compatList(elements, path+" "+name, inner)
		}
	}
}
