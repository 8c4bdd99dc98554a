// Package provision creates a Tenant for each Keystone domain, and a namespace for each project. It tracks them by ID,
// so renaming one in Keystone changes nothing. It suspends a Tenant whose domain is disabled or gone. It never deletes
// anything, and never adopts an object that it did not create.
package provision

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
)

const (
	// MaxTenantName leaves room for the project's name in a namespace name, which has at most 63 characters.
	MaxTenantName        = 30
	defaultMaxNamespaces = 200
)

// Interval returns the time between rounds.
func Interval(settings *v1alpha1.Provision) time.Duration {
	return time.Duration(cmp.Or(settings.IntervalSeconds, 60)) * time.Second
}

// Round is one pass over one Keystone.
type Round struct {
	Provider  string
	Settings  *v1alpha1.Provision
	Directory providers.Directory
	// Snapshot and Tenants are the cached state of the cluster. If they are stale, the round tries to create an object
	// that exists. That fails and is harmless.
	Snapshot *tenancy.Snapshot
	Tenants  []v1alpha1.Tenant
	Client   client.Writer
}

// Run continues after an error, and returns all errors joined.
func (r *Round) Run(ctx context.Context) error {
	domains, err := r.Directory.Domains(ctx)
	if err != nil {
		return err
	}
	provisioned := r.provisionedTenants()
	errs := r.syncSuspensions(ctx, provisioned, domains)

	var ids []string
	for _, domain := range filterEntries(domains, r.Settings.Domains) {
		ids = append(ids, domain.ID)
		if provisioned[domain.ID] == nil && !r.isClaimed(domain.ID) {
			errs = append(errs, r.createTenant(ctx, domain))
		}
	}
	projects, err := r.Directory.Projects(ctx, ids)
	hasNamespace := map[string]bool{}
	for namespace := range r.Snapshot.Namespaces() {
		hasNamespace[namespace.KeystoneProject] = true
	}
	for _, id := range ids {
		if tenant := r.Snapshot.TenantOf(r.identity(id)); tenant != nil && !tenant.IsSystem() &&
			tenant.Inactive() == nil {
			selected := filterEntries(projects[id], r.Settings.Projects)
			missing := slices.DeleteFunc(selected, func(p providers.Entry) bool { return hasNamespace[p.ID] })
			errs = append(errs, r.createNamespaces(ctx, tenant, missing))
		}
	}
	return errors.Join(append(errs, err)...)
}

// filterEntries also sorts by name, so that the outcome does not depend on the order of Keystone's response.
func filterEntries(entries []providers.Entry, filter v1alpha1.Filter) []providers.Entry {
	picked := slices.DeleteFunc(slices.Clone(entries), func(entry providers.Entry) bool {
		names := func(ref v1alpha1.KeystoneRef) bool {
			return ref == v1alpha1.KeystoneRef{ID: entry.ID} || ref == v1alpha1.KeystoneRef{Name: entry.Name}
		}
		return slices.ContainsFunc(filter.Exclude, names) ||
			len(filter.Include) > 0 && !slices.ContainsFunc(filter.Include, names)
	})
	slices.SortFunc(picked, func(a, b providers.Entry) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.ID, b.ID))
	})
	return picked
}

func (r *Round) identity(domainID string) v1alpha1.Identity {
	return v1alpha1.Identity{Provider: r.Provider, Value: domainID}
}

func (r *Round) isClaimed(domainID string) bool {
	for range r.Snapshot.Claimants(r.identity(domainID)) {
		return true
	}
	return false
}

func (r *Round) provisionedTenants() map[string]*v1alpha1.Tenant {
	byDomain := map[string]*v1alpha1.Tenant{}
	for i := range r.Tenants {
		if id, ours := strings.CutPrefix(r.Tenants[i].Annotations[v1alpha1.KeystoneDomainAnnotation],
			r.Provider+"/"); ours {
			byDomain[id] = &r.Tenants[i]
		}
	}
	return byDomain
}

