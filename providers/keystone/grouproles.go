package keystone

import (
	"context"
	"errors"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// GroupAssignments expands inherited and implied roles itself, because Keystone does that only for users.
func (d *directory) GroupAssignments(ctx context.Context, groupID string) (providers.Assignments, error) {
	if groupID == "" {
		return providers.Assignments{}, errors.New("looking up roles at Keystone: the group has no id")
	}
	held, err := d.groupAssignments(ctx, groupID)
	if err != nil {
		return providers.Assignments{}, upstream.Outage("looking up a group's roles at Keystone", err)
	}
	return held, nil
}

func (d *directory) groupAssignments(ctx context.Context, groupID string) (providers.Assignments, error) {
	held := newAssignments()
	rows, err := list[assignment](ctx, d.get, "role_assignments?include_names&group.id="+url.QueryEscape(groupID))
	rows = slices.DeleteFunc(rows, func(row assignment) bool { return row.Group.ID != groupID })
	if len(rows) == 0 {
		return held, err
	}
	roles, err := d.roleGraph(ctx)
	if err != nil {
		return held, err
	}
	trees := map[string]projectTree{}
	for _, row := range rows {
		var id, domainID string
		names, isInherited := roles.effective(row.Role.ID), row.Scope.InheritedTo != ""
		switch project, domain := row.Scope.Project, row.Scope.Domain; {
		case project != nil && project.Domain.ID != "":
			id, domainID = project.ID, project.Domain.ID
		case domain == nil:
			continue
		case isInherited:
			id, domainID = domain.ID, domain.ID
		default:
			addRoles(held.Domains, domain.ID, domain.ID, names...)
			continue
		}
		if _, known := trees[domainID]; !known {
			if trees[domainID], err = d.projectTree(ctx, domainID); err != nil {
				return held, err
			}
		}
		for _, project := range trees[domainID].reachedBy(id, isInherited) {
			addRoles(held.Projects, project, domainID, names...)
		}
	}
	return held, nil
}

// projectTree has the enabled projects of one domain, by id.
type projectTree map[string]entry

func (d *directory) projectTree(ctx context.Context, domainID string) (projectTree, error) {
	projects, err := d.projects(ctx, "projects?domain_id="+url.QueryEscape(domainID))
	tree := projectTree{}
	for _, project := range projects {
		if project.DomainID == domainID {
			tree[project.ID] = project
		}
	}
	return tree, err
}

// reachedBy returns the projects in which a role applies, given the id of the project or domain that it is assigned on.
// The parent of a top-level project is its domain.
func (t projectTree) reachedBy(id string, isInherited bool) (reached []string) {
	if _, enabled := t[id]; enabled && !isInherited {
		return []string{id}
	}
	for _, project := range t {
		if isInherited && (project.DomainID == id || t.isBelow(project, id)) {
			reached = append(reached, project.ID)
		}
	}
	return reached
}

func (t projectTree) isBelow(project entry, ancestor string) bool {
	for range len(t) { // bounded, in case the parents form a cycle
		if project.ParentID == ancestor || project.ParentID == "" {
			break
		}
		project = t[project.ParentID]
	}
	return project.ParentID == ancestor
}

// roleGraph holds Keystone's roles and which roles they imply. Both maps are keyed by role id.
type roleGraph struct {
	// global has the names of the global roles. Domain-specific roles are left out, because a domain's admin can name
	// one "admin". Such a role counts only for the global roles that it implies.
	global  map[string]string
	implies map[string][]named
}

func (d *directory) roleGraph(ctx context.Context) (roleGraph, error) {
	graph := roleGraph{map[string]string{}, map[string][]named{}}
	roles, err := list[entry](ctx, d.get, "roles")
	if err != nil {
		return graph, err
	}
	for _, role := range roles {
		if role.DomainID == "" {
			graph.global[role.ID] = role.Name
		}
	}
	inferences, err := list[struct {
		Prior   named   `json:"prior_role"`
		Implies []named `json:"implies"`
	}](ctx, d.get, "role_inferences")
	for _, inference := range inferences {
		graph.implies[inference.Prior.ID] = append(graph.implies[inference.Prior.ID], inference.Implies...)
	}
	return graph, err
}

// effective returns the names of the global roles among a role and all roles that it implies.
func (g roleGraph) effective(id string) (names []string) {
	for ids, i := []string{id}, 0; i < len(ids); i++ {
		if name, isGlobal := g.global[ids[i]]; isGlobal {
			names = append(names, name)
		}
		for _, implied := range g.implies[ids[i]] {
			if !slices.Contains(ids, implied.ID) {
				ids = append(ids, implied.ID)
			}
		}
	}
	return names
}
