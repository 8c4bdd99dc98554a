package admission

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apiserver/pkg/authentication/serviceaccount"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/rego"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A deployer is a service account that is bound to admin. Authorization lets it create and patch namespaces, because
// "helm install --create-namespace" does so whether or not the namespace exists. These checks limit it to that.

// createsAsDeployer reports whether the caller may create the tenant's namespaces only because it is a deployer.
func (r *request) createsAsDeployer(tenant *tenancy.Tenant) bool {
	_, deploys := r.view.DeploysIn(r.view.Caller, tenancy.Place{Tenant: tenant})
	return deploys && tenant.Inactive() == nil && !r.mayCreateNamespaces(tenant)
}

// existsForDeployer returns the error that Helm 3 ignores, if the caller deploys in a namespace of that name.
func (r *request) existsForDeployer(name string) error {
	if _, deploys := r.view.DeploysIn(r.view.Caller, r.view.PlaceOf(name)); deploys {
		return alreadyExists{apierrors.NewAlreadyExists(namespaces, name)}
	}
	return nil
}

// deployerUpdate lets a service account without a grant add only the label "name", which Helm 4 applies to an existing
// namespace. It does not ask whether the account is a deployer: the API server may have cached an allow from when
// it was.
func deployerUpdate(r *request, c *change[corev1.Namespace], place tenancy.Place) error {
	if !strings.HasPrefix(r.UserInfo.Username, serviceaccount.ServiceAccountUsernamePrefix) ||
		r.mayUpdateNamespace(place) {
		return nil
	}
	labels := slices.DeleteFunc(changedKeys(c.old.Labels, c.new.Labels), func(key string) bool {
		return key == "name" && c.new.Labels[key] == c.old.Name
	})
	if len(labels) > 0 || len(changedKeys(c.old.Annotations, c.new.Annotations)) > 0 ||
		!slices.Equal(c.old.Finalizers, c.new.Finalizers) ||
		!equality.Semantic.DeepEqual(c.old.OwnerReferences, c.new.OwnerReferences) {
		return refusal.DeployerOnly.With(c.old.Name)
	}
	return nil
}

func (r *request) mayUpdateNamespace(place tenancy.Place) bool {
	return slices.ContainsFunc([]string{"update", "patch"}, func(verb string) bool {
		write := authorizer.AttributesRecord{
			User: r.view.Caller.User, ResourceRequest: true, Verb: verb, APIVersion: "v1",
			Resource: namespaces.Resource, Namespace: place.Name, Name: place.Name,
		}
		for grant := range r.view.ClusterRBAC(r.view.Caller, place) {
			if grant.Allows(write) {
				return true
			}
		}
		return r.isGranted(place, write) || r.view.Caller.InOwnSpace(place) &&
			r.view.Judge(r.ctx, r.source, &rego.Review{Access: write}, place, false).AllowedBy != nil
	})
}
