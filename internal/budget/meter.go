package budget

import (
	"fmt"
	"sync"
	"time"
)

const (
	// resumeAfter is how many seconds' worth an account must regain before a spent tenant is served again.
	resumeAfter = 4
	// NoticeEvery is how often Share.Spent hears of one tenant.
	NoticeEvery = 30 * time.Second
)

// Share describes one kind of work whose time is charged to tenants.
type Share struct {
	// Name is for messages, such as "reviews". Field is the one of a Tenant that raises it.
	Name, Field string
	// PerSecond returns a tenant's allowance. Zero is no limit.
	PerSecond func(tenant string) time.Duration
	// Burst is how many seconds' worth a tenant can save up.
	Burst int
	// Spent, if set, hears that a tenant is being refused. It must not block.
	Spent func(tenant, share string)
}

// Meter keeps each tenant's account of time for one Share, on this replica. A nil Meter limits nothing.
type Meter struct {
	share    Share
	accounts sync.Map // tenant name -> *account
}

type account struct {
	mu sync.Mutex
	// debt is the time charged that the allowance has not paid off yet.
	debt              time.Duration
	updated, reported time.Time
	spent             bool
}

// NewMeter returns one in which every tenant has its whole burst.
func NewMeter(share Share) *Meter { return &Meter{share: share} }

// Refusal says why a tenant must wait, in words for that tenant.
type Refusal struct {
	Reason string
	Wait   time.Duration
}

func (r *Refusal) Error() string { return r.Reason }

// RetryAfter lets packages that cannot import this one see that waiting helps.
func (r *Refusal) RetryAfter() time.Duration { return r.Wait }

// Check returns a *Refusal while a tenant has spent its share. Call it before the costly work.
func (m *Meter) Check(tenant string) error {
	if m == nil {
		return nil
	}
	a, perSecond := m.lock(tenant)
	if !a.spent {
		a.mu.Unlock()
		return nil
	}
	seconds := max(1, int((a.debt-m.resumeAt(perSecond)+perSecond-1)/perSecond))
	isNews := time.Since(a.reported) >= NoticeEvery
	if isNews {
		a.reported = time.Now()
	}
	a.mu.Unlock()
	if isNews && m.share.Spent != nil {
		m.share.Spent(tenant, m.share.Name)
	}
	return &Refusal{Wait: time.Duration(seconds) * time.Second, Reason: fmt.Sprintf(
		"tenant %q has spent its share of time for %s, %v a second: "+
			"try again in %d s, or ask the cluster's operator to raise %s",
		tenant, m.share.Name, perSecond, seconds, m.share.Field)}
}

// Charge adds work that has been done, whether or not its request was refused.
func (m *Meter) Charge(tenant string, took time.Duration) {
	if m == nil {
		return
	}
	a, perSecond := m.lock(tenant)
	defer a.mu.Unlock()
	// Debt is capped, so that a tenant which stops is served again within one burst's time.
	burst := perSecond * time.Duration(m.share.Burst)
	a.debt = min(a.debt+took, 2*burst-resumeAfter*perSecond)
	a.spent = a.spent || a.debt > burst
}

// Forget drops the account of a tenant that is gone.
func (m *Meter) Forget(tenant string) { m.accounts.Delete(tenant) }

func (m *Meter) resumeAt(perSecond time.Duration) time.Duration {
	return perSecond * time.Duration(m.share.Burst-resumeAfter)
}

// lock returns a tenant's account, locked and brought up to date.
func (m *Meter) lock(tenant string) (*account, time.Duration) {
	a, perSecond := entryOf(&m.accounts, tenant, func() *account { return &account{} }), m.share.PerSecond(tenant)
	a.mu.Lock()
	now := time.Now()
	a.debt = time.Duration(max(0, float64(a.debt)-now.Sub(a.updated).Seconds()*float64(perSecond)))
	a.updated = now
	a.spent = a.spent && perSecond > 0 && a.debt > m.resumeAt(perSecond)
	return a, perSecond
}

func entryOf[T any](entries *sync.Map, tenant string, create func() *T) *T {
	stored, found := entries.Load(tenant)
	if !found {
		stored, _ = entries.LoadOrStore(tenant, create())
	}
	entry, _ := stored.(*T)
	return entry
}
