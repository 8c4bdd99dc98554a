package copies

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// ensure creates or repairs one copy, and returns its name. current is nil if the informer has not seen the copy.
func (k *Keeper) ensure(
	ctx context.Context, want desiredCopy, current *unstructured.Unstructured, roleNames map[string]string,
) (string, error) {
	if want.object == nil {
		if current == nil {
			return "", want.fault
		}
		return current.GetName(), want.fault
	}
	// Until the informer has synced, an existing copy could be missed and created a second time.
	if synced := k.synced[want.kind]; synced == nil {
		return "", fmt.Errorf("the kind %s is not among policy.publishKinds", want.kind.Kind)
	} else if !synced() {
		return "", fmt.Errorf("the copies of the kind %s cannot be listed yet", want.kind.Kind)
	}
	if name, copied := roleNames[want.role]; copied {
		// Do not fall back to the source's name: a Role of that name could be the tenant's own.
		if name == "" {
			return "", errors.New("the Role that it binds has not been copied yet")
		}
		_ = unstructured.SetNestedField(want.object.Object, name, "roleRef", "name") // cannot fail for a RoleBinding
	}
	hash := digestOf(want.object)
	if current != nil && k.isCurrent(hash, current) {
		return current.GetName(), nil
	}
	// The controller's writes skip admission, and a tenant must not get past a namespace's policies that way.
	if want.payer != nil {
		if err := k.Judge(ctx, kinds.ResourceOf(want.kind).Resource, want.object); err != nil {
			return "", err
		}
	}
	resource, err := k.cluster.ResourceOf(ctx, want.kind)
	if err != nil {
		return "", err
	}
	stored, err := k.store(ctx, resource.Namespace(want.object.GetNamespace()), want, current)
	if err != nil {
		return "", err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.written[stored.GetUID()] = writeRecord{hash, stored.GetResourceVersion()}
	return stored.GetName(), nil
}

func (k *Keeper) isCurrent(want string, current *unstructured.Unstructured) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.written[current.GetUID()] == writeRecord{want, current.GetResourceVersion()} ||
		current.GetAnnotations()[digestKey] == want
}

func (k *Keeper) store(
	ctx context.Context, api dynamic.ResourceInterface, want desiredCopy, current *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if current == nil {
		created, err := k.create(ctx, api, want, want.object)
		if !apierrors.IsAlreadyExists(err) {
			return created, err
		}
		// The object may be this copy after all: the informer may lag, or somebody may have removed the label.
		if current, err = want.findUncached(ctx, api); err != nil {
			return nil, err
		}
	}
	next := want.object.DeepCopy()
	if current == nil {
		// The tenant has its own object of this name. Leave that alone, and use a name that the tenant cannot predict.
		next.SetGenerateName(fmt.Sprintf("%.50s-", strings.ReplaceAll(next.GetName(), ".", "-")))
		next.SetName("")
		return k.create(ctx, api, want, next)
	}
	next.SetName(current.GetName())
	next.SetResourceVersion(current.GetResourceVersion())
	updated, err := api.Update(ctx, next, metav1.UpdateOptions{})
	// An immutable field such as roleRef has changed. Delete and recreate the copy, but only if a dry run shows that
	// the new one is acceptable.
	if apierrors.IsInvalid(err) {
		_, dryRunErr := api.Create(ctx, want.object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if dryRunErr == nil || apierrors.IsAlreadyExists(dryRunErr) {
			if err = k.remove(ctx, current); err == nil {
				return k.store(ctx, api, want, nil)
			}
		}
	}
	return updated, err
}

func (k *Keeper) create(
	ctx context.Context, api dynamic.ResourceInterface, want desiredCopy, object *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
	if want.payer != nil {
		resource, slot := kinds.ResourceOf(want.kind).GroupResource(), object.DeepCopy()
		// A generated name must not share the reservation of the object that has the preferred name.
		slot.SetName(cmp.Or(object.GetName(), object.GetGenerateName()))
		switch err := k.Reserve(ctx, want.payer, resource, slot); {
		case errors.Is(err, quota.ErrExists):
			return nil, apierrors.NewAlreadyExists(resource, object.GetName())
		case err != nil:
			return nil, fmt.Errorf("the copy does not fit in the tenant's quota: %w", err)
		}
	}
	return api.Create(ctx, object, metav1.CreateOptions{})
}

// findUncached asks the API server for the copy, first by label and then by name. It returns nil if there is none.
func (want desiredCopy) findUncached(
	ctx context.Context, api dynamic.ResourceInterface,
) (*unstructured.Unstructured, error) {
	for _, options := range []metav1.ListOptions{
		{LabelSelector: v1alpha1.ManagedLabel},
		{FieldSelector: fields.OneTermEqualSelector("metadata.name", want.object.GetName()).String()},
	} {
		list, err := api.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			if want.isCopy(&list.Items[i]) {
				return &list.Items[i], nil
			}
		}
	}
	return nil, nil
}

func (k *Keeper) remove(ctx context.Context, object *unstructured.Unstructured) error {
	resource, err := k.cluster.ResourceOf(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(
		resource.Namespace(object.GetNamespace()).Delete(ctx, object.GetName(),
			*metav1.NewPreconditionDeleteOptions(string(object.GetUID()))))
}
