package capsule

import (
	"fmt"
	"slices"
	"strings"
)

// hints says what the input cannot show: what must exist, and where the two programs' defaults differ.
func hints(options Options, hasClasses bool, all []*conversion) []string {
	hints := []string{
		fmt.Sprintf("The Tenant %q must exist, with the identities that your users sign in with.", options.MembersFrom),
	}
	if options.NamePrefix == "" {
		hints = append(hints, fmt.Sprintf("The names of users and groups got no prefix. An OIDC or webhook provider "+
			`names them "<provider>:%s:<name>": give that prefix with --name-prefix.`, options.MembersFrom))
	}
	var empty []string
	for _, c := range all {
		if len(c.claims) == 0 {
			empty = append(empty, c.Name)
		}
	}
	if len(empty) > 0 {
		hints = append(hints, "The input has no namespaces of "+strings.Join(empty, ", ")+". A service account in a "+
			"namespace that the input does not give to a tenant is taken for the system's.")
	}
	if hasClasses {
		hints = append(hints, "With a class, the server's default quota fills in the names that a quota lacks. "+
			"--no-classes avoids that.")
	}
	return slices.Concat(hints, []string{
		"Where Capsule sets no limit, tenantgate's defaults apply: a default quota, Pod Security baseline, and no " +
			"DaemonSets, node selectors, priority classes, external IPs or unopened CRDs. Try it in audit mode first.",
		"Deleting a Tenant of Capsule's, or its CRD, deletes the tenant's namespaces. Stop Capsule and remove their " +
			"ownerReferences first.",
	})
}
