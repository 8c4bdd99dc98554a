package tenancy

import (
	"strings"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// authors returns the tenants whose AccessPolicies can apply to a place: the system, and the tenant that owns it.
func (s *Snapshot) authors(place Place) []string {
	if s.home(place.Tenant) != nil {
		return []string{v1alpha1.SystemTenant, place.Tenant.Name}
	}
	return []string{v1alpha1.SystemTenant}
}

func accessGrants(s *Snapshot, caller *Caller, place Place, yield func(Grant) bool) bool {
	if s.access.byAuthor.IsEmpty() {
		return true
	}
	for _, author := range s.authors(place) {
		named := s.access.named.Get(author)
		if named.Get(caller.Tenant.Name) > 0 && !s.linesGrant(author, caller.Tenant.Name, caller, place, yield) ||
			named.Get(everyTenant) > 0 && !s.linesGrant(author, everyTenant, caller, place, yield) {
			return false
		}
		if s.teams.Get(caller.Tenant.Name).Len() == 0 {
			continue
		}
		// A line for a team names that team's people, and no others who sign in to the same tenant.
		for name := range named.All() {
			if team := s.Tenant(name); s.isInTeam(caller, team) && team.Inactive() == nil &&
				!s.linesGrant(author, name, caller, place, yield) {
				return false
			}
		}
	}
	return true
}

// linesGrant yields the grants of an author's lines that name the caller's user or groups in the given tenant.
func (s *Snapshot) linesGrant(author, tenant string, caller *Caller, place Place, yield func(Grant) bool) bool {
	for key := range caller.subjects() {
		key.tenant = tenant
		for _, policy := range s.access.bySubject.Get(authoredSubject{author, key}) {
			if !policy.grants(s, key, caller, place, yield) {
				return false
			}
		}
	}
	return true
}

func (p *accessPolicy) grants(s *Snapshot, key subject, caller *Caller, place Place, yield func(Grant) bool) bool {
	if p.expires != nil && !time.Now().Before(*p.expires) {
		return true
	}
	namespace := place.Name
	if namespace == "" && place.extent == inNamespaces {
		namespace = "*" // all namespaces of the tenant
	}
	for _, line := range p.lines[key] {
		// A tenant caller is never granted a request that spans tenants, such as a list across all namespaces.
		reaches := line.Space == place.Space() || line.Space == "*" && (caller.IsSystem() || place.Space() != "")
		if !reaches || !line.Names(caller.User) {
			continue
		}
		grant := Grant{Origin: p.origin, Line: line.Number, Rules: line.Rules(namespace), subresources: allSubresources}
		if line.ClusterRole != "" && (line.Namespace == "*" || line.Namespace == namespace) {
			grant.Role = Object{Kind: clusterRoleKind, Name: line.ClusterRole}
			grant.Rules, grant.subresources = s.Role("", line.ClusterRole), onlyNamed
		}
		if named := s.Tenant(key.tenant); named != nil && named != caller.Tenant {
			grant.readsOnly = named.Frozen() != nil
		}
		grant.Lent = p.expires != nil ||
			strings.HasPrefix(p.origin.Namespace, v1alpha1.HomePrefix) && !caller.InOwnSpace(place)
		// "readonly" excludes exec and attach, although they are opened with a GET.
		// A line of the ABAC file keeps Kubernetes' meaning for a system caller in the system space.
		if line.Readonly && (p.origin.Kind != ABACFileKind || !caller.IsSystem() ||
			place.Space() != v1alpha1.SystemTenant) {
			grant.subresources = allButConnections
		}
		if len(grant.Rules) > 0 && !yield(grant) {
			return false
		}
	}
	return true
}
