package ledger

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

const (
	// writeDeadline is just past the 34 seconds that the API server gives a write.
	writeDeadline = 35 * time.Second
	// maxLag is how far a healthy observer may be behind a ledger that another leader wrote.
	maxLag = 2 * time.Second
)

// trouble is a reason why a ledger cannot be settled. It becomes a condition of the Tenant.
type trouble struct{ reason, message string }

func (t *trouble) Error() string { return t.message }

// sighting is when this leader first found a ledger in some state.
type sighting struct {
	state string
	since time.Time
}

func (s *settler) seenSince(tenant, state string) time.Time {
	s.state.Lock()
	defer s.state.Unlock()
	if s.sightings[tenant].state != state {
		s.sightings[tenant] = sighting{state, time.Now()}
	}
	return s.sightings[tenant].since
}

// read returns a garbled ledger as an empty one, once the writes that its lost reservations were for have ended.
// No replica admits by it meanwhile, so a count from then on misses nothing.
func (s *settler) read(ctx context.Context, tenant string) (stored, error) {
	ledger, err := s.storage.read(ctx, tenant)
	if !errors.Is(err, errGarbled) {
		return ledger, err
	}
	if time.Since(s.seenSince(tenant, "garbled at "+ledger.version)) >= writeDeadline {
		return stored{&quota.Ledger{}, ledger.version}, nil
	}
	return stored{}, &trouble{"LedgerGarbled", fmt.Sprintf(
		"the ConfigMap %s/%s%s is garbled; it is counted again by itself after %v, "+
			"when the writes under way have ended",
		v1alpha1.SystemHome, namePrefix, tenant, writeDeadline)}
}

// catchUp lowers the versions in a ledger that is ahead of the cluster, as after a restore. That is safe once a
// consistent list has begun after the ledger was read: it has every write that an earlier leader can have seen.
// It returns quota.ErrBehind or a *trouble until then.
func (s *settler) catchUp(
	tenant string, ledger *quota.Ledger, listed map[string]time.Time, seen quota.Observation,
) (err error) {
	for resource, needed := range ledger.Seen {
		if reached, known := seen.Reached[resource]; !known || reached >= needed {
			continue
		}
		switch since := s.seenSince(tenant, fmt.Sprint("ahead at ", ledger.Seen)); {
		case time.Since(since) < maxLag:
			return quota.ErrBehind
		case !listed[resource].After(since):
			s.watches.relist(resource, since)
			err = &trouble{
				"LedgerAhead", "its ledger is ahead of the cluster, as after a restore; it is being counted again",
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
	if cause == nil || errors.Is(cause, errConflict) {
		return cause
	}
	return &trouble{"LedgerNotWritten", fmt.Sprintf(
		"its ledger in %s cannot be written: %.500v; ask the cluster's operator to remove what refuses that, "+
			"such as a "+
			"ResourceQuota on ConfigMaps there", v1alpha1.SystemHome, cause)}
}
