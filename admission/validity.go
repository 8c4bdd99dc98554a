package admission

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers/builtin"
)

// validity refuses an invalid object of tenantgate's kinds, and an invalid owner list.
func validity(r *request) error {
	switch r.resource {
	case namespaces:
		return validOwnerList(r)
	case pods:
		// Decoding refuses a quantity that the leader could not add up. The other guards might not decode a resize.
		if r.SubResource == "resize" {
			_, err := r.readWorkload()
			return err
		}
		return nil
	case tenants:
		return ifSpecChanges(r, validTenant)
	case tenantClasses:
		return validClass(r)
	case identityProviders:
		if !r.view.Caller.IsSystem() {
			return refusal.ProviderForbidden.With()
		}
		return ifSpecChanges(r, validProvider)
	case accessPolicies:
		return ifSpecChanges(r, validAccessPolicy)
	case roleTemplates:
		return ifSpecChanges(r, validTemplate)
	case regoPolicies:
		return nil // regoAuthors validates it, after it has checked the author
	}
	// A kind of ours that has no case above gets the checks that all of them share.
	_, err := r.validChange()
	return err
}

func validTenant(r *request, c change[*v1alpha1.Tenant]) error {
	r.warnOfIgnored(c.new)
	before, _ := json.Marshal(c.old.Spec.Owners) // they have only strings
	after, _ := json.Marshal(c.new.Spec.Owners)
	if err := r.ownersFit(len(before), len(after)); err != nil {
		return err
	}
	// The ownership guard refuses a tenant caller's change of these, without showing which classes exist.
	if r.view.Caller.IsSystem() {
		if err := cmp.Or(r.canKeep(c.new.Spec.Objects), validClassChoice(r, c)); err != nil {
			return err
		}
		if from := c.new.Spec.MembersFrom; from != "" &&
			(r.view.Tenant(from) == nil || r.view.Tenant(from).MembersFrom() != "") {
			r.warnings = append(r.warnings, fmt.Sprintf(
				"this tenant is suspended until the Tenant %q exists and has no membersFrom itself", from))
		}
	}
	keepsCreator := equality.Semantic.DeepEqual(c.old.Spec.Creator, c.new.Spec.Creator)
	if r.updates() && c.new.Spec.Creator != nil && !keepsCreator {
		return refusal.CreatorChanged.With()
	}
	// Only a system caller may set identities, or learn which other tenant has one.
	if !r.view.Caller.IsSystem() || equality.Semantic.DeepEqual(c.old.Spec.Identities, c.new.Spec.Identities) {
		return nil
	}
	if i, other := r.view.Contested(c.new.Name, c.new.Spec.Identities); other != nil {
		return refusal.IdentityTaken.With(strconv.Itoa(i), other.Name)
	}
	return nil
}

func validProvider(r *request, c change[*v1alpha1.IdentityProvider]) error {
	if err := builtin.Clash(c.new, r.view.Providers()); err != nil {
		return refusal.ProviderClash.With(err.Error())
	}
	return nil
}

func validAccessPolicy(r *request, c change[*v1alpha1.AccessPolicy]) error {
	if expiry, _ := c.new.Spec.Expiry(); expiry != nil && expiry.Before(time.Now()) {
		r.warnings = append(r.warnings, "spec.expires has passed, so this policy grants nothing")
	}
	for i, rule := range c.new.Spec.Rules {
		if rule.ClusterRole != "" && r.view.Role("", rule.ClusterRole) == nil {
			r.warnings = append(r.warnings, fmt.Sprintf(
				"spec.rules[%d] grants nothing until the ClusterRole %.253q exists", i, rule.ClusterRole))
		}
	}
	return nil
}

func validTemplate(r *request, _ change[*v1alpha1.RoleTemplate]) error {
	addsToTenant := r.creates() && r.namespace != v1alpha1.SystemHome
	if addsToTenant && r.view.CountTemplates(r.namespace) >= v1alpha1.MaxRoleTemplates {
		return refusal.TooManyRoleTemplates.With(strconv.Itoa(v1alpha1.MaxRoleTemplates))
	}
	return nil
}

func validOwnerList(r *request) error {
	c, err := decode[corev1.Namespace](r)
	if err != nil {
		return err
	}
	list, listed := c.new.Annotations[v1alpha1.OwnersAnnotation]
	if !listed || list == c.old.Annotations[v1alpha1.OwnersAnnotation] {
		return nil
	}
	if _, err := v1alpha1.ParseOwners(list); err != nil {
		return refusal.OwnerListInvalid.With(err.Error())
	}
	return r.ownersFit(len(c.old.Annotations[v1alpha1.OwnersAnnotation]), len(list))
}

// Each RoleTemplate copies an owner list into every namespace.
const maxOwnerBytes = 8 << 10

func (r *request) ownersFit(before, after int) error {
	if after > max(before, maxOwnerBytes) && !r.view.Caller.IsSystem() {
		return refusal.OwnerListTooLong.With(strconv.Itoa(maxOwnerBytes >> 10))
	}
	return nil
}

func (r *request) warnOfIgnored(object metav1.Object) {
	if r.options.Ignored != nil {
		r.warnings = append(r.warnings, r.options.Ignored(object)...)
	}
}

func (r *request) notInFiles(object metav1.Object) error {
	if r.creates() && r.options.InFiles != nil && r.options.InFiles(object) {
		return refusal.DefinedInFile.With(r.Kind.Kind, object.GetName())
	}
	return nil
}
