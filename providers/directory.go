package providers

import "context"

// Directory is a Provider that can be asked about its users and projects: a
// Keystone with a service credential. Each list is whole, or an error.
type Directory interface {
	Provider
	// Assignments returns a user's effective roles on domains and on enabled projects.
	Assignments(ctx context.Context, userID string) (Assignments, error)
	// DomainEnabled is false for a domain that is disabled or deleted.
	DomainEnabled(ctx context.Context, id string) (bool, error)
	// Domains lists the enabled domains.
	Domains(ctx context.Context) ([]Entry, error)
	// Projects lists the enabled projects of some domains, by domain id. With
	// an error, it still has those of the domains that could be listed.
	Projects(ctx context.Context, domainIDs []string) (map[string][]Entry, error)
}

// GroupDirectory is a Directory that also knows the roles of groups whose members it does not know.
type GroupDirectory interface {
	Directory
	// GroupAssignments returns what each member of a group effectively holds through it.
	GroupAssignments(ctx context.Context, groupID string) (Assignments, error)
}

// Entry is a domain or a project. Its name may be any text, and may change.
type Entry struct{ ID, Name string }

// Assignments are a user's roles, by the id of what they are held on.
type Assignments struct{ Projects, Domains map[string]Roles }

// Roles are held on one domain, or on a project of one. That domain may be disabled.
type Roles struct {
	DomainID string
	Names    []string
}
