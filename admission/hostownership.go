package admission

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/refusal"
)

const maxAddedHosts = 100

// hostOwnership claims the hosts that a write adds for the namespace's tenant, or refuses the write.
func hostOwnership(r *request) error {
	if r.options.Hosts == nil || r.SubResource != "" || !r.place.IsTenantNamespace() {
		return nil
	}
	claim, err := r.hostClaim()
	if err != nil || len(claim.Hosts) == 0 {
		return err
	}
	if err := checkClaimable(claim.Hosts); err != nil {
		return err
	}
	err = r.options.Hosts.Claim(r.ctx, claim, r.DryRun != nil && *r.DryRun)
	if taken, ok := errors.AsType[*hosts.Taken](err); ok {
		return refusal.HostTaken.With(taken.Host, claim.Tenant)
	} else if errors.Is(err, hosts.ErrBusy) {
		return refusal.HostsBusy.With(err.Error())
	}
	return err
}

func (r *request) hostClaim() (hosts.Claim, error) {
	c, err := decode[metav1.PartialObjectMetadata](r)
	if err != nil {
		return hosts.Claim{}, err
	}
	names, _, err := hosts.Of(r.resource, r.Object.Raw)
	if err != nil {
		return hosts.Claim{}, refusal.ObjectUnreadable.With(jsonfault.Of(err).String())
	}
	claim := hosts.Claim{
		Tenant: r.place.Tenant.Name, Hosts: names,
		Resource: r.resource, Namespace: r.namespace, Name: c.new.Name, UID: c.new.UID,
	}
	if r.updates() {
		// An old object that cannot be read holds no hosts, so the update that repairs it claims them all.
		before, _, _ := hosts.Of(r.resource, r.OldObject.Raw)
		claim.Hosts, claim.UID = added(before, names), c.old.UID
		claim.Base, _ = strconv.ParseUint(c.old.ResourceVersion, 10, 64) // an object from a file has none
	}
	return claim, nil
}

func checkClaimable(names []string) error {
	if len(names) > maxAddedHosts {
		return refusal.TooManyHosts.With(strconv.Itoa(maxAddedHosts))
	}
	for _, name := range names {
		domain, isWildcard := strings.CutPrefix(name, "*.")
		if name == "*" || isWildcard && !strings.Contains(domain, ".") {
			return refusal.WildcardTooWide.With(name)
		}
		// A CRD's schema may accept any text, and all tenants share the room for claims.
		if len(validation.IsDNS1123Subdomain(domain)) > 0 {
			return refusal.ObjectInvalid.With(fmt.Sprintf("the host %.253q is not a DNS name", name))
		}
	}
	return nil
}
