package subjectaccessreview_test

import (
	"maps"
	"slices"
	"testing"

	"k8s.io/apiserver/pkg/authorization/authorizer"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const worlds = 100

func TestWithoutACrossTenantGrantTheBoundaryDenies(t *testing.T) {
	testworld.Check(t, worlds, func(t *rapid.T) {
		world := maker{T: t}.world()
		snapshot := world.snapshot()
		for _, request := range allRequests {
			tenant := world.tenantOf(request.User)
			inside := tenant != "" && request.Resource != "persistentvolumes" &&
				world.spaceOf(request.Namespace) == tenant
			if got := decide(snapshot, request); tenant != "system" && !inside && got != deny {
				t.Fatalf("%v for %+v: %+v", got, request.User, request)
			}
		}
	})
}

func TestOneSpaceCannotChangeDecisionsInAnother(t *testing.T) {
	testworld.Check(t, worlds, func(t *rapid.T) {
		m := maker{t, true}
		before := m.world()
		after := maps.Clone(before)
		// All that b's people can write: objects in its namespaces, and its owner lists.
		for _, name := range namespaceNames {
			if before.spaceOf(name) == "b" {
				after.put(m.namespace(name, "b"))
				for range 6 {
					after.put(m.grant(name))
				}
			}
		}
		b := before.tenant("b").DeepCopy()
		b.Spec.Owners = append(b.Spec.Owners, m.owner(), m.owner())
		after.put(b)

		was, is := before.snapshot(), after.snapshot()
		for _, request := range allRequests {
			if before.spaceOf(request.Namespace) != "b" && decide(was, request) != decide(is, request) {
				t.Fatalf("%v became %v for %+v: %+v", decide(was, request), decide(is, request), request.User, request)
			}
		}
	})
}

// The gateway asks only about the known namespaces, so a missing one would hide a caller's own objects from it.
func TestKnownNamespacesAreAllThatACallerMayKnowOf(t *testing.T) {
	testworld.Check(t, worlds, func(t *rapid.T) {
		snapshot := maker{t, true}.world().snapshot()
		for _, request := range requests() {
			view, _ := tenancy.NewResolver(t.Context(), tenancy.NewStaticSource(snapshot), request.User, "", false)
			known := map[string]bool{}
			for namespace := range view.KnownNamespaces(t.Context(), view.Caller, func(string) bool { return true }) {
				known[namespace.Name] = true
			}
			for namespace := range snapshot.Namespaces() {
				want := snapshot.MayKnowOf(view.Caller, snapshot.PlaceOf(namespace.Name))
				if known[namespace.Name] != want && !view.Caller.IsSystem() {
					t.Fatalf("%s is known to %+v: got %t", namespace.Name, request.User, !want)
				}
			}
		}
	})
}

func TestIndexedEngineAgreesWithANaiveOne(t *testing.T) {
	seen := map[authorizer.Decision]int{}
	testworld.Check(t, worlds, func(t *rapid.T) {
		world := maker{t, true}.world()
		snapshot := world.snapshot()
		for _, request := range plainRequests {
			got, want := decide(snapshot, request), world.decide(request)
			if seen[got]++; got != want {
				t.Fatalf("got %v, want %v for %+v: %+v", got, want, request.User, request)
			}
		}
	})
	if min(seen[allow], seen[deny], seen[noOpinion]) < 1000 {
		t.Errorf("the worlds are too dull: %v", seen)
	}
}

func TestSnapshotBuiltByChangesEqualsOneBuiltAtOnce(t *testing.T) {
	testworld.Check(t, worlds, func(t *rapid.T) {
		m := maker{t, true}
		world := m.world()
		changed := world.snapshot()
		for range 60 {
			if object := m.object(); m.oneIn(3) {
				delete(world, state.KeyOf(object))
				changed = changed.Without(object)
			} else {
				world.put(object)
				changed = changed.With(object)
			}
		}
		atOnce := world.snapshot()
		for _, request := range slices.Concat(allRequests, tenantLevelRequests) {
			if got, want := decide(changed, request), decide(atOnce, request); got != want {
				t.Fatalf("got %v, want %v for %+v: %+v", got, want, request.User, request)
			}
		}
	})
}

var tenantLevelRequests = requests("create namespaces", "patch tenants.tenantgate.io a")
