package keystone

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// assignment is a row of role_assignments. No filter on them is trusted: Keystone answers one that it
// does not understand, or an empty one, with everybody's rows.
type assignment struct {
	Role  named `json:"role"`
	User  named `json:"user"`
	Group named `json:"group"`
	Scope struct {
		Project *inDomain `json:"project"`
		Domain  *named    `json:"domain"`
		// InheritedTo is set for a role that holds below its scope, and not on it.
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
	// "effective" expands groups, inheritance and implied roles, and never has system roles.
	rows, err := list[assignment](ctx, d.get,
		"role_assignments?effective&include_names&user.id="+url.QueryEscape(userID))
	// Rows remain for disabled projects, and do not say so.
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
