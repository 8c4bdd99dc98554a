package copies

import (
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const homePrefix = "home/"

// fromHome returns the copies of the Secrets and ConfigMaps that a tenant keeps in all its namespaces.
func fromHome(snapshot *tenancy.Snapshot, place tenancy.Place) (all []desiredCopy) {
	if place.Namespace.IsHome() {
		return nil
	}
	for i, source := range snapshot.HomeSources(place.Tenant) {
		id := homePrefix + source.ID()
		// Admission has checked this, but concurrent writes can pass its limit.
		if err := source.Check(i); err != nil {
			all = append(all, desiredCopy{copyKey: copyKey{source.GroupVersionKind(), id}, fault: err, isGone: true})
			continue
		}
		want := mark(stripped(source.Unstructured), managedHome, id)
		want.payer = place.Tenant
		all = append(all, want)
	}
	return all
}
