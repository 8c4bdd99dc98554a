package admission

import (
	"cmp"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type identityRef struct {
	Kind      string `json:"kind"`
	Type      string `json:"type"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
}

// cloudIdentity keeps a tenant's clusters off cloud credentials that are not meant for them.
func cloudIdentity(r *request) error {
	if !r.place.IsTenantNamespace() {
		return nil
	}
	kind, known := cloudKinds[r.resource]
	switch {
	case r.resource == azureIdentities:
		return checkAzureIdentity(r)
	case r.resource == vSphereVMs:
		return checkVSphereVM(r)
	case !known:
		return unknownCloudKind(r)
	case kind.mayUse == nil || r.SubResource != "":
		return nil
	}
	c, err := decode[struct {
		Spec struct {
			Ref       identityRef `json:"identityRef"`
			OCMSecret identityRef `json:"credentialsSecretRef"`
		} `json:"spec"`
	}](r)
	if err != nil {
		return err
	}
	ref := c.new.Spec.Ref
	switch {
	case kind.usesOCM && c.new.Spec.OCMSecret.Name == "" && (r.creates() || c.old.Spec.OCMSecret.Name != ""):
		return refusal.CloudIdentityRequired.With("spec.credentialsSecretRef")
	case r.updates() && ref == c.old.Spec.Ref, ref == identityRef{} && kind.inherits:
		return nil
	case ref.Name == "":
		return refusal.CloudIdentityRequired.With("spec.identityRef")
	}
	if ok, err := kind.mayUse(r, ref); ok || err != nil {
		return err
	}
	// Another tenant's identity and a missing one get the same refusal.
	return refusal.CloudIdentityForbidden.With(r.namespace, ref.Name)
}

// identities reads the identity of that name. Without a name, it reads at least all of the operator's.
// It returns nothing if the CRD does not exist.
func (r *request) identities(resource schema.GroupResource, namespace, name string) ([]cloudCredential, error) {
	stored, err := r.source.LookUpObjects(r.ctx,
		tenancy.Lookup{Namespace: namespace, Payer: cmp.Or(r.place.Tenant, r.view.Caller.Tenant).Name}, resource, name)
	var identities []cloudCredential
	for _, raw := range stored {
		if read := (cloudCredential{}); json.Unmarshal(raw, &read) == nil {
			identities = append(identities, read)
		}
	}
	return identities, err
}

func mayUseAzure(r *request, ref identityRef) (bool, error) {
	home := r.view.PlaceOf(cmp.Or(ref.Namespace, r.namespace))
	own := home.Name == r.namespace || home.Tenant == r.place.Tenant
	if cmp.Or(ref.Kind, "AzureClusterIdentity") != "AzureClusterIdentity" || !own && !home.Tenant.IsSystem() {
		return false, nil
	}
	found, err := r.identities(azureIdentities, home.Name, ref.Name)
	if len(found) == 0 {
		// "clusterctl move" may create a cluster first. What appears there later is the tenant's own.
		return own && err == nil, err
	}
	return found[0].azureAllows(r.place.Namespace), nil
}

// mayUseAWS checks every hop of a chain of roles, as the provider does.
func mayUseAWS(r *request, ref identityRef) (bool, error) {
	const maxHops = 8
	for hop := range maxHops {
		resource, known := awsIdentities[ref.Kind]
		if !known || ref.Name == "" {
			return false, nil
		}
		found, err := r.identities(resource, "", ref.Name)
		if len(found) == 0 {
			return false, err
		}
		// The provider creates the controller identity for all namespaces, and uses it where none is named.
		// A tenant's namespace may use it only if its list or selector names that namespace.
		mustBeNamed := hop == 0 && ref.Kind == "AWSClusterControllerIdentity"
		if !found[0].awsAllows(r.place.Namespace, mustBeNamed) {
			return false, nil
		}
		if found[0].Spec.Source == nil {
			return true, nil
		}
		ref = *found[0].Spec.Source
	}
	return false, nil
}

func mayUseOpenStack(r *request, ref identityRef) (bool, error) {
	if ref.Type != "ClusterIdentity" {
		return cmp.Or(ref.Type, "Secret") == "Secret", nil // of the same namespace
	}
	found, err := r.identities(openStackIdentities, "", ref.Name)
	if len(found) == 0 {
		return false, err
	}
	selector := found[0].Spec.NamespaceSelector
	return selector == nil || selects(selector, r.place.Namespace), nil
}

func mayUseVSphere(r *request, ref identityRef) (bool, error) {
	if ref.Kind != "VSphereClusterIdentity" {
		return ref.Kind == "Secret", nil // of the same namespace
	}
	found, err := r.identities(vSphereIdentities, "", ref.Name)
	if len(found) == 0 || found[0].Spec.Allowed == nil {
		return false, err
	}
	selector := found[0].Spec.Allowed.Selector
	return selector == nil || selects(selector, r.place.Namespace), nil
}

// checkVSphereVM lets only the provider write VSphereVMs. If the provider cannot find a VM's cluster, it signs in to
// the VM's spec.server with its own password.
func checkVSphereVM(r *request) error {
	if r.view.Caller.IsSystem() || r.changesOnlyLifecycle() {
		return nil
	}
	return refusal.VSphereVMForbidden.With()
}

// cloudSelectorKey returns one of the labels by which an operator's identity
// picks its namespaces, or "". A tenant that set such a label could give itself that identity.
func (r *request) cloudSelectorKey(labels []string) (string, error) {
	if len(labels) == 0 {
		return "", nil
	}
	for _, resource := range append(slices.Collect(maps.Values(awsIdentities)), azureIdentities, openStackIdentities,
		vSphereIdentities) {
		all, err := r.identities(resource, "", "")
		if err != nil {
			return "", err
		}
		for _, identity := range all {
			i := slices.IndexFunc(labels, identity.selectsBy)
			if i >= 0 && !r.view.PlaceOf(identity.Metadata.Namespace).IsTenantNamespace() {
				return labels[i], nil
			}
		}
	}
	return "", nil
}
