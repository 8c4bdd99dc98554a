package insights

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const maxProjects = 500

// Organization is a tenant as one caller sees it.
type Organization struct {
	Summary
	// PeopleTenant is the tenant that its people sign in to. It is empty for a guest.
	PeopleTenant string `json:"peopleTenant,omitempty"`
	// Projects are the first of ProjectCount.
	Projects     []Project `json:"projects"`
	ProjectCount int       `json:"projectCount"`
	// Project is the one that the query names, if the caller may know of it.
	Project *Project `json:"project,omitempty"`
	// May is for that project if there is one, and otherwise for the home.
	May Rights `json:"may"`
}

// Project is a namespace other than the home.
type Project struct {
	Name        string             `json:"name"`
	OwnName     string             `json:"ownName"`
	Terminating bool               `json:"terminating,omitempty"`
	Created     time.Time          `json:"created"`
	Owners      []v1alpha1.Subject `json:"owners,omitempty"`
}

// Rights say which actions to offer. The request itself is decided again when it is made.
type Rights struct {
	CreateProjects bool `json:"createProjects"`
	DeleteProject  bool `json:"deleteProject"`
	EditTenant     bool `json:"editTenant"`
	DeleteTenant   bool `json:"deleteTenant"`
	EditOwners     bool `json:"editOwners"`
	ListBindings   bool `json:"listBindings"`
	Bind           bool `json:"bind"`
	Unbind         bool `json:"unbind"`
	ListShares     bool `json:"listShares"`
	Share          bool `json:"share"`
	Unshare        bool `json:"unshare"`
	ListPolicies   bool `json:"listPolicies"`
	ListTemplates  bool `json:"listTemplates"`
	// AskAboutOthers is set if the caller owns the organization or one of its projects.
	AskAboutOthers bool `json:"askAboutOthers"`
}

func (*Organization) isReport() {}

func (*Answerer) organization(ctx context.Context, q *Question) (Report, error) {
	v, err := q.enter(ctx)
	if err != nil {
		return nil, err
	}
	report := &Organization{Summary: summaryOf(v.tenant, v.standing)}
	if v.standing != Guest {
		report.PeopleTenant = cmp.Or(v.tenant.MembersFrom(), v.tenant.Name)
	}
	var known []*tenancy.Namespace
	managesAny := v.standing == Operator || v.standing == Owner
	for namespace := range q.View.NamespacesOf(v.tenant.Name) {
		place := q.View.PlaceOf(namespace.Name)
		if isKnown, err := v.knows(ctx, place); err != nil {
			return nil, err
		} else if !isKnown || namespace.IsHome() {
			continue
		}
		if known = append(known, namespace); namespace.Name == q.Query.Get("project") {
			report.Project = new(projectOf(namespace))
		}
		if !managesAny {
			managesAny, _ = v.manages(ctx, place) // if that cannot be told, the action is not offered
		}
	}
	slices.SortFunc(known, func(a, b *tenancy.Namespace) int { return strings.Compare(a.Name, b.Name) })
	for _, namespace := range known[:min(len(known), maxProjects)] {
		report.Projects = append(report.Projects, projectOf(namespace))
	}
	report.ProjectCount, report.May = len(known), v.rights(ctx, report.Project)
	report.May.AskAboutOthers = managesAny
	return report, nil
}

func projectOf(n *tenancy.Namespace) Project {
	return Project{n.Name, n.OwnName(), n.Terminating, n.Created.Time, n.Owners()}
}

func (v *visit) rights(ctx context.Context, project *Project) Rights {
	home := v1alpha1.Home(v.tenant.Name)
	namespace := home
	if project != nil {
		namespace = project.Name
	}
	// Admission refuses the writes to a frozen tenant, and the authorizer does not know that.
	isOpen := v.standing == Operator || v.tenant.Frozen() == nil
	may := func(verb, group, resource, namespace, name string) bool {
		return (isOpen || verb == "list") && v.may(ctx, named(right(verb, group, resource, namespace), name))
	}
	rights := Rights{
		EditTenant:    may("patch", v1alpha1.Group, "tenants", "", v.tenant.Name),
		DeleteTenant:  may("delete", v1alpha1.Group, "tenants", "", v.tenant.Name),
		ListBindings:  may("list", rbacGroup, "rolebindings", namespace, ""),
		Bind:          may("create", rbacGroup, "rolebindings", namespace, ""),
		Unbind:        may("delete", rbacGroup, "rolebindings", namespace, ""),
		ListShares:    may("list", v1alpha1.Group, "accesspolicies", home, ""),
		Share:         may("create", v1alpha1.Group, "accesspolicies", home, ""),
		Unshare:       may("delete", v1alpha1.Group, "accesspolicies", home, ""),
		ListPolicies:  may("list", v1alpha1.Group, "regopolicies", home, ""),
		ListTemplates: may("list", v1alpha1.Group, "roletemplates", home, ""),
	}
	_, isCreator, _ := v.View.MayCreateNamespaces(ctx, v.View.Caller, v.tenant)
	rights.CreateProjects = (isCreator || v.standing == Operator) && v.tenant.Inactive() == nil &&
		may("create", "", "namespaces", "", "")
	if rights.EditOwners = rights.EditTenant; project != nil {
		manages, _ := v.manages(ctx, v.View.PlaceOf(namespace))
		rights.EditOwners = manages && may("patch", "", "namespaces", namespace, namespace)
		rights.DeleteProject = may("delete", "", "namespaces", namespace, namespace)
	}
	return rights
}
