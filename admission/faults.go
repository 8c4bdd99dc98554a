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
