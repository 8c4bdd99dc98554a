package admission

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

var (
	azureIdentities     = schema.GroupResource{Group: infrastructure, Resource: "azureclusteridentities"}
	openStackIdentities = schema.GroupResource{Group: infrastructure, Resource: "openstackclusteridentities"}
	vSphereIdentities   = schema.GroupResource{Group: infrastructure, Resource: "vsphereclusteridentities"}
	awsIdentities       = map[string]schema.GroupResource{
		"AWSClusterControllerIdentity": {Group: infrastructure, Resource: "awsclustercontrolleridentities"},
		"AWSClusterRoleIdentity":       {Group: infrastructure, Resource: "awsclusterroleidentities"},
		"AWSClusterStaticIdentity":     {Group: infrastructure, Resource: "awsclusterstaticidentities"},
	}
)

// cloudCredential reads the identities of all providers, which disagree on what an absent field means.
type cloudCredential struct {
	APIVersion string `json:"apiVersion"`
	Metadata   struct {
		Namespace string `json:"namespace"`
	} `json:"metadata"`
	Spec struct {
		Allowed           *allowedNamespaces    `json:"allowedNamespaces"`
		NamespaceSelector *metav1.LabelSelector `json:"namespaceSelector"`
		Source            *identityRef          `json:"sourceIdentityRef"`

		Type            string                 `json:"type"`
		ClientID        string                 `json:"clientID"`
		TenantID        string                 `json:"tenantID"`
		ClientSecret    corev1.SecretReference `json:"clientSecret"`
		CertPath        string                 `json:"certPath"`
		CredentialsPath string                 `json:"userAssignedIdentityCredentialsPath"`
	} `json:"spec"`
}

// allowedNamespaces keeps nil and empty apart: "{}" is all, and "{list: []}" none.
type allowedNamespaces struct {
	List     []string              `json:"list"`
	Selector *metav1.LabelSelector `json:"selector"`
}

// UnmarshalJSON also reads Azure's first shape: a bare list, in which empty is all.
func (a *allowedNamespaces) UnmarshalJSON(raw []byte) error {
	type fields allowedNamespaces
	if raw[0] != '[' {
		return json.Unmarshal(raw, (*fields)(a))
	}
	err := json.Unmarshal(raw, &a.List)
	if len(a.List) == 0 {
		a.List = nil
	}
	return err
}

func (a *allowedNamespaces) hasSelector() bool {
	return a.Selector != nil && len(a.Selector.MatchLabels)+len(a.Selector.MatchExpressions) > 0
}

func (a *allowedNamespaces) names(namespace *tenancy.Namespace) bool {
	return slices.Contains(a.List, namespace.Name) || a.hasSelector() && selects(a.Selector, namespace)
}

func (c *cloudCredential) azureAllows(namespace *tenancy.Namespace) bool {
	allowed := c.Spec.Allowed
	if allowed == nil {
		return strings.HasSuffix(c.APIVersion, "/v1alpha3")
	}
	return allowed.List == nil && allowed.Selector == nil || allowed.names(namespace)
}

func (c *cloudCredential) awsAllows(namespace *tenancy.Namespace, mustBeNamed bool) bool {
	allowed := c.Spec.Allowed
	return allowed != nil && (allowed.List == nil && !allowed.hasSelector() && !mustBeNamed || allowed.names(namespace))
}

func (c *cloudCredential) selectsBy(label string) bool {
	selector := c.Spec.NamespaceSelector
	if c.Spec.Allowed != nil {
		selector = c.Spec.Allowed.Selector
	}
	if selector == nil {
		return false
	}
	_, matched := selector.MatchLabels[label]
	return matched || slices.ContainsFunc(selector.MatchExpressions, func(e metav1.LabelSelectorRequirement) bool {
		return e.Key == label
	})
}

func selects(written *metav1.LabelSelector, namespace *tenancy.Namespace) bool {
	selector, err := metav1.LabelSelectorAsSelector(written)
	return err == nil && selector.Matches(labels.Set(namespace.Labels))
}

// The other types sign in as the controller or its node, under any client id that is asked for.
var azureTypesWithASecret = []string{"ServicePrincipal", "ManualServicePrincipal", "ServicePrincipalCertificate"}

// checkAzureIdentity does not need the Secret to exist: "clusterctl move" brings it later.
func checkAzureIdentity(r *request) error {
	c, err := decode[cloudCredential](r)
	if err != nil {
		return err
	}
	// allowedNamespaces does not matter, because mayUseAzure keeps other tenants from using the identity.
	c.old.Spec.Allowed, c.new.Spec.Allowed = nil, nil
	switch spec := c.new.Spec; {
	case r.updates() && reflect.DeepEqual(c.old.Spec, spec):
		return nil
	case spec.CertPath != "" || spec.CredentialsPath != "":
		return refusal.CloudIdentityNamesFiles.With()
	case !slices.Contains(azureTypesWithASecret, spec.Type):
		return refusal.CloudIdentityType.With(fmt.Sprintf("%q", azureTypesWithASecret))
	case spec.ClientID == "" || spec.TenantID == "" || spec.ClientSecret.Name == "":
		return refusal.CloudIdentityIncomplete.With(spec.Type)
	case r.view.PlaceOf(spec.ClientSecret.Namespace).Tenant != r.place.Tenant:
		return refusal.CloudSecretOutsideTenant.With(r.place.Tenant.Name)
	}
	return nil
}
