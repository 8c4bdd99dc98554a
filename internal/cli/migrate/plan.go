package migrate

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/controller/provision"
	"github.com/tenantgate/tenantgate/internal/dropin"
	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
	"github.com/tenantgate/tenantgate/tokenreview"
)

const providerName = "keystone"

// login is a user in one project. old is the user as k8s-keystone-auth names it, and name is its name in tenantgate.
type login struct {
	keystone.Bare
	old  user.Info
	name string
}

// space is a namespace that becomes a tenant's.
type space struct{ domain, project string }

type planner struct {
	*today
	Plan
	logins []login
	spaces map[string]space
}

func (p *planner) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(p.Notes, text) {
		p.Notes = append(p.Notes, text)
	}
}

func (t *today) plan(connection *v1alpha1.Keystone, assign map[string]string) (*Plan, error) {
	p := &planner{today: t, spaces: map[string]space{}}
	for _, bare := range t.Logins {
		if identity, err := dropin.IdentityOf(bare); err == nil {
			p.logins = append(p.logins, login{bare, t.sync.MapRoles(identity), p.newName(bare)})
		}
	}
	p.noteSharedNames("project", t.Projects)
	p.noteSharedNames("user", t.Users)
	p.placeProjects()
	if err := p.placeNamed(assign); err != nil {
		return nil, err
	}
	p.addProvider(connection)
	p.addTenants()
	p.addRBAC()
	p.note("Each tenant gets the default quota, baseline Pod Security and the limits on tenants, " +
		"such as no DaemonSets: review its spec before you apply it.")
	p.note("Application credentials and trusts get only what the provider's spec.keystone.roles grants in their " +
		"project's namespace. These bindings do not apply to them.")
	p.note("Users who do not come from Keystone need a tenant too. After you apply this, " +
		"tenantgate doctor lists the bindings that stop working.")
	return &p.Plan, nil
}

func (p *planner) newName(bare keystone.Bare) string {
	if !bare.Federated {
		return tokenreview.Name(providerName, bare.Domain.Name, bare.User.Name)
	}
	name := tokenreview.Name(providerName, "", bare.User.ID)
	p.note("The federated user %q of domain %q becomes %s. It gets what its old name is granted today, "+
		"which may have been meant for another user of that name.", bare.User.Name, bare.Domain.Name, name)
	return name
}

func (p *planner) domainName(id string) string {
	if i := slices.IndexFunc(p.Domains, func(domain providers.Entry) bool { return domain.ID == id }); i >= 0 {
		return p.Domains[i].Name
	}
	return id
}

func (p *planner) noteSharedNames(what string, byDomain map[string][]providers.Entry) {
	domains := map[string][]string{}
	for _, domain := range p.Domains {
		for _, entry := range byDomain[domain.ID] {
			domains[entry.Name] = append(domains[entry.Name], domain.Name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(domains)) {
		if len(domains[name]) > 1 {
			p.note("The %s name %q is in the domains %q. Today each gets what is granted to that name. "+
				"After the migration they are separate.", what, name, domains[name])
		}
	}
}

func (p *planner) holders(holds func(user.Info) bool) (found []login) {
	for _, l := range p.logins {
		if holds(l.old) {
			found = append(found, l)
		}
	}
	return found
}

// addProvider adds the IdentityProvider. It maps each Keystone role to the ClusterRole of the same name, as sync does.
func (p *planner) addProvider(connection *v1alpha1.Keystone) {
	secret := func(key string) *v1alpha1.Input {
		return &v1alpha1.Input{Secret: &v1alpha1.SecretKey{Name: providerName, Key: key}}
	}
	spec := *connection
	spec.Credential, spec.Roles = secret("clouds.yaml"), []v1alpha1.KeystoneRole{}
	keys := "clouds.yaml"
	if spec.CA != nil {
		spec.CA, keys = secret("ca.crt"), keys+" and ca.crt"
	}
	p.note("The provider needs the Secret %s/%s, with %s.", v1alpha1.SystemHome, providerName, keys)
	roles := map[string]bool{}
	for _, l := range p.logins {
		for i := 0; i < len(l.Roles) && p.sync.Syncs(dropin.RoleAssignments, l.Project); i++ {
			roles[l.Roles[i]] = true
		}
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		spec.Roles = append(spec.Roles, v1alpha1.KeystoneRole{
			Role: role, ClusterRole: role, Scopes: []v1alpha1.KeystoneScope{v1alpha1.ProjectScope},
		})
	}
	p.Objects = append(p.Objects,
		&v1alpha1.IdentityProvider{
			TypeMeta: kinds.OurType("IdentityProvider"), ObjectMeta: metav1.ObjectMeta{Name: providerName},
			Spec: v1alpha1.IdentityProviderSpec{Keystone: &spec},
		})
}

// addTenants adds a Tenant for each domain that gets a namespace, unless the cluster already has one. It then adds the
// namespaces, with their tenant labels.
func (p *planner) addTenants() {
	taken := tenancy.New(tenancy.Options{})
	for i := range p.tenants.Items {
		taken = taken.With(&p.tenants.Items[i])
	}
	var labelled []metav1.Object
	for _, name := range slices.Sorted(maps.Keys(p.spaces)) {
		place := p.spaces[name]
		identity := v1alpha1.Identity{Provider: providerName, Value: place.domain}
		if taken.TenantOf(identity) == nil {
			names := provision.Candidates(providers.Entry{ID: place.domain, Name: p.domainName(place.domain)},
				provision.MaxTenantName)
			i := slices.IndexFunc(names, func(name string) bool {
				return v1alpha1.ValidateTenantName(name) == nil && taken.Tenant(name) == nil
			})
			tenant := &v1alpha1.Tenant{
				TypeMeta: kinds.OurType("Tenant"),
				ObjectMeta: metav1.ObjectMeta{
					Name: names[max(i, 0)],
					// Admission asks for this confirmation if existing namespaces already have the tenant's prefix.
					Annotations: map[string]string{v1alpha1.ConfirmAnnotation: names[max(i, 0)]},
				},
				Spec: v1alpha1.TenantSpec{Identities: []v1alpha1.Identity{identity}},
			}
			taken, p.Objects = taken.With(tenant), append(p.Objects, tenant)
		}
		namespace := &metav1.PartialObjectMetadata{
			TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		}
		if tenant := taken.TenantOf(identity); tenant != nil {
			metav1.SetMetaDataLabel(&namespace.ObjectMeta, v1alpha1.TenantKey, tenant.Name)
		}
		if place.project != "" {
			metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, v1alpha1.KeystoneProjectAnnotation, place.project)
		}
		labelled = append(labelled, namespace)
	}
	p.Objects = append(p.Objects, labelled...)
}
