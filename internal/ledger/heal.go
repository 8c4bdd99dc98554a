package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kube"
)

const (
	// writeDeadline is slightly longer than the API server's 34-second timeout for a write.
	writeDeadline = 35 * time.Second
	// maxLag is how long a healthy observer may need to catch up with a ledger that another leader wrote.
	maxLag = 2 * time.Second
)

// problem is a reason why a ledger cannot be settled. It becomes the Tenant's Counted condition.
type problem struct{ reason, message string }

func (t *problem) Error() string { return t.message }

// anomaly records when this leader first found a ledger in an abnormal state.
type anomaly struct {
	state string
	since time.Time
}

// anomalySince returns when the ledger was first found in this state.
func (s *settler) anomalySince(tenant, state string) time.Time {
	s.stateMu.Lock()
	defer s.stateMu.Unlock()
	if s.anomalies[tenant].state != state {
		s.anomalies[tenant] = anomaly{state, time.Now()}
	}
	return s.anomalies[tenant].since
}

// read returns a tenant's ledger. A corrupt ledger has lost its reservations, so read waits until the writes that they
// covered have ended, and then returns an empty ledger. No replica admits a write while the ledger is corrupt, so the
// next count misses nothing.
func (s *settler) read(ctx context.Context, tenant string) (stored, error) {
	ledger, err := s.storage.read(ctx, tenant)
	if !errors.Is(err, errCorrupt) {
		return ledger, err
	}
	if time.Since(s.anomalySince(tenant, "corrupt at "+ledger.version)) >= writeDeadline {
		return stored{&quota.Ledger{}, ledger.version}, nil
	}
	return stored{}, &problem{"LedgerGarbled", fmt.Sprintf(
		"the ConfigMap %s/%s%s is corrupt; it is rebuilt automatically after %v, when writes in progress have ended",
		v1alpha1.SystemHome, namePrefix, tenant, writeDeadline)}
}

// catchUp lowers the versions in a ledger that is ahead of the cluster, as happens after an etcd restore. That is safe
// only after a consistent list that began after the ledger was read. Such a list contains every write that an earlier
// leader can have seen. Until then, catchUp returns quota.ErrBehind or a *problem.
func (s *settler) catchUp(
	tenant string, ledger *quota.Ledger, listed map[string]time.Time, seen quota.Observation,
) (err error) {
	for resource, needed := range ledger.Seen {
		if reached, known := seen.Reached[resource]; !known || reached >= needed {
			continue
		}
		switch since := s.anomalySince(tenant, fmt.Sprint("ahead at ", ledger.Seen)); {
		case time.Since(since) < maxLag:
			return quota.ErrBehind
		case !listed[resource].After(since):
			s.watches.relist(resource, since)
			err = &problem{
				"LedgerAhead",
				"the quota ledger is newer than the cluster, as after an etcd restore; usage is being counted again",
			}
		}
	}
	if err != nil {
		return err
	}
	for resource, needed := range ledger.Seen {
		if reached, known := seen.Reached[resource]; known {
			ledger.Seen[resource] = min(needed, reached)
		}
	}
	return nil
}

func notWritten(cause error) error {
	if cause == nil || errors.Is(cause, kube.ErrConflict) {
		return cause
	}
	return &problem{"LedgerNotWritten", fmt.Sprintf(
		"the quota ledger in %s cannot be written: %.500v; ask the cluster's operator to remove the cause, "+
			"such as a ResourceQuota on ConfigMaps in that namespace", v1alpha1.SystemHome, cause)}
}
