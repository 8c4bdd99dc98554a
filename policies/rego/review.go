package rego

import (
	"bytes"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/open-policy-agent/opa/v1/ast"
	admissionv1 "k8s.io/api/admission/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Review is the request that policies are evaluated for. It is not safe for concurrent use.
type Review struct {
	// Exactly one of these is set.
	Access    authorizer.Attributes
	Admission *admissionv1.AdmissionRequest

	// Namespace is the namespace that the request acts on or in. Its name is empty if there is none.
	Namespace     Namespace
	AllNamespaces bool
	// Caller is the caller's tenant. Target is the tenant that owns what is acted on, or nil if no single tenant does.
	Caller, Target *Tenant
	Unknown        Unknown
	// UnreadableKinds lists the kinds that are missing from a tenant's inventory because they could not be read.
	UnreadableKinds []string
	// Now is time.now_ns.
	Now time.Time

	objects []metadata
}

// Unknown marks the parts of a Review that are not known, because a Tenant or a Namespace is broken or missing.
// To fail closed, a selector on such a part matches, a policy that reads it fails, and no policy allows.
type Unknown struct{ Caller, Target, Namespace bool }

var errUnknownInput = errors.New("it reads a Tenant or a namespace that is broken or missing")

// faultFor returns an error if the program may read a part of the review that is unknown.
func (u Unknown) faultFor(p *program) error {
	if u.Caller && p.readsCaller || u.Target && p.readsTarget || u.Namespace && p.readsNamespace {
		return errUnknownInput
	}
	return nil
}

// Tenant is a tenant as policies see it.
type Tenant struct {
	Name   string            `json:"name"`
	Labels map[string]string `json:"labels"`
}

// Namespace is a namespace as policies see it.
type Namespace struct {
	Name        string            `json:"name"`
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

type metadata struct {
	Name         string            `json:"name"`
	GenerateName string            `json:"generateName"`
	Labels       map[string]string `json:"labels"`
}

func (r *Review) target() v1alpha1.RegoTarget {
	if r.Access != nil {
		return v1alpha1.AuthorizationTarget
	}
	return v1alpha1.AdmissionTarget
}

func (r *Review) kind() schema.GroupKind {
	return schema.GroupKind{Group: r.Admission.Kind.Group, Kind: r.Admission.Kind.Kind}
}

func (r *Review) isAboutNamespace() bool {
	if r.Access != nil {
		return r.Access.GetAPIGroup() == "" && r.Access.GetResource() == "namespaces"
	}
	return r.kind() == namespaceKind
}

// metadata returns the metadata of the new object and of the old object, leaving out one that is absent.
func (r *Review) metadata() []metadata {
	if r.objects != nil {
		return r.objects
	}
	for _, raw := range [][]byte{r.Admission.Object.Raw, r.Admission.OldObject.Raw} {
		var object struct {
			Metadata metadata `json:"metadata"`
		}
		if len(raw) > 0 {
			_ = json.Unmarshal(raw, &object) // the API server has already decoded it
			r.objects = append(r.objects, object.Metadata)
		}
	}
	return r.objects
}

// accessInput keeps its empty fields. In Rego, a comparison with an absent field is undefined, so it denies nothing.
type accessInput struct {
	User        string              `json:"user"`
	UID         string              `json:"uid"`
	Groups      []string            `json:"groups"`
	Extra       map[string][]string `json:"extra"`
	Resource    *resourceInput      `json:"resourceAttributes,omitzero"`
	NonResource *pathInput          `json:"nonResourceAttributes,omitzero"`
}

type resourceInput struct {
	Verb        string `json:"verb"`
	Group       string `json:"group"`
	Version     string `json:"version"`
	Resource    string `json:"resource"`
	Subresource string `json:"subresource"`
	Namespace   string `json:"namespace"`
	Name        string `json:"name"`
}

type pathInput struct {
	Verb string `json:"verb"`
	Path string `json:"path"`
}

func accessInputOf(a authorizer.Attributes) accessInput {
	who := a.GetUser()
	input := accessInput{User: who.GetName(), UID: who.GetUID(), Groups: who.GetGroups(), Extra: who.GetExtra()}
	if a.IsResourceRequest() {
		input.Resource = &resourceInput{
			a.GetVerb(), a.GetAPIGroup(), a.GetAPIVersion(), a.GetResource(), a.GetSubresource(), a.GetNamespace(),
			a.GetName(),
		}
	} else {
		input.NonResource = &pathInput{a.GetVerb(), a.GetPath()}
	}
	return input
}

// admissionInput is the AdmissionRequest as Gatekeeper shows it. It omits the same empty fields.
type admissionInput struct {
	UID             string                       `json:"uid"`
	Kind            metav1.GroupVersionKind      `json:"kind"`
	Resource        metav1.GroupVersionResource  `json:"resource"`
	SubResource     string                       `json:"subResource,omitempty"`
	RequestKind     *metav1.GroupVersionKind     `json:"requestKind,omitempty"`
	RequestResource *metav1.GroupVersionResource `json:"requestResource,omitempty"`
	RequestSub      string                       `json:"requestSubResource,omitempty"`
	Name            string                       `json:"name,omitempty"`
	Namespace       string                       `json:"namespace,omitempty"`
	Operation       admissionv1.Operation        `json:"operation"`
	UserInfo        authenticationv1.UserInfo    `json:"userInfo"`
	Object          jsontext.Value               `json:"object"`
	OldObject       jsontext.Value               `json:"oldObject"`
	Options         jsontext.Value               `json:"options"`
	DryRun          *bool                        `json:"dryRun,omitempty"`
	NamespaceObject *namespaceObject             `json:"namespaceObject,omitempty"`
}

type namespaceObject struct {
	APIVersion string    `json:"apiVersion"`
	Kind       string    `json:"kind"`
	Metadata   Namespace `json:"metadata"`
}

func (r *Review) admissionInput() admissionInput {
	a := r.Admission
	input := admissionInput{
		string(a.UID), a.Kind, a.Resource, a.SubResource, a.RequestKind, a.RequestResource, a.RequestSubResource,
		a.Name, a.Namespace, a.Operation, a.UserInfo, a.Object.Raw, a.OldObject.Raw, a.Options.Raw, a.DryRun, nil,
	}
	if a.Operation == admissionv1.Delete {
		input.Object = input.OldObject
	}
	if r.isAboutNamespace() {
		input.Namespace = ""
	} else if r.Namespace.Name != "" {
		input.NamespaceObject = &namespaceObject{"v1", "Namespace", r.Namespace}
	}
	return input
}

type inputDocument[T any] struct {
	Review T       `json:"review"`
	Caller *Tenant `json:"callerTenant"`
	Target *Tenant `json:"targetTenant"`
}

// encode returns the input as JSON, without the parameters, which differ for each policy.
func (r *Review) encode(caller *Tenant) ([]byte, error) {
	if r.Access != nil {
		return json.Marshal(inputDocument[accessInput]{accessInputOf(r.Access), caller, r.Target})
	}
	return json.Marshal(inputDocument[admissionInput]{r.admissionInput(), caller, r.Target})
}

// parse converts JSON to a Rego value. An empty document becomes an empty object.
func parse(document []byte) (*ast.Term, error) {
	if len(document) == 0 {
		return ast.ObjectTerm(), nil
	}
	value, err := ast.ValueFromReader(bytes.NewReader(document))
	if err != nil {
		return nil, err
	}
	return ast.NewTerm(value), nil
}

var parametersKey = ast.StringTerm("parameters")

// withParameters returns the input for one policy. Policies share the converted review, because converting it costs as
// much as a dozen evaluations.
func withParameters(shared, parameters *ast.Term) ast.Object {
	input := ast.NewObject(ast.Item(parametersKey, parameters))
	if fields, ok := shared.Value.(ast.Object); ok {
		fields.Foreach(input.Insert)
	}
	return input
}
