package hostclaims

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
)

const (
	recordName = "tenantgate-host-claims"
	formatKey  = "claims.v1.json"
)

// configMap stores the record in the system's home. The data key names the format.
type configMap struct {
	api corev1client.ConfigMapInterface
}

func (c configMap) read(ctx context.Context) (*record, error) {
	stored, err := c.api.Get(ctx, recordName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return &record{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the host claims: %w", err)
	}
	return decodeRecord(stored.Data[formatKey], stored.ResourceVersion)
}

func (c configMap) compareAndSwap(ctx context.Context, rec *record) error {
	stored := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: recordName, ResourceVersion: rec.version,
			// The label keeps each write out of the replicas' watches on published ConfigMaps.
			Labels: map[string]string{v1alpha1.LedgerLabel: "true"},
		},
		Data: map[string]string{formatKey: encode(rec)},
	}
	if _, err := kube.CompareAndSwap(ctx, c.api, stored); err != nil {
		return fmt.Errorf("writing the host claims: %w", err)
	}
	return nil
}
