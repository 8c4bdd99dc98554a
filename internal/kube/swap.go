package kube

import (
	"context"
	"errors"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

// ErrConflict means that an object has been created, changed or deleted since it was read.
var ErrConflict = errors.New("it has changed since it was read")

// CompareAndSwap writes a ConfigMap if it still has its resourceVersion. No version means that it must not exist.
// It returns the new version.
func CompareAndSwap(ctx context.Context, api corev1client.ConfigMapInterface, next *corev1.ConfigMap) (string, error) {
	var written *corev1.ConfigMap
	var err error
	if next.ResourceVersion == "" {
		written, err = api.Create(ctx, next, metav1.CreateOptions{})
	} else {
		written, err = api.Update(ctx, next, metav1.UpdateOptions{})
	}
	wasDeleted := apierrors.IsNotFound(err) && next.ResourceVersion != ""
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), wasDeleted:
		return "", ErrConflict
	case err != nil:
		return "", err
	}
	return written.ResourceVersion, nil
}
