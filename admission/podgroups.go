package admission

import (
	"slices"

	schedulingv1 "k8s.io/api/scheduling/v1"
)

// podGroup is the spec of a PodGroup, a CompositePodGroup or a Workload, or one of a Workload's templates.
type podGroup struct {
	PriorityClass string     `json:"priorityClassName"`
	Templates     []podGroup `json:"podGroupTemplates"`
	Composites    []podGroup `json:"compositePodGroupTemplates"`
}

// podGroups holds a group of pods to the tenant's priority classes. Its priority overrides that of its pods.
func podGroups(r *request) error {
	if r.resource.Group != schedulingv1.GroupName || r.deletes() || r.SubResource != "" ||
		!r.place.IsTenantNamespace() {
		return nil
	}
	c, err := decode[struct {
		Spec podGroup `json:"spec"`
	}](r)
	if err != nil {
		return err
	}
	if faults := added(c.old.Spec.faults(r), c.new.Spec.faults(r)); len(faults) > 0 {
		return refuse("tenant %q %s", r.place.Tenant.Name, faults[0])
	}
	return nil
}

func (g *podGroup) faults(r *request) []string {
	faults := priorityFaults(r, g.PriorityClass)
	for _, inner := range slices.Concat(g.Templates, g.Composites) {
		faults = append(faults, inner.faults(r)...)
	}
	return faults
}
