package budget

import (
	"strconv"
	"sync"
	"time"

	"github.com/tenantgate/tenantgate/api/refusal"
)

const (
	// resumeAfter is how many seconds of allowance a throttled tenant must regain before it is served again.
	resumeAfter = 4
	// NoticeEvery is the shortest time between two calls of Share.Spent for one tenant.
	NoticeEvery = 30 * time.Second
)

// Share describes one kind of work whose time is charged to tenants.
type Share struct {
	// Name names the work in messages, such as "reviews". Field is the Tenant field that raises the allowance.
	Name, Field string
	// PerSecond returns the time that a tenant may use in each second. Zero means no limit.
	PerSecond func(tenant string) time.Duration
	// Burst is how many seconds of allowance a tenant can save up.
	Burst int
	// Spent, if set, is called when a tenant is being throttled. It must not block.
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

// NewMeter returns a Meter in which every tenant starts with its full burst.
func NewMeter(share Share) *Meter { return &Meter{share: share} }

// Refusal is the error for a tenant that must wait. Reason is shown to that tenant.
type Refusal struct {
	Code   *refusal.Code
	Reason string
	Wait   time.Duration
}

func newRefusal(refused *refusal.Refusal, wait time.Duration) *Refusal {
	return &Refusal{Code: refused.Code, Reason: refused.Error(), Wait: wait}
}

func (r *Refusal) Error() string { return r.Reason }

// RetryAfter returns Wait. Packages that cannot import this one find the method through an interface.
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
	spent := refusal.TimeShareSpent.With(tenant, m.share.Name, perSecond.String(), strconv.Itoa(seconds), m.share.Field)
	return newRefusal(spent, time.Duration(seconds)*time.Second)
}

// Charge adds the time of work that has been done, even if its request was refused.
func (m *Meter) Charge(tenant string, took time.Duration) {
	if m == nil {
		return
	}
	a, perSecond := m.lock(tenant)
	defer a.mu.Unlock()
	// Cap the debt, so that a tenant that stops sending requests is served again within Burst seconds.
	burst := perSecond * time.Duration(m.share.Burst)
	a.debt = min(a.debt+took, 2*burst-resumeAfter*perSecond)
	a.spent = a.spent || a.debt > burst
}

// Forget drops the account of a tenant that is gone.
func (m *Meter) Forget(tenant string) {
	if m != nil {
		m.accounts.Delete(tenant)
	}
}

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
