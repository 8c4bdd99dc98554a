package capsule

import (
	"encoding/json"
	"slices"
	"strconv"

	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

func (c *conversion) objects() {
	for i, limits := range c.Spec.LimitRanges.Items {
		keepSpec(c, specPath.Child("limitRanges", "items").Index(i), "v1", "LimitRange", limits)
	}
	for i, policy := range c.Spec.NetworkPolicies.Items {
		path := specPath.Child("networkPolicies", "items").Index(i)
		var peers []networkingv1.NetworkPolicyPeer
		for _, rule := range policy.Ingress {
			peers = append(peers, rule.From...)
		}
		for _, rule := range policy.Egress {
			peers = append(peers, rule.To...)
		}
		c.checkSelector(path, &policy.PodSelector)
		for _, peer := range peers {
			c.selectByOurLabel(peer.NamespaceSelector)
			c.checkSelector(path, peer.NamespaceSelector)
			c.checkSelector(path, peer.PodSelector)
		}
		keepSpec(c, path, networkingv1.SchemeGroupVersion.String(), "NetworkPolicy", policy)
	}
}

// selectByOurLabel replaces Capsule's tenant label, which new namespaces will not have. The tenant's own name becomes
// a variable, so that tenants can share the policy in a class.
func (c *conversion) selectByOurLabel(selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	general := func(tenant string) string {
		if name, _ := c.fixedText(tenant); name == c.Name {
			return v1alpha1.TenantVariable
		}
		return tenant
	}
	for _, key := range []string{tenantLabel, newTenantLabel} {
		if tenant, ok := selector.MatchLabels[key]; ok && selector.MatchLabels[v1alpha1.TenantKey] == "" {
			delete(selector.MatchLabels, key)
			selector.MatchLabels[v1alpha1.TenantKey] = general(tenant)
		}
	}
	for i := range selector.MatchExpressions {
		if term := &selector.MatchExpressions[i]; term.Key == tenantLabel || term.Key == newTenantLabel {
			term.Key = v1alpha1.TenantKey
			for j, tenant := range term.Values {
				term.Values[j] = general(tenant)
			}
		}
	}
}

func (c *conversion) checkSelector(path *field.Path, selector *metav1.LabelSelector) {
	if selector == nil {
		return
	}
	keys := sortedKeys(selector.MatchLabels)
	for _, term := range selector.MatchExpressions {
		keys = append(keys, term.Key)
	}
	if i := slices.IndexFunc(keys, isCapsulesKey); i >= 0 {
		c.report(Looser, path, "it selects by the label %s, which nothing sets or protects without Capsule", keys[i])
	}
}

// keepSpec keeps an object with the given spec in each of the tenant's namespaces.
func keepSpec[Spec any](c *conversion, path *field.Path, apiVersion, kind string, spec Spec) {
	c.keep(path, &specOnly[Spec]{
		metav1.TypeMeta{APIVersion: apiVersion, Kind: kind},
		metav1.ObjectMeta{Name: "imported-" + strconv.Itoa(len(c.settings.Objects))},
		spec,
	})
}

// specOnly is an object without the empty status that some of Kubernetes' types print.
type specOnly[Spec any] struct {
	metav1.TypeMeta
	metav1.ObjectMeta `json:"metadata"`

	Spec Spec `json:"spec"`
}

func (c *conversion) keep(path *field.Path, object metav1.Object) {
	// The newer JSON package would leave out an empty selector, which selects everything.
	encoded, err := json.Marshal(object)
	if err != nil {
		c.fail(path, "%v", err)
		return
	}
	kept := runtime.RawExtension{Raw: encoded}
	if fault := faultOf(v1alpha1.Settings{Objects: []runtime.RawExtension{kept}}); fault != "" {
		c.report(Looser, path, "left out: %s", fault)
		return
	}
	c.settings.Objects = append(c.settings.Objects, kept)
}
