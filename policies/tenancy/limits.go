package tenancy

import (
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
)

// Quota returns a tenant's own quota, or else the default. It must not be changed.
func (s *Snapshot) Quota(tenant *Tenant) corev1.ResourceList {
	if len(tenant.Spec.Quota) > 0 {
		return tenant.Spec.Quota
	}
	return s.options.DefaultQuota
}

// DefaultRequests returns a tenant's own default requests, even if they are empty, or else the operator's.
func (s *Snapshot) DefaultRequests(tenant *Tenant) corev1.ResourceList {
	if tenant.Spec.DefaultRequests != nil {
		return tenant.Spec.DefaultRequests
	}
	return s.options.DefaultRequests
}

// RuntimeScheduling returns what a RuntimeClass adds to its pods. A missing one adds nothing.
func (s *Snapshot) RuntimeScheduling(class *string) nodev1.Scheduling {
	if class != nil {
		if scheduling := s.runtimes.Get(*class); scheduling != nil {
			return *scheduling
		}
	}
	return nodev1.Scheduling{}
}

// IsDefaultPriority reports whether the API server gives this class to pods that name none.
func (s *Snapshot) IsDefaultPriority(class string) bool { return s.defaultPriorities.Get(class) }
