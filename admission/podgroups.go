package admission

import (
	"slices"
)

// podGroup is the spec of a PodGroup, a CompositePodGroup or a Workload, or one of a Workload's templates.
type podGroup struct {
	PriorityClass string     `json:"priorityClassName"`
	Templates     []podGroup `json:"podGroupTemplates"`
	Composites    []podGroup `json:"compositePodGroupTemplates"`
}

// podGroups limits a group of pods to the tenant's priority classes, because the group's priority overrides its pods'.
func podGroups(r *request) error {
	if r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[struct {
		Spec podGroup `json:"spec"`
	}](r)
	if err != nil {
		return err
	}
	found := added(c.old.Spec.faults(r), c.new.Spec.faults(r))
	return found.first()
}

func (g *podGroup) faults(r *request) faults {
	found := priorityFaults(r, g.PriorityClass)
	for _, inner := range slices.Concat(g.Templates, g.Composites) {
		found = append(found, inner.faults(r)...)
	}
	return found
}
