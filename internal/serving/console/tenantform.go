package console

import (
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// tenantFields are the parts of a Tenant that an operator edits here. The others are left as they are.
type tenantFields struct {
	class, identities, membersFrom, quota, podSecurity, preventDeletion *field
}

func (v *visit) tenantFieldsOf(tenant *v1alpha1.Tenant) (*tenantFields, error) {
	classes, err := list[reply](v, ourAPI+"/tenantclasses")
	if err != nil {
		return nil, err
	}
	spec := &tenant.Spec
	names := []string{spec.Class}
	for _, class := range classes.Items {
		names = append(names, class.Name)
	}
	slices.Sort(names)
	names = slices.DeleteFunc(slices.Compact(names), func(name string) bool { return name == "" })
	var identities, limits []string
	for _, identity := range spec.Identities {
		identities = append(identities, identity.Provider+": "+identity.Value)
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Quota)) {
		limits = append(limits, string(name)+": "+new(spec.Quota[name]).String())
	}
	f := &tenantFields{
		class: &field{
			Name:    "class",
			Label:   "Class",
			Type:    "select",
			Value:   spec.Class,
			blames:  []string{"spec.class", "TenantClass"},
			Options: append([]option{{"", "None, or the default for a new tenant"}}, optionsOf(names...)...),
		},
		identities: &field{
			Name: "identities", Label: "Identities", Type: "textarea", Value: strings.Join(identities, "\n"),
			Hint:   "Who signs in to this tenant. One on each line, such as `corp: acme-inc`.",
			blames: []string{"spec.identities", "identity"},
		},
		membersFrom: &field{
			Name: "membersFrom", Label: "Members from", Value: spec.MembersFrom, blames: []string{"membersFrom"},
			Hint: "For a team: the tenant that its people sign in to.",
		},
		quota: &field{
			Name:   "quota",
			Label:  "Quota",
			Type:   "textarea",
			Value:  strings.Join(limits, "\n"),
			blames: []string{"spec.quota"},
			Hint:   "Limits that override the class. One on each line, such as `requests.cpu: 40`.",
		},
		podSecurity: &field{
			Name: "podSecurity", Label: "Pod Security", Type: "select", Value: string(spec.PodSecurity),
			Options: append([]option{{"", "As in the class"}}, optionsOf("restricted", "baseline", "privileged")...),
		},
		preventDeletion: &field{Name: "preventDeletion", Label: "Prevent deletion", Type: "checkbox"},
	}
	if spec.PreventDeletion {
		f.preventDeletion.Value = "on"
	}
	return f, nil
}

func (f *tenantFields) all() []*field {
	return []*field{f.class, f.identities, f.membersFrom, f.quota, f.podSecurity, f.preventDeletion}
}

func (f *tenantFields) putInto(spec *v1alpha1.TenantSpec) error {
	spec.Class, spec.MembersFrom = f.class.Value, f.membersFrom.Value
	spec.PodSecurity = v1alpha1.PodSecurityLevel(f.podSecurity.Value)
	spec.PreventDeletion, spec.Identities, spec.Quota = f.preventDeletion.Value != "", nil, corev1.ResourceList{}
	identitiesErr := eachPair(f.identities, func(provider, value string) string {
		spec.Identities = append(spec.Identities, v1alpha1.Identity{Provider: provider, Value: value})
		return ""
	})
	return errors.Join(identitiesErr, eachPair(f.quota, func(name, value string) string {
		limit, err := resource.ParseQuantity(value)
		if _, isDoubled := spec.Quota[corev1.ResourceName(name)]; isDoubled {
			return "that name is given twice"
		} else if err != nil {
			return "the limit must be a quantity, such as 10, 500m or 64Gi"
		}
		spec.Quota[corev1.ResourceName(name)] = limit
		return ""
	}))
}

// eachPair reads lines of the form "key: value". take returns what is wrong with one, or "".
func eachPair(f *field, take func(key, value string) (fault string)) error {
	for i, line := range strings.Split(f.Value, "\n") {
		key, value, _ := strings.Cut(line, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if strings.TrimSpace(line) == "" {
			continue
		} else if key == "" || value == "" {
			return f.refuse("line %d: write a name, a colon and a value", i+1)
		} else if fault := take(key, value); fault != "" {
			return f.refuse("line %d: %s", i+1, fault)
		}
	}
	return nil
}

func (v *visit) newTenant() error {
	if !v.Self.IsOperator || !v.Self.MayCreateOrganization {
		return errNotOffered
	}
	fields, err := v.tenantFieldsOf(&v1alpha1.Tenant{})
	if err != nil {
		return err
	}
	name := nameField(labelHint + " It is the prefix of the tenant's namespaces, and cannot be changed.")
	owner := &field{
		Name:   "owner",
		Label:  "First owner",
		Hint:   "A user name, such as `corp:acme:alice`.",
		blames: []string{"spec.owners"},
	}
	return v.serveForm(&form{
		Title: "New tenant", Submit: "Create tenant", Cancel: root + "tenants", notice: "created",
		Fields: append([]*field{name, owner}, fields.all()...),
		plan: func() ([]change, error) {
			tenant := &v1alpha1.Tenant{
				TypeMeta: kinds.OurType("Tenant"), ObjectMeta: metav1.ObjectMeta{Name: name.Value},
			}
			if owner.Value != "" {
				tenant.Spec.Owners = []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: owner.Value}}
			}
			err := fields.putInto(&tenant.Spec)
			return []change{creating(tenantsAPI, tenant)}, err
		},
		next: func(saved *reply) string { return withQuery(root+"tenants", url.Values{"q": {saved.Name}}) },
	})
}

func (v *visit) editTenant() error {
	before, err := v.tenantToOperate()
	if err != nil {
		return err
	}
	fields, err := v.tenantFieldsOf(before)
	if err != nil {
		return err
	}
	for _, field := range fields.all() {
		field.IsStored = true
	}
	return v.serveForm(&form{
		Title: "Edit " + before.Name, Submit: "Save", Cancel: v.In("settings"), notice: "saved", Fields: fields.all(),
		Intro: "Fields of the Tenant that are not shown here stay as they are.",
		plan: func() ([]change, error) {
			after := before.DeepCopy()
			err := fields.putInto(&after.Spec)
			return []change{editing(tenantsAPI, before, after)}, err
		},
	})
}
