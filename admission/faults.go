package admission

import (
	"github.com/tenantgate/tenantgate/api/refusal"
)

// faults are all the reasons to refuse one object. An update is refused only for those that the old object lacks.
type faults []refusal.Refusal

func (f *faults) add(fault *refusal.Refusal) { *f = append(*f, *fault) }

// first returns the fault whose message sorts first, or nil. Faults that come from maps have no order of their own.
func (f *faults) first() (first error) {
	var firstMessage string
	for i := range *f {
		if message := (*f)[i].Error(); first == nil || message < firstMessage {
			first, firstMessage = &(*f)[i], message
		}
	}
	return first
}

// judge refuses an object in a tenant's namespace for a fault that it did not have before.
func judge[T any](r *request, findFaults func(*request, *T) faults) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[T](r)
	if err != nil {
		return err
	}
	return firstNewFault(r, c, findFaults)
}

// judgePod is like judge, for a pod or a workload's template. Templates are judged so that their author sees the
// refusal, and not only the controller that creates the pods.
func (r *request) judgePod(findFaults func(*request, *podSpec) faults) error {
	return r.judgeWorkload(func(r *request, w *workload) faults { return findFaults(r, w.pod(r.resource)) })
}

// judgeWorkload is like judge. It shares one decoding among all guards.
func (r *request) judgeWorkload(findFaults func(*request, *workload) faults) error {
	addsContainers := r.resource == pods && r.SubResource == "ephemeralcontainers"
	if r.SubResource != "" && !addsContainers || !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := r.readWorkload()
	if err != nil {
		return err
	}
	return firstNewFault(r, c, findFaults)
}

func firstNewFault[T any](r *request, c *change[T], findFaults func(*request, *T) faults) error {
	found := findFaults(r, &c.new)
	if r.updates() && len(found) > 0 {
		found = added(findFaults(r, &c.old), found)
	}
	return found.first()
}
