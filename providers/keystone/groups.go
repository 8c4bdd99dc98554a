package keystone

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

const (
	maxGroupNames = 10_000
	groupNameTTL  = time.Minute
	// maxConcurrentGroupReads applies to each token separately.
	maxConcurrentGroupReads = 4
)

// groups returns the names of a user's groups in one domain, or in all domains if domainID is empty. Group names are
// later prefixed with the user's domain. Without the filter, another domain's "admins" would look like the "admins" of
// the user's domain.
func (p *provider) groups(ctx context.Context, token, userID, domainID string) ([]string, error) {
	listed, err := list[entry](ctx, p.api.forUser(token), "users/"+url.PathEscape(userID)+"/groups")
	if err != nil {
		return nil, upstream.Outage("listing a user's groups at Keystone", err)
	}
	var groups []string
	for _, group := range listed {
		if domainID == "" || group.DomainID == domainID {
			groups = append(groups, group.Name)
		}
	}
	slices.Sort(groups)
	return groups, nil
}

// namedGroups looks up the name and domain of each group id, and leaves out deleted groups. Users may not read groups,
// so without a service credential each group is named by its id.
func (p *provider) namedGroups(ctx context.Context, ids []string) ([]providers.Group, error) {
	groups := make([]providers.Group, len(ids))
	calls, ctx := errgroup.WithContext(ctx)
	calls.SetLimit(maxConcurrentGroupReads)
	for i, id := range ids {
		groups[i].Name = id
		if p.api.service != nil {
			calls.Go(func() (err error) {
				groups[i], err = p.namedGroup(ctx, id)
				return err
			})
		}
	}
	if err := calls.Wait(); err != nil {
		return nil, upstream.Outage("reading a federated user's groups at Keystone", err)
	}
	return slices.DeleteFunc(groups, func(group providers.Group) bool { return group.Name == "" }), nil
}

func (p *provider) namedGroup(ctx context.Context, id string) (providers.Group, error) {
	cached, _ := p.groupNames.Get(id)
	if group, ok := cached.(providers.Group); ok {
		return group, nil
	}
	var reply struct {
		Group  entry `json:"group"`
		Domain entry `json:"domain"`
	}
	err := p.api.get(ctx, call{path: "groups/" + url.PathEscape(id)}, &reply)
	if err == nil {
		err = p.api.get(ctx, call{path: "domains/" + url.PathEscape(reply.Group.DomainID)}, &reply)
	}
	switch {
	case isCallStatus(err, http.StatusNotFound):
		return providers.Group{}, nil
	case err != nil:
		return providers.Group{}, err
	case reply.Group.ID != id || reply.Domain.Name == "":
		return providers.Group{}, upstream.Errorf("the reply lacks the group or its domain")
	}
	group := providers.Group{Realm: reply.Domain.Name, Name: reply.Group.Name}
	p.groupNames.Add(id, group, groupNameTTL)
	return group, nil
}
