package admission

// deviceRequest has the fields of every version of a ResourceClaim's request that name a class.
type deviceRequest struct {
	Class          string          `json:"deviceClassName"`
	Exactly        *deviceRequest  `json:"exactly"`
	FirstAvailable []deviceRequest `json:"firstAvailable"`
}

// deviceClaim is a ResourceClaim or a ResourceClaimTemplate, whose spec holds a claim's spec.
type deviceClaim struct {
	Spec    *deviceClaim `json:"spec"`
	Devices struct {
		Requests []deviceRequest `json:"requests"`
	} `json:"devices"`
}

// deviceClasses limits the classes that a ResourceClaim or its template asks for.
func deviceClasses(r *request) error {
	if !r.place.IsTenantNamespace() || r.place.Tenant.Spec.Allow.DeviceClasses == nil {
		return nil
	}
	return judge(r, func(r *request, claim *deviceClaim) (found faults) {
		for ; claim != nil; claim = claim.Spec {
			found = append(found, r.deviceRequestFaults(claim.Devices.Requests...)...)
		}
		return found
	})
}

func (r *request) deviceRequestFaults(requests ...deviceRequest) (found faults) {
	for _, asked := range requests {
		if asked.Class != "" {
			found = append(found, r.deviceClassFaults(asked.Class)...)
		}
		if asked.Exactly != nil {
			found = append(found, r.deviceRequestFaults(*asked.Exactly)...)
		}
		found = append(found, r.deviceRequestFaults(asked.FirstAvailable...)...)
	}
	return found
}

func (r *request) deviceClassFaults(class string) faults {
	allowed := r.place.Tenant.Spec.Allow.DeviceClasses
	return r.classFaults(classList{kind: "device class", field: "deviceClasses", allowed: allowed}, class)
}
