package keystone

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// assignment is a row of role_assignments. Callers must check each row against their own filter: if a filter is empty
// or unknown, Keystone returns the rows of all users.
type assignment struct {
	Role  named `json:"role"`
	User  named `json:"user"`
	Group named `json:"group"`
	Scope struct {
		Project *inDomain `json:"project"`
		Domain  *named    `json:"domain"`
		// InheritedTo is set for an inherited role. It applies to the projects below the scope, not to the scope
		// itself.
		InheritedTo string `json:"OS-INHERIT:inherited_to"`
	} `json:"scope"`
}

func newAssignments() providers.Assignments {
	return providers.Assignments{Projects: map[string]providers.Roles{}, Domains: map[string]providers.Roles{}}
}

func addRoles(to map[string]providers.Roles, id, domainID string, roles ...string) {
	for _, role := range roles {
		if names := to[id].Names; domainID != "" && !slices.Contains(names, role) {
			to[id] = providers.Roles{DomainID: domainID, Names: append(names, role)}
		}
	}
}

func (d *directory) Assignments(ctx context.Context, userID string) (providers.Assignments, error) {
	if userID == "" {
		return providers.Assignments{}, errors.New("looking up roles at Keystone: the user has no id")
	}
	// "effective" expands groups, inherited roles and implied roles. It never returns system roles.
	rows, err := list[assignment](ctx, d.get,
		"role_assignments?effective&include_names&user.id="+url.QueryEscape(userID))
	// The rows include disabled projects without marking them, so list the user's enabled projects too.
	var projects []entry
	if err == nil && len(rows) > 0 {
		projects, err = d.projects(ctx, "users/"+url.PathEscape(userID)+"/projects")
	}
	if err != nil {
		return providers.Assignments{}, upstream.Outage("looking up roles at Keystone", err)
	}

	held := newAssignments()
	for _, project := range projects {
		held.Projects[project.ID] = providers.Roles{DomainID: project.DomainID}
	}
	for _, row := range rows {
		switch project, domain := row.Scope.Project, row.Scope.Domain; {
		case row.User.ID != userID:
		case project != nil:
			addRoles(held.Projects, project.ID, held.Projects[project.ID].DomainID, row.Role.Name)
		case domain != nil && row.Scope.InheritedTo == "":
			addRoles(held.Domains, domain.ID, domain.ID, row.Role.Name)
		}
	}
	return held, nil
}
