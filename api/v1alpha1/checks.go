package v1alpha1

import (
	"regexp"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// A check returns what is wrong with a value, as the functions of package validation do.
type check func(value string) (causes []string)

func invalid(path *field.Path, value string, causes []string) field.ErrorList {
	if len(causes) == 0 {
		return nil
	}
	return field.ErrorList{field.Invalid(path, value, causes[0])}
}

func validateEach(path *field.Path, list []string, checkEntry check) (errs field.ErrorList) {
	if len(list) > maxListEntries {
		return field.ErrorList{field.TooMany(path, len(list), maxListEntries)}
	}
	for i, entry := range list {
		errs = append(errs, invalid(path.Index(i), entry, checkEntry(entry))...)
	}
	return errs
}

var (
	// variable also matches what other tools write for a variable of these names, so that it is not kept as text.
	variable = regexp.MustCompile(`\$\([^)]*\)?|\$\{(?i:tenant|namespace)\}|\{\{ *(?i:tenant|namespace)[^}]*\}\}`)
	// withSamples gives each variable a value that is valid wherever a real one can be.
	withSamples = strings.NewReplacer(TenantVariable, "x", NamespaceVariable, "x")
)

func unknownVariables(text string) []string {
	for _, found := range variable.FindAllString(strings.ReplaceAll(text, "$$(", "("), -1) {
		if found != TenantVariable && found != NamespaceVariable {
			return []string{
				"unknown variable " + found + ": there are only $(tenant) and $(namespace); write $$( for $(",
			}
		}
	}
	return nil
}

// afterExpansion returns a check for a value that can have variables.
func afterExpansion(checkExpanded check) check {
	return func(text string) []string {
		return append(unknownVariables(text), checkExpanded(withSamples.Replace(text))...)
	}
}
