package copies

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state/cluster"
)

// place makes one copy as it is wanted, and returns its name. have is nil if none is known.
func (k *Keeper) place(
	ctx context.Context, w wanted, have *unstructured.Unstructured, roleNames map[string]string,
) (string, error) {
	if w.object == nil {
		if have == nil {
			return "", w.fault
		}
		return have.GetName(), w.fault
	}
	// Without its copies we could make one twice.
	if synced := k.synced[w.kind]; synced == nil || !synced() {
		return "", fmt.Errorf("the copies of the kind %s cannot be listed yet", w.kind.Kind)
	}
	if name, copied := roleNames[w.role]; copied {
		// Under the source's name, it could bind a Role of the tenant's.
		if name == "" {
			return "", errors.New("its Role is not there yet")
		}
		_ = unstructured.SetNestedField(w.object.Object, name, "roleRef", "name") // a binding has that map
	}
	hash := digestOf(w.object)
	if have != nil && k.isCurrent(hash, have) {
		return have.GetName(), nil
	}
	resource, err := k.cluster.ResourceOf(ctx, w.kind)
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

func (k *Keeper) isCurrent(want string, have *unstructured.Unstructured) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.written[have.GetUID()] == write{want, have.GetResourceVersion()} ||
		have.GetAnnotations()[digestKey] == want
}

// digestKey is no valid annotation, so only trim can have set it.
const digestKey = "digest of the copy"

func digestOf(object *unstructured.Unstructured) string {
	// It came from JSON, whose maps this encoder sorts.
	encoded, _ := json.Marshal([]any{
		content(object), object.GetLabels(), object.GetAnnotations(), object.GetOwnerReferences(),
	})
	return fmt.Sprintf("%x", sha256.Sum256(encoded))
}

// trim keeps of a copy only what tells whether it is current. There are as many as sources times namespaces.
func trim(object *unstructured.Unstructured) {
	if object.GetAnnotations()[digestKey] != "" {
		return
	}
	stub := cluster.Stub(object)
	stub.SetAnnotations(map[string]string{v1alpha1.SourceAnnotation: keyOf(object).source, digestKey: digestOf(object)})
	*object = *stub
}

func (k *Keeper) store(
	ctx context.Context, api dynamic.ResourceInterface, w wanted, have *unstructured.Unstructured,
) (*unstructured.Unstructured, error) {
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
		if _, trial := api.Create(ctx, w.object,
			metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}}); trial == nil ||
			apierrors.IsAlreadyExists(trial) {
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
	resource, err := k.cluster.ResourceOf(ctx, object.GroupVersionKind())
	if err != nil {
		return err
	}
	return client.IgnoreNotFound(
		resource.Namespace(object.GetNamespace()).Delete(ctx, object.GetName(),
			*metav1.NewPreconditionDeleteOptions(string(object.GetUID()))))
}
