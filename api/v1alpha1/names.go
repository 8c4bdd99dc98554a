package v1alpha1

import (
	"errors"
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

const (
	// SystemTenant is the tenant of the cluster's own components and operators.
	SystemTenant = "system"
	// SystemHome is the system tenant's home namespace.
	SystemHome = "tenantgate-system"
	// HomePrefix followed by a tenant's name is that tenant's home namespace.
	HomePrefix = "tenant-"

	maxTenantName = validation.DNS1123LabelMaxLength - len(HomePrefix)
)

// Home returns the name of a tenant's home namespace.
func Home(tenant string) string {
	if tenant == SystemTenant {
		return SystemHome
	}
	return HomePrefix + tenant
}

// ValidateTenantName says why name cannot be a tenant's, or returns nil.
func ValidateTenantName(name string) error {
	if len(name) > maxTenantName || len(validation.IsDNS1123Label(name)) > 0 {
		return fmt.Errorf("must be at most %d lower-case letters, digits and '-', with no '-' at either end",
			maxTenantName)
	}
	switch first, _, _ := strings.Cut(name, "-"); first {
	case "all", "default", "kube", "tenant", "tenantgate":
		return errors.New(`"all", "default", "kube", "tenant" and "tenantgate" are reserved, alone or followed by '-'`)
	}
	return nil
}

// FoldTenantName lower-cases a tenant's name that an operator wrote. Only ASCII
// folds: strings.ToLower would turn the Kelvin sign into a "k".
func FoldTenantName(name string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + ('a' - 'A')
		}
		return r
	}, name)
}

func validateInHome(namespace string) field.ErrorList {
	if namespace == SystemHome || strings.HasPrefix(namespace, HomePrefix) {
		return nil
	}
	return field.ErrorList{
		field.Invalid(field.NewPath("metadata", "namespace"), namespace,
			"must be a home: tenant-<name> or "+SystemHome),
	}
}
