package hostclaims

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var (
	ingresses = hosts.Resources()[0]
	routes    = hosts.Resources()[1]
	gateways  = hosts.Resources()[4]
)

// fakeCluster is a backend and a storage. A replica gets its events only when the test says so.
type fakeCluster struct {
	memory
	t     *testing.T
	world *testworld.World
	// beforeWrite, if set, runs before each compare-and-swap, and can fail it.
	beforeWrite func() error
	// unreadable, if set, fails the reads of objects.
	unreadable error

	state   sync.Mutex
	events  []event
	objects map[string]*object
	names   int
}

type event struct {
	object *object
	exists bool
}

type replica struct {
	*Keeper
	cluster *fakeCluster
	// delivered is the number of events that the index has been offered, by resource.
	delivered map[schema.GroupResource]int
}

func inFakeCluster(t *testing.T, test func(*testing.T, *fakeCluster)) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		test(t, &fakeCluster{t: t, world: testworld.New(t, tenancy.Options{}), objects: map[string]*object{}})
		time.Sleep(2 * claimTimeout) // for the last batch
	})
}

func (c *fakeCluster) compareAndSwap(ctx context.Context, rec *record) error {
	if c.beforeWrite != nil {
		if err := c.beforeWrite(); err != nil {
			return err
		}
	}
	return c.memory.compareAndSwap(ctx, rec)
}

func (*fakeCluster) watch(context.Context, schema.GroupResource, *index) {}

func (c *fakeCluster) newest(_ context.Context, of schema.GroupResource, namespace, name string) (v uint64, _ error) {
	c.state.Lock()
	defer c.state.Unlock()
	for _, o := range c.objects {
		if o.resource == of && (name == "" || o.namespace == namespace && o.name == name) {
			v = max(v, o.version)
		}
	}
	return v, c.unreadable
}

// current serves every resource but Gateways.
func (c *fakeCluster) current(_ context.Context, resource schema.GroupResource) (uint64, error) {
	c.state.Lock()
	defer c.state.Unlock()
	if resource == gateways {
		return 0, nil
	}
	return uint64(len(c.events)), c.unreadable
}

// claimFor returns the claim for a new Ingress.
func (c *fakeCluster) claimFor(tenant string, names ...string) hosts.Claim {
	c.state.Lock()
	defer c.state.Unlock()
	c.names++
	name := fmt.Sprint("o", c.names)
	return hosts.Claim{
		Tenant: tenant, Hosts: names, Resource: ingresses, Namespace: tenant + "-web", Name: name, UID: types.UID(name),
	}
}

// store carries out the write of a claim, or deletes its object.
func (c *fakeCluster) store(w hosts.Claim, exists bool) {
	c.state.Lock()
	defer c.state.Unlock()
	o := &object{
		resource: w.Resource, namespace: w.Namespace, name: w.Name, uid: w.UID, hosts: w.Hosts,
		version: uint64(len(c.events)) + 1, created: int64(len(c.events)),
	}
	c.events, c.objects[o.key()] = append(c.events, event{o, exists}), o
	if !exists {
		delete(c.objects, o.key())
	}
}

func (c *fakeCluster) record() *record {
	c.t.Helper()
	rec, err := c.read(c.t.Context())
	if err != nil {
		c.t.Fatal(err)
	}
	return rec
}

func (c *fakeCluster) newReplica() *replica {
	r := &replica{cluster: c, delivered: map[schema.GroupResource]int{}, Keeper: &Keeper{
		storage: c, backend: c, index: newIndex(), snapshot: c.world.Snapshot, log: slog.New(slog.DiscardHandler),
		pause: batchDelay,
	}}
	for _, resource := range hosts.Resources() {
		r.index.replace(resource, nil, 0)
	}
	return r
}

// catchUp delivers the events of these resources, or of all.
func (r *replica) catchUp(resources ...schema.GroupResource) {
	r.cluster.state.Lock()
	defer r.cluster.state.Unlock()
	if len(resources) == 0 {
		resources = hosts.Resources()
	}
	for _, resource := range resources {
		for _, e := range r.cluster.events[r.delivered[resource]:] {
			if e.object.resource == resource {
				r.index.update(e.object, e.exists)
			}
		}
		r.delivered[resource] = len(r.cluster.events)
	}
}

// sweepFor leads for one term.
func (r *replica) sweepFor(term time.Duration) {
	ctx, cancel := context.WithTimeout(r.cluster.t.Context(), term)
	defer cancel()
	_ = r.Sweep(ctx)
}

var errTaken = errors.New("any *hosts.Taken")

func (r *replica) expect(want error, w hosts.Claim) hosts.Claim {
	r.cluster.t.Helper()
	err := r.Claim(r.cluster.t.Context(), w, false)
	if _, taken := errors.AsType[*hosts.Taken](err); taken {
		err = errTaken
	}
	if !errors.Is(err, want) {
		r.cluster.t.Errorf("%s claims %.60s: got %v, want %v", w.Tenant, fmt.Sprint(w.Hosts), err, want)
	}
	return w
}
