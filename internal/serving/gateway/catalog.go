package gateway

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/client-go/discovery"

	"github.com/tenantgate/tenantgate/internal/serving/views"
)

const catalogTTL = 10 * time.Second

// catalog knows which resources the API server has.
type catalog struct {
	mu      sync.Mutex
	verbs   map[target][]string
	expires time.Time
}

// resources returns the verbs of each resource and subresource. The result must not be changed.
func (c *catalog) resources(ctx context.Context, api *upstream) (map[target][]string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.verbs, nil
	}
	ctx, cancel := context.WithTimeout(ctx, catalogTTL)
	defer cancel()
	groups := []apidiscoveryv2.APIGroupDiscovery{views.AggregatedGroup()}
	for _, path := range []string{"/api", "/apis"} {
		response, err := api.getAsReader(ctx, read{path: path, accept: discovery.AcceptV2})
		if err != nil {
			return nil, err
		}
		var list apidiscoveryv2.APIGroupDiscoveryList
		err = json.NewDecoder(response.Body).Decode(&list)
		if _ = response.Body.Close(); err != nil {
			return nil, err
		}
		groups = append(groups, list.Items...)
	}
	c.verbs, c.expires = map[target][]string{}, time.Now().Add(catalogTTL)
	for _, group := range groups {
		for _, version := range group.Versions {
			for _, resource := range version.Resources {
				c.verbs[target{group: group.Name, resource: resource.Resource}] = resource.Verbs
				for _, sub := range resource.Subresources {
					c.verbs[target{group: group.Name, resource: resource.Resource + "/" + sub.Subresource}] = sub.Verbs
				}
			}
		}
	}
	return c.verbs, nil
}
