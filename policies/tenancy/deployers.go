package tenancy

// adminRole is Kubernetes' ClusterRole for a namespace's administrator. It cannot write Namespace objects.
var adminRole = Object{Kind: clusterRoleKind, Name: "admin"}

// DeploysIn returns the RoleBinding that makes the caller a deployer in a place: a service account of the place's
// tenant that is bound to the ClusterRole admin. A deployer may run "helm install --create-namespace" there.
func (s *Snapshot) DeploysIn(caller *Caller, place Place) (found Grant, ok bool) {
	if !isServiceAccount(caller.User) || caller.IsSystem() || !caller.InOwnSpace(place) {
		return Grant{}, false
	}
	search := func(grant Grant) bool {
		found, ok = grant, grant.Role == adminRole && len(grant.Rules) > 0
		return !ok
	}
	_ = homeBindingGrants(s, caller, place, search) && namespaceBindingGrants(s, caller, place, search)
	return found, ok
}

// DeploysAnywhere is like DeploysIn, for any namespace of the caller's tenant.
func (s *Snapshot) DeploysAnywhere(caller *Caller) (Grant, bool) {
	if isServiceAccount(caller.User) {
		for namespace := range s.NamespacesOf(caller.Tenant.Name) {
			if grant, ok := s.DeploysIn(caller, s.PlaceOf(namespace.Name)); ok {
				return grant, true
			}
		}
	}
	return Grant{}, false
}
