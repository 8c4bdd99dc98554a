package copies

import (
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// A source does not name the class. A tenant that changes its class then keeps each copy that both classes have.
const (
	objectsPrefix = "spec.objects/"
	secretsPrefix = "spec.secrets/"
)

// fromObjects returns the copies of spec.objects.
func fromObjects(place tenancy.Place) (all []desiredCopy) {
	for _, written := range place.Tenant.Spec.Objects {
		source := &unstructured.Unstructured{}
		_ = source.UnmarshalJSON(written.Raw) // a tenant with an unreadable object is broken, and is not kept
		source.Object = expandFields(source.Object, func(text string) string {
			return place.Tenant.Expand(text, place.Name)
		})
		id := source.GroupVersionKind().GroupKind().String() + "/" + source.GetName()
		all = append(all, withRole(mark(stripped(source), managedSettings, objectsPrefix+id), objectsPrefix))
	}
	return all
}

// expandFields replaces the variables in each key and each string of parsed JSON.
func expandFields(fields map[string]any, expand func(string) string) map[string]any {
	expanded := make(map[string]any, len(fields))
	for key, value := range fields {
		expanded[expand(key)] = expandValue(value, expand)
	}
	return expanded
}

func expandValue(value any, expand func(string) string) any {
	switch v := value.(type) {
	case string:
		return expand(v)
	case map[string]any:
		return expandFields(v, expand)
	case []any:
		for i := range v {
			v[i] = expandValue(v[i], expand)
		}
	}
	return value
}

// fromSecrets returns the copies of spec.secrets. The copy of a Secret that has been deleted is deleted too.
func (k *Keeper) fromSecrets(place tenancy.Place) (all []desiredCopy) {
	for _, name := range place.Tenant.Spec.Secrets {
		want := desiredCopy{copyKey: copyKey{secretKind, secretsPrefix + name}}
		switch secret, err := k.SystemSecret(name); {
		case err != nil:
			want.fault = err
		case secret == nil:
			want.fault, want.isGone = fmt.Errorf("there is no such Secret in %s", v1alpha1.SystemHome), true
		case secret.Type == corev1.SecretTypeServiceAccountToken:
			want.fault, want.isGone = errors.New("a service account's token cannot be copied"), true
		default:
			want = mark(toUnstructured(secretKind, name, &corev1.Secret{Type: secret.Type, Data: secret.Data}),
				managedSettings, want.source)
		}
		all = append(all, want)
	}
	return all
}
