package v1alpha1

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/tenantgate/tenantgate/api/jsonfault"
)

// Each object is written into every namespace.
const maxObjects = 50

// checkedKinds are decoded strictly. The API server would drop a misspelt field from the copies without an error.
var checkedKinds = map[schema.GroupVersionKind]runtime.Object{
	corev1.SchemeGroupVersion.WithKind("ConfigMap"):           &corev1.ConfigMap{},
	corev1.SchemeGroupVersion.WithKind("LimitRange"):          &corev1.LimitRange{},
	corev1.SchemeGroupVersion.WithKind("ResourceQuota"):       &corev1.ResourceQuota{},
	corev1.SchemeGroupVersion.WithKind("Secret"):              &corev1.Secret{},
	corev1.SchemeGroupVersion.WithKind("ServiceAccount"):      &corev1.ServiceAccount{},
	networkingv1.SchemeGroupVersion.WithKind("NetworkPolicy"): &networkingv1.NetworkPolicy{},
	rbacv1.SchemeGroupVersion.WithKind("Role"):                &rbacv1.Role{},
	rbacv1.SchemeGroupVersion.WithKind("RoleBinding"):         &rbacv1.RoleBinding{},
}

func validateObjects(path *field.Path, objects []runtime.RawExtension) (errs field.ErrorList) {
	if len(objects) > maxObjects {
		return field.ErrorList{field.TooMany(path, len(objects), maxObjects)}
	}
	seen := map[string]bool{}
	for i, object := range objects {
		at := path.Index(i)
		var header metav1.PartialObjectMetadata
		if err := json.Unmarshal(object.Raw, &header); err != nil {
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, jsonfault.Of(err).String()))
			continue
		}
		errs = append(errs, validateHeader(at, &header)...)
		errs = append(errs, validateVariables(at, object.Raw)...)
		if sample, checked := checkedKinds[header.GroupVersionKind()]; checked {
			if err := json.Unmarshal(object.Raw, sample.DeepCopyObject(), json.RejectUnknownMembers(true)); err != nil {
				errs = append(errs, field.Invalid(at, field.OmitValueType{}, jsonfault.Of(err).String()))
			}
		}
		id := header.GroupVersionKind().GroupKind().String() + "/" + header.Name
		if seen[id] {
			errs = append(errs, field.Duplicate(at.Child("metadata", "name"), header.Name))
		}
		seen[id] = true
	}
	return errs
}

func validateHeader(path *field.Path, header *metav1.PartialObjectMetadata) (errs field.ErrorList) {
	if header.GroupVersionKind().Version == "" {
		errs = append(errs, field.Required(path.Child("apiVersion"), "such as v1 or networking.k8s.io/v1"))
	}
	if header.Kind == "" {
		errs = append(errs, field.Required(path.Child("kind"), ""))
	}
	if header.Name == "" {
		errs = append(errs, field.Required(path.Child("metadata", "name"), ""))
	}
	if header.Namespace != "" {
		errs = append(errs, field.Forbidden(path.Child("metadata", "namespace"),
			"the object is kept in each of the tenant's namespaces"))
	}
	return errs
}

// validateVariables checks each key and each string of an object.
func validateVariables(path *field.Path, object []byte) (errs field.ErrorList) {
	decoder := jsontext.NewDecoder(bytes.NewReader(object))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '"' {
			continue
		}
		if causes := unknownVariables(token.String()); len(causes) > 0 {
			at := path.Child(strings.ReplaceAll(strings.TrimPrefix(string(decoder.StackPointer()), "/"), "/", "."))
			errs = append(errs, field.Invalid(at, field.OmitValueType{}, causes[0]))
		}
	}
	return errs
}
