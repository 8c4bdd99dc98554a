package ledger

import (
	"context"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
)

const (
	namePrefix = "quota-"
	formatKey  = "ledger.v1.json"
)

// configMaps stores each ledger in a ConfigMap in the system's home. The data key names the format.
type configMaps struct {
	api corev1client.ConfigMapInterface
}

func (c configMaps) read(ctx context.Context, tenant string) (stored, error) {
	ledger := &quota.Ledger{}
	object, err := c.api.Get(ctx, namePrefix+tenant, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return stored{Ledger: ledger}, nil
	} else if err != nil {
		return stored{}, err
	}
	content, hasKey := object.Data[formatKey]
	if !hasKey && object.Labels[v1alpha1.LedgerLabel] == "" {
		return stored{}, fmt.Errorf("%w: %w", quota.ErrUnsettled, &problem{"LedgerTaken", fmt.Sprintf(
			"the ConfigMap %s/%s is not a quota ledger, but has the name that this tenant's ledger needs; "+
				"ask the cluster's operator to delete it",
			v1alpha1.SystemHome, object.Name)})
	}
	if json.Unmarshal([]byte(content), ledger) != nil || hasNegative(ledger) {
		return stored{version: object.ResourceVersion}, errCorrupt
	}
	return stored{ledger, object.ResourceVersion}, nil
}

// hasNegative reports whether any amount is negative. Such an amount would let the tenant exceed its quota.
func hasNegative(ledger *quota.Ledger) bool {
	lists := []quota.Amounts{ledger.Used}
	for _, r := range ledger.Reservations {
		lists = append(lists, r.Want, r.Extra)
	}
	for _, amounts := range lists {
		for _, amount := range amounts {
			if amount.Sign() < 0 {
				return true
			}
		}
	}
	return false
}

func (c configMaps) compareAndSwap(ctx context.Context, tenant string, ledger stored) (string, error) {
	encoded, err := json.Marshal(ledger.Ledger)
	if err != nil {
		return "", err
	}
	object := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{
			Name: namePrefix + tenant, ResourceVersion: ledger.version,
			Labels: map[string]string{v1alpha1.LedgerLabel: "true"},
		}, Data: map[string]string{formatKey: string(encoded)},
	}
	return kube.CompareAndSwap(ctx, c.api, object)
}

func (c configMaps) remove(ctx context.Context, tenant string) error {
	if err := c.api.Delete(ctx, namePrefix+tenant, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}
