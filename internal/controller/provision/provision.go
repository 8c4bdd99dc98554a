// Package provision decides which Tenants and namespaces a Keystone's domains
// and projects become. It knows them by id, so a rename changes nothing. It
// creates and suspends; it never deletes, and never takes over what it did not make.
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
	// MaxTenantName leaves room for project names in the 63 characters of a namespace's.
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
	// Snapshot and Tenants are the cluster's state. If they lag, a name is
	// created twice, which fails and is harmless.
	Snapshot *tenancy.Snapshot
	Tenants  []v1alpha1.Tenant
	Client   client.Writer
}

// Run does what it can, and returns all that it could not.
func (r *Round) Run(ctx context.Context) error {
	domains, err := r.Directory.Domains(ctx)
	if err != nil {
		return err
	}
	made := r.provisionedTenants()
	errs := r.followDomains(ctx, made, domains)

	var ids []string
	for _, domain := range pick(domains, r.Settings.Domains) {
		ids = append(ids, domain.ID)
		if made[domain.ID] == nil && !r.isClaimed(domain.ID) {
			errs = append(errs, r.createTenant(ctx, domain))
		}
	}
	projects, err := r.Directory.Projects(ctx, ids)
	placed := map[string]bool{}
	for namespace := range r.Snapshot.Namespaces() {
		placed[namespace.KeystoneProject] = true
	}
	for _, id := range ids {
		if tenant := r.Snapshot.TenantOf(r.identity(id)); tenant != nil && !tenant.IsSystem() &&
			tenant.Inactive() == nil {
			missing := slices.DeleteFunc(pick(projects[id], r.Settings.Projects), func(project providers.Entry) bool {
				return placed[project.ID]
			})
			errs = append(errs, r.createNamespaces(ctx, tenant, missing))
		}
	}
	return errors.Join(append(errs, err)...)
}

// pick sorts by name, so that the outcome does not depend on Keystone's order.
func pick(entries []providers.Entry, filter v1alpha1.Filter) []providers.Entry {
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

// followDomains suspends and resumes. It leaves an operator's own suspension alone.
func (r *Round) followDomains(
	ctx context.Context, made map[string]*v1alpha1.Tenant, domains []providers.Entry,
) (errs []error) {
	listed := map[string]bool{}
	for _, domain := range domains {
		listed[domain.ID] = true
	}
	for id, before := range made {
		tenant := before.DeepCopy()
		switch {
		case listed[id] && tenant.Annotations[v1alpha1.SuspendedByAnnotation] == r.Provider:
			tenant.Spec.Suspended = false
			delete(tenant.Annotations, v1alpha1.SuspendedByAnnotation)
		case !listed[id] && !tenant.Spec.Suspended:
			// A credential that lost its scope sees fewer domains, so absence is not enough.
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
			Spec: v1alpha1.TenantSpec{Identities: []v1alpha1.Identity{r.identity(domain.ID)}},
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

// create also takes the name for the rest of the round.
func (r *Round) create(ctx context.Context, object client.Object) error {
	if err := r.Client.Create(ctx, object); err != nil {
		return err
	}
	r.Snapshot = r.Snapshot.With(object)
	return nil
}
