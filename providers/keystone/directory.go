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

var _ providers.GroupDirectory = (*directory)(nil)

type entry struct {
	named
	DomainID string `json:"domain_id"`
	ParentID string `json:"parent_id"`
	Enabled  bool   `json:"enabled"`
}

func (d *directory) get(ctx context.Context, path string, into any) error {
	return d.backoff.Do(func() error { return d.api.get(ctx, call{path: path}, into) })
}

func (d *directory) DomainEnabled(ctx context.Context, id string) (bool, error) {
	var reply struct {
		Domain entry `json:"domain"`
	}
	err := d.get(ctx, "domains/"+url.PathEscape(id), &reply)
	switch {
	case isCallStatus(err, http.StatusNotFound):
		return false, nil
	case err == nil && reply.Domain.ID == id:
		return reply.Domain.Enabled, nil
	}
	return false, upstream.Outage("reading a domain at Keystone", err)
}

func (d *directory) Domains(ctx context.Context) ([]providers.Entry, error) {
	listed, err := list[entry](ctx, d.get, "domains")
	if err != nil {
		return nil, upstream.Outage("listing domains at Keystone", err)
	}
	var domains []providers.Entry
	for _, domain := range enabled(listed) {
		domains = append(domains, providers.Entry(domain.named))
	}
	return domains, nil
}

// Projects first asks for all projects in one list. If that list is truncated or too large, it asks for each domain
// separately. One domain with very many projects then does not block the others.
func (d *directory) Projects(ctx context.Context, domainIDs []string) (map[string][]providers.Entry, error) {
	all, err := d.projects(ctx, "projects")
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge || errors.Is(err, errTruncated) {
		err = nil
		for _, id := range domainIDs {
			some, failure := d.projects(ctx, "projects?domain_id="+url.QueryEscape(id))
			all = append(all, some...)
			if failure != nil && err == nil {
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
	listed, err := list[entry](ctx, d.get, path)
	return enabled(listed), err
}

func enabled(entries []entry) []entry {
	return slices.DeleteFunc(entries, func(e entry) bool { return !e.Enabled || e.ID == "" })
}