// syncSuspensions suspends the Tenants whose domains are disabled or gone, and resumes them when the domains return. It
// does not resume a Tenant that an operator suspended.
func (r *Round) syncSuspensions(
	ctx context.Context, provisioned map[string]*v1alpha1.Tenant, domains []providers.Entry,
) (errs []error) {
	listed := map[string]bool{}
	for _, domain := range domains {
		listed[domain.ID] = true
	}
	for id, before := range provisioned {
		tenant := before.DeepCopy()
		switch {
		case listed[id] && tenant.Annotations[v1alpha1.SuspendedByAnnotation] == r.Provider:
			tenant.Spec.Suspended = false
			delete(tenant.Annotations, v1alpha1.SuspendedByAnnotation)
		case !listed[id] && !tenant.Spec.Suspended:
			// Ask for the domain itself. It may be missing from the list only because the credential lost its scope.
			if enabled, err := r.Directory.DomainEnabled(ctx, id); enabled || err != nil {
				errs = append(errs, err)
				continue
			}
			tenant.Spec.Suspended, tenant.Annotations[v1alpha1.SuspendedByAnnotation] = true, r.Provider
		default:
			continue
		}
		errs = append(
			errs, r.Client.Patch(ctx, tenant,
				client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})))
	}
	return errs
}

func (r *Round) createTenant(ctx context.Context, domain providers.Entry) error {
	class, err := r.Snapshot.DefaultClass()
	if err != nil {
		return err
	}
	for _, name := range Candidates(domain, MaxTenantName) {
		if v1alpha1.ValidateTenantName(name) != nil || r.Snapshot.Tenant(name) != nil ||
			r.Snapshot.NameInUse(name) != nil {
			continue
		}
		return r.create(ctx, &v1alpha1.Tenant{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Annotations: map[string]string{
					v1alpha1.KeystoneDomainAnnotation: r.Provider + "/" + domain.ID,
				},
			},
			Spec: v1alpha1.TenantSpec{Class: class, Identities: []v1alpha1.Identity{r.identity(domain.ID)}},
		})
	}
	return fmt.Errorf("no free name for domain %q", domain.ID)
}

func (r *Round) createNamespaces(ctx context.Context, tenant *tenancy.Tenant, projects []providers.Entry) error {
	limit := int(cmp.Or(r.Settings.MaxNamespaces, defaultMaxNamespaces))
	room := limit - len(
		slices.DeleteFunc(slices.Collect(r.Snapshot.NamespacesOf(tenant.Name)), (*tenancy.Namespace).IsHome))
	var errs []error
	for i, project := range projects {
		if i >= room {
			errs = append(
				errs, fmt.Errorf("tenant %q has reached maxNamespaces (%d), with %d projects left", tenant.Name, limit,
					len(projects)-i))
			break
		}
		errs = append(errs, r.createNamespace(ctx, tenant, project))
	}
	return errors.Join(errs...)
}

func (r *Round) createNamespace(ctx context.Context, tenant *tenancy.Tenant, project providers.Entry) error {
	for _, suffix := range Candidates(project, validation.DNS1123LabelMaxLength-len(tenant.Name)-1) {
		name := tenant.Name + "-" + suffix
		if len(validation.IsDNS1123Label(name)) > 0 || r.Snapshot.Namespace(name) != nil ||
			r.Snapshot.PrefixHolder(name) != tenant {
			continue
		}
		return r.create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{
			Name: name, Labels: tenant.NamespaceLabels(),
			Annotations: map[string]string{v1alpha1.KeystoneProjectAnnotation: project.ID},
		}})
	}
	return fmt.Errorf("no free name for project %q", project.ID)
}

// create also adds the object to the round's snapshot, so that its name is not chosen again.
func (r *Round) create(ctx context.Context, object client.Object) error {
	if err := r.Client.Create(ctx, object); err != nil {
		return err
	}
	r.Snapshot = r.Snapshot.With(object)
	return nil
}
