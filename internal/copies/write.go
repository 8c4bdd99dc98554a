package copies

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// place makes one copy as it is wanted, and returns its name. have is nil if none is known.
func (k *Keeper) place(ctx context.Context, w wanted, have *unstructured.Unstructured, roleNames map[string]string) (string, error) {
	if w.object == nil {
		if have == nil {
			return "", fmt.Errorf("its annotation %s is no label selector", v1alpha1.SelectorAnnotation)
		}
		return have.GetName(), nil
	}
	if name, copied := roleNames[w.role]; copied {
		// Under the source's name, it could bind a Role of the tenant's.
		if name == "" {
			return "", errors.New("its Role is not there yet")
		}
		_ = unstructured.SetNestedField(w.object.Object, name, "roleRef", "name") // a binding has that map
	}
	encoded, _ := json.Marshal(w.object) // it came from JSON
	hash := sha256.Sum256(encoded)
	if have != nil && k.isCurrent(w.object, hash, have) {
		return have.GetName(), nil
	}
	resource, err := k.cluster.ResourceOf(w.kind)
	if err != nil {
		return "", err
	}
	stored, err := k.store(ctx, resource.Namespace(w.object.GetNamespace()), w, have)
	if err != nil {
		return "", err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.written[stored.GetUID()] = write{hash, stored.GetResourceVersion()}
	return stored.GetName(), nil
}

func (k *Keeper) isCurrent(want *unstructured.Unstructured, hash [sha256.Size]byte, have *unstructured.Unstructured) bool {
	k.mu.Lock()
	last := k.written[have.GetUID()]
	k.mu.Unlock()
	return last == write{hash, have.GetResourceVersion()} || equality.Semantic.DeepEqual(content(want), content(have)) &&
		maps.Equal(want.GetLabels(), have.GetLabels()) && maps.Equal(want.GetAnnotations(), have.GetAnnotations()) && have.GetOwnerReferences() == nil
}

func (k *Keeper) store(ctx context.Context, api dynamic.ResourceInterface, w wanted, have *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	if have == nil {
		created, err := api.Create(ctx, w.object, metav1.CreateOptions{})
		if !apierrors.IsAlreadyExists(err) {
			return created, err
		}
		// The watch may lag, or the copy may have lost its label.
		if have, err = w.findLive(ctx, api); err != nil {
			return nil, err
		}
	}
	next := w.object.DeepCopy()
	if have == nil {
		// The name is the tenant's. It keeps its object, and cannot guess the name of ours.
		next.SetGenerateName(fmt.Sprintf("%.50s-", strings.ReplaceAll(next.GetName(), ".", "-")))
		next.SetName("")
		return api.Create(ctx, next, metav1.CreateOptions{})
	}
	next.SetName(have.GetName())
	next.SetResourceVersion(have.GetResourceVersion())
	updated, err := api.Update(ctx, next, metav1.UpdateOptions{})
	// A field such as roleRef cannot change, so the copy is made again; but only if the new one will be accepted.
	if apierrors.IsInvalid(err) {
		if _, trial := api.Create(ctx, w.object, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); trial == nil || apierrors.IsAlreadyExists(trial) {
			if err = k.remove(ctx, have); err == nil {
				return k.store(ctx, api, w, nil)
			}
		}
	}
	return updated, err
}

func (w wanted) findLive(ctx context.Context, api dynamic.ResourceInterface) (*unstructured.Unstructured, error) {
	for _, options := range []metav1.ListOptions{
		{LabelSelector: v1alpha1.ManagedLabel},
		{FieldSelector: fields.OneTermEqualSelector("metadata.name", w.object.GetName()).String()},
	} {
		list, err := api.List(ctx, options)
		if err != nil {
			return nil, err
		}
		for i := range list.Items {
			if w.isCopy(&list.Items[i]) {
				return &list.Items[i], nil
			}
		}
	}
	return nil, nil
}

func (k *Keeper) remove(ctx context.Context, object *unstructured.Unstructured) error {
	resource, err := k.cluster.ResourceOf(object.GroupVersionKind())
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(resource.Namespace(object.GetNamespace()).Delete(ctx, object.GetName(), *metav1.NewPreconditionDeleteOptions(string(object.GetUID()))))
}
