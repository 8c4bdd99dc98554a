package console

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/api/wire"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
)

func (v *visit) home() error {
	if v.Self.IsOperator {
		return v.redirect(root+"tenants", "")
	}
	return render(v, "organizations", "Organizations", v.Self)
}

func (v *visit) account() error { return render(v, "account", "Account", v.signIn.Expires) }

func (v *visit) projects() error { return render(v, "projects", "Projects", v.Org) }

func nameField(hint string) *field {
	return &field{Name: "name", Label: "Name", Hint: hint, IsRequired: true, blames: []string{"", "metadata.name"}}
}

const labelHint = "Lower-case letters, digits and `-`."

func newView(kind, name string) *wire.View {
	return &wire.View{
		TypeMeta:   metav1.TypeMeta{APIVersion: v1alpha1.ViewsGroup + "/v1alpha1", Kind: kind},
		ObjectMeta: metav1.ObjectMeta{Name: name},
	}
}

func (v *visit) newOrganization() error {
	if !v.Self.MayCreateOrganization {
		return errNotOffered
	}
	name := nameField(labelHint)
	return v.serveForm(&form{
		Title: "New organization", Submit: "Create organization", Cancel: root, Fields: []*field{name},
		Intro: "An organization has its own projects, people and quota. You become its owner.",
		plan: func() ([]change, error) {
			return []change{creating(viewsAPI+"/organizations", newView("Organization", name.Value))}, nil
		},
		next:   func(saved *reply) string { return organizationURL(saved.Labels[v1alpha1.TenantKey]) },
		notice: "created",
	})
}

func (v *visit) newProject() error {
	if !v.Org.May.CreateProjects {
		return errNotOffered
	}
	name := nameField(labelHint + " The namespace gets the organization's prefix.")
	return v.serveForm(&form{
		Title: "New project", Submit: "Create project", Cancel: v.In(), Fields: []*field{name}, notice: "created",
		Intro: "A project is a namespace of this organization.",
		plan: func() ([]change, error) {
			if v.Self.AuditOnly {
				return []change{creating(namespacesAPI, v.namespaceFor(name.Value))}, nil
			}
			space := "/tenants/" + v.Org.Name
			create := creating(space+viewsAPI+"/projects", newView("Project", name.Value))
			create.manifest = "# Apply this at " + v.origin() + space + ".\n" + create.manifest
			return []change{create}, nil
		},
	})
}

// namespaceFor is for audit mode, in which the gateway serves no projects.
func (v *visit) namespaceFor(project string) metav1.Object {
	return &metav1.PartialObjectMetadata{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
		ObjectMeta: metav1.ObjectMeta{
			Name: v.Org.Name + "-" + project, Labels: map[string]string{v1alpha1.TenantKey: v.Org.Name},
		},
	}
}

func deletingProject(project insights.Project) change {
	return deleting(namespacesAPI, "Namespace", project.Name, nil)
}

func (v *visit) deleteProject() error {
	if !v.Org.May.DeleteProject {
		return errNotOffered
	}
	project := *v.Org.Project
	return v.serveForm(&form{
		Title: "Delete project " + project.OwnName, Submit: "Delete project", IsDanger: true, confirm: project.OwnName,
		target: project.Created.String(),
		Intro:  "This deletes the namespace with all its workloads, Secrets and volume claims. It cannot be undone.",
		Facts:  []string{"Namespace " + project.Name},
		Cancel: v.In("projects", project.Name), next: func(*reply) string { return v.In() }, notice: "deleted",
		plan: func() ([]change, error) { return []change{deletingProject(project)}, nil },
	})
}

func (v *visit) deleteOrganization() error {
	if !v.Org.May.DeleteTenant {
		return errNotOffered
	}
	return v.serveForm(&form{
		Title: "Delete organization " + v.Org.Title, Submit: "Delete organization", IsDanger: true,
		Intro: "This deletes the organization with its roles, shares and policies. It cannot be undone. " +
			"Its projects must be gone first.",
		Facts: []string{"It has " + count(v.Org.ProjectCount, "project") + "."}, confirm: v.Org.Title,
		Cancel: v.In(), next: func(*reply) string { return root }, notice: "deleted",
		plan: func() ([]change, error) {
			return []change{deleting(tenantsAPI, "Tenant", v.Org.Name, nil)}, nil
		},
	})
}
