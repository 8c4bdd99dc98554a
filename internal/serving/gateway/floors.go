package gateway

import (
	"strconv"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/lru"
)

// A client's cache is right only if the scope was the same for its list and for every watch since. The scope can change
// while the client is between two watches, and a resourceVersion does not say which scope it came from. So a replica
// remembers, for each user and resource, the lowest version that it has sent only under the current scope.
//
// A replica that remembers nothing lets no watch resume. After a restart, clients therefore list again.

const maxFloors = 100_000

var errScopeChanged = apierrors.NewResourceExpired(
	"the set of namespaces or objects that you can see may have changed: list again")

type floors struct {
	mu     sync.Mutex
	byUser *lru.Cache
}

func newFloors() *floors { return &floors{byUser: lru.New(maxFloors)} }

// floor returns the floor for the query's user and resource. Grants and Rego can depend on the name and the labels too.
func (q *query) floor() *floor {
	a := &q.attributes
	key := digestOf(
		q.tenant,
		q.space,
		a.User.GetName(),
		resourceOf(a).String(),
		a.Name,
		q.options.LabelSelector.String(),
	)
	q.floors.mu.Lock()
	defer q.floors.mu.Unlock()
	stored, _ := q.floors.byUser.Get(key)
	f, found := stored.(*floor)
	if !found {
		f = &floor{}
		q.floors.byUser.Add(key, f)
	}
	return f
}

type floor struct {
	mu    sync.Mutex
	scope digest
	// lowest is the first version from which a watch may resume. highest is the last that was sent under any scope.
	lowest, highest uint64
}

// listed records a list at the latest version. Call it before the client can learn that version.
func (f *floor) listed(scope digest, written string) {
	version, _ := strconv.ParseUint(written, 10, 64) // an aggregated API may have none
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.scope != scope {
		f.scope, f.lowest = scope, max(version, f.highest+1)
	}
	f.highest = max(f.highest, version)
}

// sent records an event or a bookmark. Call it before the client can see it.
func (f *floor) sent(scope digest, version uint64) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.highest = max(f.highest, version); f.scope != scope {
		f.lowest = max(f.lowest, version+1)
	}
}

// resume returns the version from which to read the API server's events for a watch that resumes at the given one.
// It is never one that the client has made up, because other clients may come to share that upstream watch.
func (f *floor) resume(scope digest, version uint64) (uint64, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.scope != scope || version < f.lowest || f.highest == 0 {
		return 0, errScopeChanged
	}
	return min(version, f.highest), nil
}
