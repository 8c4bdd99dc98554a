package capsule

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/internal/document"
)

const group = "capsule.clastix.io"

// input holds the documents by what they are.
type input struct {
	tenants []*sourceTenant
	owners  []*sourceOwner
	// others has the Namespaces and classes too.
	others []*other
	// spaces maps a namespace to its tenant.
	spaces     map[string]*sourceTenant
	namespaces map[string]*other
}

type sourceTenant struct {
	source
	object[tenantSpec]
	status tenantStatus
	claims []claim
}

type sourceOwner struct {
	source
	object[tenantOwnerSpec]
	used bool
}

// other is an object of which only the metadata is read.
type other struct {
	source
	metav1.PartialObjectMetadata
	used bool
}

func readInput(documents []*document.Document) (*input, error) {
	in := &input{spaces: map[string]*sourceTenant{}, namespaces: map[string]*other{}}
	var errs []error
	for _, doc := range documents {
		errs = append(errs, in.add(doc))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	if len(in.tenants) == 0 {
		errs = []error{errors.New("found no Tenant of " + group)}
		for _, o := range in.others {
			if _, isKnown := otherKinds[o.Kind]; !isKnown && o.GroupVersionKind().Group == group {
				errs = append(errs, o.doc.Errorf([]string{"kind"}, "unknown kind %q", o.Kind))
			}
		}
		return nil, errors.Join(errs...)
	}
	in.assignNamespaces()
	return in, nil
}

func (in *input) add(doc *document.Document) error {
	var header metav1.PartialObjectMetadata
	if err := decodeKnown(doc, &header); err != nil {
		return err
	}
	from := source{doc: doc, title: fmt.Sprintf("%s %q", doc.Kind, header.Name)}
	switch {
	case doc.Kind == "" || doc.APIVersion == "":
		return doc.Errorf([]string{"kind"}, "expected an object with apiVersion and kind")
	case doc.Kind == "Tenant":
		return in.addTenant(from)
	case doc.Kind == "TenantOwner" && doc.GroupVersionKind().Group == group:
		owner := &sourceOwner{source: from}
		in.owners = append(in.owners, owner)
		return decode(&owner.source, &owner.object)
	}
	added := &other{source: from, PartialObjectMetadata: header}
	in.others = append(in.others, added)
	if doc.Kind == "Namespace" && doc.APIVersion == "v1" {
		if earlier := in.namespaces[header.Name]; earlier != nil {
			return doc.Errorf(nil, "%s is already defined at %s", from.title, earlier.doc.Position(nil))
		}
		in.namespaces[header.Name] = added
	}
	return nil
}

func (in *input) addTenant(from source) error {
	if version := from.doc.APIVersion; version != group+"/v1beta1" && version != group+"/v1beta2" {
		return from.doc.Errorf([]string{"apiVersion"},
			"the apiVersion of Capsule's Tenant is %[1]s/v1beta2 or %[1]s/v1beta1; "+
				"export with kubectl get tenants.%[1]s", group)
	}
	tenant := &sourceTenant{source: from}
	observed := struct {
		Status *tenantStatus `json:"status"`
	}{&tenant.status}
	if err := cmp.Or(decode(&tenant.source, &tenant.object), decodeKnown(from.doc, &observed)); err != nil {
		return err
	}
	if earlier := in.tenantNamed(tenant.Name); earlier != nil {
		return from.doc.Errorf(nil, "%s is already defined at %s", from.title, earlier.doc.Position(nil))
	}
	in.tenants = append(in.tenants, tenant)
	return nil
}

func (in *input) tenantNamed(name string) *sourceTenant {
	if i := slices.IndexFunc(in.tenants, func(t *sourceTenant) bool { return t.Name == name }); i >= 0 {
		return in.tenants[i]
	}
	return nil
}

// decodeKnown skips the fields that the target lacks.
func decodeKnown[T any](doc *document.Document, into *T) error {
	if err := json.Unmarshal(doc.JSON, into); err != nil {
		fault := jsonfault.Of(err)
		return doc.Errorf(fault.Path, "%s", fault)
	}
	return nil
}

// otherKinds says what to do about Capsule's kinds that are not imported.
var otherKinds = map[string]struct {
	effect Effect
	advice string
}{
	"CapsuleConfiguration": {Looser, "it can hold limits; compare it with tenantgate's configuration"},
	"GlobalTenantResource": {Looser, "it can hold limits; put its objects in spec.objects of a class"},
	"TenantResource":       {Looser, "it can hold limits; put its objects in spec.objects of the Tenant"},
	"ResourcePool":         {Looser, "give each Tenant its share in spec.quota"},
	"ResourcePoolClaim":    {Looser, "put a ResourceQuota in the namespace"},
	"GlobalResourceQuota":  {Looser, "give each Tenant its share in spec.quota"},
	"GlobalCustomQuota":    {Looser, "spec.quota can count objects, but cannot add up their fields"},
	"CustomQuota":          {Looser, "spec.quota can count objects, but cannot add up their fields"},
	"QuantityLedger":       {Dropped, "it is Capsule's own record"},
	"RuleStatus":           {Dropped, "it is Capsule's own record"},
}

// leftOver returns the findings about the objects that are not Tenants. Call it after the Tenants are converted.
func (in *input) leftOver() (findings []Finding) {
	for _, owner := range in.owners {
		if !owner.used {
			owner.report(Dropped, nil, "no Tenant in the input selects it")
		}
		findings = append(findings, owner.findings...)
	}
	for _, o := range in.others {
		known, isKnown := otherKinds[o.Kind]
		switch isCapsules := o.GroupVersionKind().Group == group; {
		case isCapsules && isKnown:
			o.report(known.effect, nil, "not imported: %s", known.advice)
		case isCapsules:
			o.report(Looser, nil, "unknown kind, which may be a limit")
		case o.used:
		case o.Kind == "Namespace" && capsuleTenantOf(o.Labels) == "":
			// An export of all namespaces has the system's too. They need no change.
		case o.Kind == "Namespace":
			o.report(Dropped, nil, "its Tenant %q is not in the input", capsuleTenantOf(o.Labels))
		default:
			o.report(Dropped, nil, "not one of Capsule's kinds, and no Tenant selects it")
		}
		findings = append(findings, o.findings...)
	}
	return findings
}
