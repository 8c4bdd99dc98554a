package providers

import "context"

// Directory is a Provider that can look up users and projects, such as Keystone with a service credential. A method
// returns an error rather than an incomplete list.
type Directory interface {
	Provider
	// Assignments returns a user's effective roles on domains and on enabled projects.
	Assignments(ctx context.Context, userID string) (Assignments, error)
	// DomainEnabled is false for a domain that is disabled or deleted.
	DomainEnabled(ctx context.Context, id string) (bool, error)
	// Domains lists the enabled domains.
	Domains(ctx context.Context) ([]Entry, error)
	// Projects lists the enabled projects of the given domains, keyed by domain id. If it returns an error, the map
	// still has the domains that could be listed.
	Projects(ctx context.Context, domainIDs []string) (map[string][]Entry, error)
}

// GroupDirectory is a Directory that can also look up the roles of a group. That is needed when the directory does not
// know the group's members, as with federated users.
type GroupDirectory interface {
	Directory
	// GroupAssignments returns the effective roles that a group gives to each of its members.
	GroupAssignments(ctx context.Context, groupID string) (Assignments, error)
}

// Entry is a domain or a project. Its name may be any text, and may change.
type Entry struct{ ID, Name string }

// Assignments are a user's roles, keyed by project id or domain id.
type Assignments struct{ Projects, Domains map[string]Roles }

// Roles are the roles held on one domain or one project. DomainID is that domain, or the project's domain. The domain
// may be disabled.
type Roles struct {
	DomainID string
	Names    []string
}
