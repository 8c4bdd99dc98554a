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
	// named has, for each author, how many of its policies' subjects belong to each tenant.
	named persistent.Multi[string, int]
	// authorsNaming has, for each tenant, the authors that name one of its subjects.
	authorsNaming persistent.Multi[string, string]
}

func (x *accessIndex) countNamed(key authoredSubject, change int) {
	if count := x.named.Get(key.author).Get(key.tenant) + change; count > 0 {
		x.named = x.named.With(key.author, key.tenant, count)
		x.authorsNaming = x.authorsNaming.With(key.tenant, key.author, key.author)
	} else {
		x.named = x.named.Without(key.author, key.tenant)
		x.authorsNaming = x.authorsNaming.Without(key.tenant, key.author)
	}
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
		x.countNamed(named, 1)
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
			x.countNamed(named, -1)
			x.bySubject = x.bySubject.Without(named)
			if len(rest) > 0 {
				x.bySubject = x.bySubject.With(named, rest)
			}
		}
		x.byAuthor = x.byAuthor.Without(author, origin.String())
	}
	return x
}
