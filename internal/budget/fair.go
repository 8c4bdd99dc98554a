package budget

// FairQueue orders the items of a client-go work queue so that tenants take turns, however many items each has.
// It has no lock, because the work queue holds its own while it calls these methods.
type FairQueue struct {
	tenantOf func(item string) string
	// turns lists the tenants that have items, in the order in which they are served. Each appears once.
	turns []string
	items map[string][]string
	count int
}

// NewFairQueue returns an empty queue. tenantOf returns the tenant of an item.
func NewFairQueue(tenantOf func(item string) string) *FairQueue {
	return &FairQueue{tenantOf: tenantOf, items: map[string][]string{}}
}

// Touch does nothing: an item that is added again keeps its place.
func (*FairQueue) Touch(string) {}

// Len returns the number of items.
func (q *FairQueue) Len() int { return q.count }

// Push adds an item behind its tenant's others.
func (q *FairQueue) Push(item string) {
	tenant := q.tenantOf(item)
	if len(q.items[tenant]) == 0 {
		q.turns = append(q.turns, tenant)
	}
	q.items[tenant] = append(q.items[tenant], item)
	q.count++
}

// Pop returns the first item of the tenant whose turn it is.
func (q *FairQueue) Pop() string {
	tenant := q.turns[0]
	items := q.items[tenant]
	q.turns = q.turns[1:]
	q.count--
	if len(items) == 1 {
		delete(q.items, tenant)
	} else {
		q.items[tenant], q.turns = items[1:], append(q.turns, tenant)
	}
	return items[0]
}
