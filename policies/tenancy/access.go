package tenancy

import (
	"slices"
	"strings"
	"time"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/abac"
	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// accessPolicy is the ABAC lines of one AccessPolicy or file.
type accessPolicy struct {
	origin  Object
	expires *time.Time
	lines   map[subject][]abac.Line
}

// accessIndex finds the policies by which an author, the system or a tenant, names a subject.
type accessIndex struct {
	byAuthor  persistent.Multi[string, *accessPolicy]
	bySubject persistent.Map[authoredSubject, []*accessPolicy]
}

// everyTenant is the tenant of a system line that names the users of all tenants.
const everyTenant = "*"

type authoredSubject struct {
	author string
	subject
}

// Author returns the name of the tenant whose home has this name, or "" if it is not the name of a home.
func Author(home string) string {
	if home == v1alpha1.SystemHome {
		return v1alpha1.SystemTenant
	}
	if name, isHome := strings.CutPrefix(home, v1alpha1.HomePrefix); isHome && name != v1alpha1.SystemTenant {
		return name
	}
	return ""
}

func (x accessIndex) withPolicy(object *v1alpha1.AccessPolicy) accessIndex {
	if len(object.Validate()) > 0 {
		return x.withBroken(object)
	}
	expires, _ := object.Spec.Expiry()
	return x.withRules(expires, object)
}

// withBroken keeps the policy as an expired one. It grants nothing, but NameInUse still sees the tenants that it names.
func (x accessIndex) withBroken(definitions ...*v1alpha1.AccessPolicy) accessIndex {
	return x.withRules(&time.Time{}, definitions...)
}

func (x accessIndex) withRules(expires *time.Time, definitions ...*v1alpha1.AccessPolicy) accessIndex {
	author := Author(definitions[0].Namespace)
	if author == "" {
		return x
	}
	var lines []abac.Line
	for _, definition := range definitions {
		for i, rule := range definition.Spec.Rules {
			lines = append(lines, abac.NewLine(rule, author, i))
		}
	}
	return x.with(author, ObjectOf(definitions[0]), expires, lines)
}

func (x accessIndex) with(author string, origin Object, expires *time.Time, lines []abac.Line) accessIndex {
	x = x.without(author, origin)
	policy := &accessPolicy{origin, expires, map[subject][]abac.Line{}}
	for _, line := range lines {
		key := subject{tenant: line.Tenant, name: line.User}
		if line.User == "" {
			key.name, key.group = line.Group, true
		}
		policy.lines[key] = append(policy.lines[key], line)
	}
	for key := range policy.lines {
		named := authoredSubject{author, key}
		x.bySubject = x.bySubject.With(named, slices.Concat(x.bySubject.Get(named), []*accessPolicy{policy}))
	}
	x.byAuthor = x.byAuthor.With(author, origin.String(), policy)
	return x
}

func (x accessIndex) without(author string, origin Object) accessIndex {
	if policy := x.byAuthor.Get(author).Get(origin.String()); policy != nil {
		for key := range policy.lines {
			named := authoredSubject{author, key}
			rest := slices.DeleteFunc(slices.Clone(x.bySubject.Get(named)), func(other *accessPolicy) bool {
				return other == policy
			})
			x.bySubject = x.bySubject.Without(named)
			if len(rest) > 0 {
				x.bySubject = x.bySubject.With(named, rest)
			}
		}
		x.byAuthor = x.byAuthor.Without(author, origin.String())
	}
	return x
}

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
		if s.access.byAuthor.Get(author).Len() == 0 {
			continue
		}
		for key := range caller.subjects() {
			inEveryTenant := authoredSubject{author, subject{everyTenant, key.name, key.group}}
			if !s.subjectGrants(authoredSubject{author, key}, caller, place, yield) ||
				author == v1alpha1.SystemTenant && !s.subjectGrants(inEveryTenant, caller, place, yield) {
				return false
			}
		}
	}
	return true
}

func (s *Snapshot) subjectGrants(named authoredSubject, caller *Caller, place Place, yield func(Grant) bool) bool {
	for _, policy := range s.access.bySubject.Get(named) {
		if !policy.grants(s, named.subject, caller, place, yield) {
			return false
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
