package console

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

func (v *visit) sharesAPI() string { return inNamespace(ourAPI, v.homeNamespace(), "accesspolicies") }

func (v *visit) shares() error {
	shares, err := list[v1alpha1.AccessPolicy](v, v.sharesAPI())
	if err != nil {
		return err
	}
	return render(v, "sharing", "Sharing", shares)
}

func (v *visit) projectOptions() (options []option) {
	for _, project := range v.Org.Projects {
		options = append(options, option{project.Name, project.OwnName})
	}
	return options
}

func (v *visit) newShare() error {
	if !v.Org.May.Share {
		return errNotOffered
	}
	name := &field{
		Name: "name", Label: "Name of the share", Hint: labelHint, IsRequired: true,
		blames: []string{"metadata.name", "a name can have", "already exists"},
	}
	tenant := &field{Name: "tenant", Label: "With tenant", IsRequired: true, blames: []string{".tenant"}}
	kind := &field{Name: "kind", Label: "For", Type: "select", Options: []option{
		{"everybody", "Everybody in that tenant"}, {"user", "One person"}, {"group", "One group"},
	}}
	who := &field{Name: "who", Label: "Person or group", Hint: "Exactly as on their Account page."}
	project := &field{
		Name:    "project",
		Label:   "Project",
		Type:    "select",
		Options: append(v.projectOptions(), option{"*", "All projects"}),
	}
	role := &field{Name: "role", Label: "Role", Type: "select", Options: usualRoles, blames: []string{""}}
	until := &field{
		Name: "until", Label: "Last day", Type: "date", Hint: "The share ends after this day, in UTC.",
		blames: []string{"spec.expires"},
	}
	plan := func() ([]change, error) {
		rule := v1alpha1.AccessRule{Tenant: tenant.Value, Namespace: project.Value, ClusterRole: role.Value}
		switch {
		case (kind.Value == "everybody") != (who.Value == ""):
			return nil, who.refuse("give a name for one person or one group, and none for everybody")
		case kind.Value == "everybody":
			rule.User = "*"
		case kind.Value == "user":
			rule.User = who.Value
		default:
			rule.Group = who.Value
		}
		share := &v1alpha1.AccessPolicy{
			TypeMeta:   kinds.OurType("AccessPolicy"),
			ObjectMeta: metav1.ObjectMeta{Name: name.Value, Namespace: v.homeNamespace()},
			Spec:       v1alpha1.AccessPolicySpec{Rules: []v1alpha1.AccessRule{rule}},
		}
		if until.Value != "" {
			day, err := time.Parse(time.DateOnly, until.Value)
			if day = day.AddDate(0, 0, 1); err != nil || day.Before(time.Now()) {
				return nil, until.refuse("give today or a later day, such as 2030-01-31")
			}
			share.Spec.Expires = day.Format(time.RFC3339)
		}
		return []change{creating(v.sharesAPI(), share)}, nil
	}
	return v.serveForm(&form{
		Title: "Share with another tenant", Submit: "Share", Cancel: v.In("sharing"), notice: "created", plan: plan,
		Intro:  "The people of the other tenant become guests here. What they create counts against your quota.",
		Fields: []*field{name, tenant, kind, who, project, role, until},
	})
}

func (v *visit) deleteShare() error {
	if !v.Org.May.Unshare {
		return errNotOffered
	}
	share, err := get[v1alpha1.AccessPolicy](v, v.sharesAPI(), v.query("name"))
	if err != nil {
		return err
	}
	return v.serveForm(&form{
		Title: "Delete share " + share.Name, Submit: "Delete share", IsDanger: true, confirm: share.Name,
		target: string(share.UID),
		Intro:  "The guests lose this access within seconds. What they have created stays.",
		Cancel: v.In("sharing"), notice: "deleted",
		plan: func() ([]change, error) {
			return []change{deleting(v.sharesAPI(), "AccessPolicy", share.Name, nil)}, nil
		},
	})
}
