package v1alpha1

import (
	"errors"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// Owner lists are limited, because tenants write them and every replica indexes them.
const (
	maxOwners      = 100
	maxSubjectName = 1024
)

// Validate returns what is wrong with the Tenant by itself.
func (t *Tenant) Validate() field.ErrorList {
	errs := validateTenantName(field.NewPath("metadata", "name"), t.Name)
	spec := field.NewPath("spec")

	seen := map[Identity]bool{}
	for i, identity := range t.Spec.Identities {
		path := spec.Child("identities").Index(i)
		errs = append(errs, validateProviderName(path.Child("provider"), identity.Provider)...)
		if identity.Value == "" {
			errs = append(errs, field.Required(path.Child("value"), ""))
		}
		if seen[identity] {
			errs = append(errs, field.Duplicate(path.Child("value"), identity.Value))
		}
		seen[identity] = true
	}
	errs = append(errs, validateOwners(spec.Child("owners"), t.Spec.Owners)...)
	errs = append(errs, new(t.Spec.Settings()).validate(spec)...)
	if class := t.Spec.Class; class != "" {
		errs = append(errs, invalid(spec.Child("class"), class, validation.IsDNS1123Subdomain(class))...)
	}
	if from := t.Spec.MembersFrom; from != "" {
		errs = append(errs, validateTenantName(spec.Child("membersFrom"), from)...)
		if len(t.Spec.Identities) > 0 || t.Spec.Creator != nil || from == SystemTenant || from == t.Name {
			errs = append(errs, field.Forbidden(spec.Child("membersFrom"), "must name another tenant than this one or "+
				"the system, and cannot be set together with identities or a creator"))
		}
	}
	if creator := t.Spec.Creator; creator != nil {
		errs = append(errs, validateTenantName(spec.Child("creator", "tenant"), creator.Tenant)...)
		if len(t.Spec.Identities) > 0 || creator.Tenant == SystemTenant || creator.Tenant == t.Name {
			errs = append(errs, field.Forbidden(spec.Child("creator"), "a self-service tenant has no identities, "+
				"and its creator is of another tenant than itself or the system"))
		}
	}
	if t.Name == SystemTenant && !equality.Semantic.DeepEqual(t.Spec, TenantSpec{Identities: t.Spec.Identities}) {
		errs = append(errs, field.Forbidden(spec, "the system tenant has only identities"))
	}
	return errs
}

// ParseOwners reads the value of OwnersAnnotation.
func ParseOwners(annotation string) ([]Subject, error) {
	var owners []Subject
	if err := json.Unmarshal([]byte(annotation), &owners, json.RejectUnknownMembers(true)); err != nil {
		return nil, errors.New(`must be a JSON list such as [{"kind":"User","name":"alice"}], ` +
			`with only the keys kind, name, namespace and tenant, each once`)
	}
	if errs := validateOwners(field.NewPath("owners"), owners); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return owners, nil
}

func validateOwners(path *field.Path, owners []Subject) field.ErrorList {
	if len(owners) > maxOwners {
		return field.ErrorList{field.TooMany(path, len(owners), maxOwners)}
	}
	var errs field.ErrorList
	for i, owner := range owners {
		errs = append(errs, owner.validate(path.Index(i))...)
	}
	return errs
}

func (s Subject) validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	switch s.Kind {
	case UserKind, GroupKind:
		if s.Namespace != "" {
			errs = append(errs, field.Forbidden(path.Child("namespace"), "only a ServiceAccount has one"))
		}
	case ServiceAccountKind:
		if len(validation.IsDNS1123Label(s.Namespace)) > 0 {
			errs = append(
				errs, field.Invalid(path.Child("namespace"), s.Namespace, "must name the service account's namespace"))
		}
	default:
		errs = append(
			errs, field.NotSupported(path.Child("kind"), s.Kind,
				[]SubjectKind{UserKind, GroupKind, ServiceAccountKind}))
	}
	if strings.TrimSpace(s.Name) == "" {
		errs = append(errs, field.Required(path.Child("name"), ""))
	}
	if len(s.Name) > maxSubjectName {
		errs = append(errs, field.TooLong(path.Child("name"), "", maxSubjectName))
	}
	if s.Tenant != "" {
		errs = append(errs, validateTenantName(path.Child("tenant"), s.Tenant)...)
	}
	return errs
}

func validateTenantName(path *field.Path, name string) field.ErrorList {
	if err := ValidateTenantName(name); err != nil {
		return field.ErrorList{field.Invalid(path, name, err.Error())}
	}
	return nil
}
