// Package ledger keeps the quota ledgers: every replica reserves in them, and
// the leader settles them from what it observes. Package quota has the arithmetic.
package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

var (
	errConflict = errors.New("the ledger has changed")
	// errGarbled comes with the version of what is stored.
	errGarbled = fmt.Errorf("%w: its ledger is garbled, and is being rebuilt", quota.ErrUnsettled)
)

// stored is a ledger at one version. A missing one is empty and has no version.
type stored struct {
	*quota.Ledger
	version string
}

type storage interface {
	read(ctx context.Context, tenant string) (stored, error)
	// swap stores the ledger if its version is still current, and returns the new one.
	swap(ctx context.Context, tenant string, ledger stored) (version string, err error)
	remove(ctx context.Context, tenant string) error
}

// configMaps keeps each ledger in a ConfigMap of the system's home. The key names the format.
type configMaps struct {
	api corev1client.ConfigMapInterface
}

const (
	namePrefix = "quota-"
	formatKey  = "ledger.v1.json"
)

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
		return stored{}, fmt.Errorf("%w: %w", quota.ErrUnsettled, &trouble{"LedgerTaken", fmt.Sprintf(
			"the ConfigMap %s/%s has the name of its ledger, but is not one; ask the cluster's operator to delete it",
			v1alpha1.SystemHome, object.Name)})
	}
	if json.Unmarshal([]byte(content), ledger) != nil || hasNegative(ledger) {
		return stored{version: object.ResourceVersion}, errGarbled
	}
	return stored{ledger, object.ResourceVersion}, nil
}

// hasNegative finds an amount that would make room where there is none.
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

func (c configMaps) swap(ctx context.Context, tenant string, ledger stored) (string, error) {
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
	if ledger.version == "" {
		object, err = c.api.Create(ctx, object, metav1.CreateOptions{})
	} else {
		object, err = c.api.Update(ctx, object, metav1.UpdateOptions{})
	}
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) ||
		apierrors.IsNotFound(err) && ledger.version != "" {
		return "", errConflict
	} else if err != nil {
		return "", err
	}
	return object.ResourceVersion, nil
}

func (c configMaps) remove(ctx context.Context, tenant string) error {
	if err := c.api.Delete(ctx, namePrefix+tenant, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// memory is the storage of a replica that has no cluster.
type memory struct {
	mu      sync.Mutex
	ledgers map[string]stored
	writes  int
}

func (m *memory) read(_ context.Context, tenant string) (stored, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ledger, ok := m.ledgers[tenant]; ok {
		return stored{ledger.Clone(), ledger.version}, nil
	}
	return stored{Ledger: &quota.Ledger{}}, nil
}

func (m *memory) swap(_ context.Context, tenant string, ledger stored) (string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ledgers[tenant].version != ledger.version {
		return "", errConflict
	}
	m.writes++
	m.ledgers[tenant] = stored{ledger.Clone(), strconv.Itoa(m.writes)}
	return m.ledgers[tenant].version, nil
}

func (m *memory) remove(_ context.Context, tenant string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.ledgers, tenant)
	return nil
}
