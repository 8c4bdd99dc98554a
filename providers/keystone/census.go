package keystone

import (
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

// Census lists the enabled domains, projects and users of a Keystone, and who can sign in to which project.
type Census struct {
	Domains []providers.Entry
	// Projects and Users are keyed by domain id.
	Projects, Users map[string][]providers.Entry
	// Logins has one entry for each user and each project in which that user has a role.
	Logins []Bare
}

// TakeCensus reads a Census. It needs a system reader's credential, and makes four calls for each user.
func TakeCensus(ctx context.Context, config providers.Config) (*Census, error) {
	api, err := newAPI(config)
	if err != nil {
		return nil, err
	}
	d := &directory{provider: &provider{api: api, looksUpRoles: true}}
	if err := d.Check(ctx); err != nil {
		return nil, err
	}
	c := &Census{Users: map[string][]providers.Entry{}}
	if c.Domains, err = d.Domains(ctx); err != nil {
		return nil, err
	}
	var ids []string
	for _, domain := range c.Domains {
		ids = append(ids, domain.ID)
	}
	if c.Projects, err = d.Projects(ctx, ids); err != nil {
		return nil, err
	}
	for _, domain := range c.Domains {
		users, err := list[entry](ctx, d.get, "users?domain_id="+url.QueryEscape(domain.ID))
		if err != nil {
			return nil, upstream.Outage("listing users at Keystone", err)
		}
		for _, user := range enabled(users) {
			if err := c.addUser(ctx, d, providers.Entry(user.named), domain); err != nil {
				return nil, err
			}
		}
	}
	return c, nil
}

func (c *Census) addUser(ctx context.Context, d *directory, user, domain providers.Entry) error {
	c.Users[domain.ID] = append(c.Users[domain.ID], user)
	assignments, err := d.Assignments(ctx, user.ID)
	if err != nil || len(assignments.Projects) == 0 {
		return err
	}
	groups, err := d.groups(ctx, "", user.ID, "")
	if err != nil {
		return err
	}
	federated, err := isFederated(ctx, d.get, user.ID)
	for _, id := range slices.Sorted(maps.Keys(assignments.Projects)) {
		roles := assignments.Projects[id]
		projects := c.Projects[roles.DomainID]
		i := slices.IndexFunc(projects, func(project providers.Entry) bool { return project.ID == id })
		if i >= 0 && len(roles.Names) > 0 {
			c.Logins = append(c.Logins, Bare{
				User: user, Domain: domain, Project: projects[i], ProjectDomain: roles.DomainID,
				Groups: groups, Roles: roles.Names, Federated: federated,
			})
		}
	}
	return err
}
