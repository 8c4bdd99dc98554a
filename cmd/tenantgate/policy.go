package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/service"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// registerPolicyFlags adds the flags that decide what is allowed, which serve and the inspecting commands share.
func registerPolicyFlags(flags *pflag.FlagSet, config *service.Config) {
	flags.StringVar(&config.PolicyDir, "policy-dir", "",
		"directory of *.yaml, *.yml and *.json objects, and *.rego policies")
	flags.StringVar(&config.ABACFile, "abac-policy-file", "",
		"file of Kubernetes ABAC lines, which may have a tenant and a space")
	flags.BoolVar(&config.AssumeAdmission, "assume-admission", false,
		"without a cluster: trust that /validate is registered, and let tenants write namespaces and policy")
	flags.Var(kindsFlag{&config.Rego.Inventory}, "inventory-kind",
		"kind that Rego finds in data.inventory, such as networking.k8s.io/v1/Ingress (repeatable)")
	flags.BoolVar(&config.Rego.Deletes, "gatekeeper-deletes", false,
		"have every Constraint judge deletions, like Gatekeeper's enableDeleteOperations")
	options := &config.Tenancy
	flags.StringVar(&options.DefaultTenant, "default-tenant", "", "tenant of authenticated callers that have no other")
	flags.StringArrayVar(&options.SystemUsers, "system-user", nil, "user that belongs to the system (repeatable)")
	flags.StringArrayVar(&options.SystemGroups, "system-group", nil,
		"group whose members belong to the system (repeatable)")
	flags.StringSliceVar(&options.ExemptNamespaces, "exempt-namespace", nil,
		"namespace that is never a tenant's; give the same to apiserver-config (repeatable)")
	flags.StringSliceVar(&options.PublishedGroups, "publish-api-group", nil,
		"API group, such as an aggregated one, that tenants may write (repeatable)")
	flags.IntVar(&options.SelfService, "self-service", 0, "how many Tenants each user may create; by default none")
	flags.StringVar(&options.SelfServicePrefix, "self-service-prefix", "",
		"what the names of those Tenants must start with, such as org-")
	flags.BoolVar(&options.PublishAll, "publish-all-crds", false,
		"let tenants write every custom resource and aggregated API, published or not")
}

func checkTenancy(options tenancy.Options) error {
	if options.SelfService < 0 {
		return errors.New("--self-service cannot be negative")
	}
	if name := options.DefaultTenant; name == v1alpha1.SystemTenant {
		return errors.New("--default-tenant cannot be the system: having no tenant never means that")
	} else if err := v1alpha1.ValidateTenantName(name); name != "" && err != nil {
		return fmt.Errorf("--default-tenant %q: %w", name, err)
	}
	for _, name := range slices.Concat(options.SystemUsers, options.SystemGroups) {
		if name == "" || name == user.Anonymous || name == user.AllAuthenticated || name == user.AllUnauthenticated {
			return fmt.Errorf("--system-user and --system-group cannot be %q: that would make strangers the system",
				name)
		}
	}
	return nil
}
