package keystone

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// directory is a provider that has a service credential.
type directory struct {
	*provider
	backoff upstream.Backoff
}

var _ providers.Directory = (*directory)(nil)

type entry struct {
	named
	DomainID string `json:"domain_id"`
	Enabled  bool   `json:"enabled"`
}

func (d *directory) list(ctx context.Context, path string, into interface{ partial() bool }) error {
	return d.backoff.Do(func() error { return d.api.list(ctx, call{path: path}, into) })
}

// Assignments trusts no filter: Keystone answers one that it does not
// understand, or an empty one, with everybody's rows.
func (d *directory) Assignments(ctx context.Context, userID string) (providers.Assignments, error) {
	if userID == "" {
		return providers.Assignments{}, errors.New("looking up roles at Keystone: the user has no id")
	}
	var reply struct {
		Rows []struct {
			Role  named `json:"role"`
			User  named `json:"user"`
			Scope struct {
				Project     *named `json:"project"`
				Domain      *named `json:"domain"`
				InheritedTo string `json:"OS-INHERIT:inherited_to"`
			} `json:"scope"`
		} `json:"role_assignments"`
		listing
	}
	// "effective" expands groups, inheritance and implied roles, and never has system roles.
	err := d.list(ctx, "role_assignments?effective&include_names&user.id="+url.QueryEscape(userID), &reply)
	// Rows remain for disabled projects, and do not say so.
	var projects []entry
	if err == nil && len(reply.Rows) > 0 {
		projects, err = d.projects(ctx, "users/"+url.PathEscape(userID)+"/projects")
	}
	if err != nil {
		return providers.Assignments{}, upstream.Outage("looking up roles at Keystone", err)
	}

	assignments := providers.Assignments{Projects: map[string]providers.Roles{}, Domains: map[string]providers.Roles{}}
	for _, project := range projects {
		assignments.Projects[project.ID] = providers.Roles{DomainID: project.DomainID}
	}
	add := func(to map[string]providers.Roles, id, domainID, role string) {
		if names := to[id].Names; domainID != "" && !slices.Contains(names, role) {
			to[id] = providers.Roles{DomainID: domainID, Names: append(names, role)}
		}
	}
	for _, row := range reply.Rows {
		switch project, domain := row.Scope.Project, row.Scope.Domain; {
		case row.User.ID != userID:
		case project != nil:
			add(assignments.Projects, project.ID, assignments.Projects[project.ID].DomainID, row.Role.Name)
		case domain != nil && row.Scope.InheritedTo == "": // an inherited role is for the projects only
			add(assignments.Domains, domain.ID, domain.ID, row.Role.Name)
		}
	}
	return assignments, nil
}

func (d *directory) DomainEnabled(ctx context.Context, id string) (bool, error) {
	var reply struct {
		Domain entry `json:"domain"`
		listing
	}
	err := d.list(ctx, "domains/"+url.PathEscape(id), &reply)
	_, login := errors.AsType[loginError](err)
	switch {
	case upstream.Status(err) == http.StatusNotFound && !login:
		return false, nil
	case err == nil && reply.Domain.ID == id:
		return reply.Domain.Enabled, nil
	}
	return false, upstream.Outage("reading a domain at Keystone", err)
}

func (d *directory) Domains(ctx context.Context) ([]providers.Entry, error) {
	var reply struct {
		Domains []entry `json:"domains"`
		listing
	}
	if err := d.list(ctx, "domains", &reply); err != nil {
		return nil, upstream.Outage("listing domains at Keystone", err)
	}
	var domains []providers.Entry
	for _, domain := range enabled(reply.Domains) {
		domains = append(domains, providers.Entry(domain.named))
	}
	return domains, nil
}

// Projects asks once for all. If that list is cut short it asks for each
// domain, so that one with very many projects holds up no other.
func (d *directory) Projects(ctx context.Context, domainIDs []string) (map[string][]providers.Entry, error) {
	all, err := d.projects(ctx, "projects")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, errTruncated) {
		err = nil
		for _, id := range domainIDs {
			some, failure := d.projects(ctx, "projects?domain_id="+url.QueryEscape(id))
			if all = append(all, some...); failure != nil && err == nil {
				err = upstream.Errorf("%w", upstream.Outage("domain "+id, failure))
			}
		}
	}
	byDomain := map[string][]providers.Entry{}
	for _, project := range all {
		byDomain[project.DomainID] = append(byDomain[project.DomainID], providers.Entry(project.named))
	}
	if err != nil {
		err = upstream.Outage("listing projects at Keystone", err)
	}
	return byDomain, err
}

func (d *directory) projects(ctx context.Context, path string) ([]entry, error) {
	var reply struct {
		Projects []entry `json:"projects"`
		listing
	}
	if err := d.list(ctx, path, &reply); err != nil {
		return nil, err
	}
	return enabled(reply.Projects), nil
}

func enabled(entries []entry) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.Enabled || e.ID == "" })
}
