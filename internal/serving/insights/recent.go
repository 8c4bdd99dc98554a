package insights

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/lru"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// With these limits, the refusals take at most about 40 MiB.
const (
	keptForTenant = 25
	keptForAll    = 200
	keptTenants   = 1000
	maxNameLength = 200
	maxReason     = 600
)

// Refusal is one kind of request that was refused Count times.
type Refusal struct {
	Last  time.Time `json:"last"`
	Count int       `json:"count"`
	Attempt
}

// Attempt is what makes two refusals the same.
type Attempt struct {
	User      string `json:"user"`
	Tenant    string `json:"tenant,omitempty"`
	Request   string `json:"request"`
	Name      string `json:"name,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Code      string `json:"code"`
	Reason    string `json:"reason,omitempty"`
	// isPrivate marks one whose reason and target can name the user's other organizations.
	isPrivate bool
}

// Recent is the newest refusals that one replica has seen.
type Recent struct {
	Items   []Refusal `json:"items"`
	Replica string    `json:"replica"`
	Since   time.Time `json:"since"`
	// GatewayOnly is set if the replica does not see the requests that go straight to the API server.
	GatewayOnly bool `json:"gatewayOnly"`
}

func (*Recent) isReport() {}

// Refusals keeps each tenant's newest refusals in memory. It is safe for concurrent use.
type Refusals struct {
	about Recent

	mu       sync.Mutex
	all      []Refusal
	byTenant *lru.Cache
}

// NewRefusals returns an empty record for the replica of that name.
func NewRefusals(replica string, gatewayOnly bool) *Refusals {
	return &Refusals{
		about: Recent{Replica: replica, Since: time.Now(), GatewayOnly: gatewayOnly}, byTenant: lru.New(keptTenants),
	}
}

// Note keeps a decision if it is a refusal.
func (r *Refusals) Note(d *telemetry.Decision) {
	if d.Code == "" || d.Result == telemetry.Allowed.String() || d.Code == refusal.NoSystemGrant.Name ||
		d.Path == "/"+ProbeName || d.Name == ProbeName {
		return
	}
	resource := path.Join(schema.GroupResource{Group: d.APIGroup, Resource: d.Resource}.String(), d.Subresource)
	keeper := keeperOf(d)
	attempt := Attempt{
		User:      cut(d.User, maxNameLength),
		Tenant:    d.Tenant,
		Namespace: cut(d.Namespace, maxNameLength),
		Request: cut(
			strings.ToLower(d.Verb)+" "+cmp.Or(d.Path, resource),
			maxNameLength,
		),
		Name:      cut(d.Name, maxNameLength),
		Code:      d.Code,
		Reason:    cut(d.Reason, maxReason),
		isPrivate: keeper != d.Space,
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all = withNewest(r.all, attempt, d.Time, keptForAll)
	if keeper != "" {
		r.byTenant.Add(keeper, withNewest(r.of(keeper), attempt, d.Time, keptForTenant))
	}
}

// keeperOf returns the tenant whose owners see a refusal. That is the target's only if the caller has some standing
// there. Otherwise a stranger could put its own text on another tenant's page, and push that tenant's refusals off it.
func keeperOf(d *telemetry.Decision) string {
	wasAuthorized := d.Route == AdmissionRoute || d.Route == "/mutate"
	hasStanding := wasAuthorized && d.Namespace != "" ||
		d.Code == refusal.NoGrant.Name || d.Code == refusal.ShareTooNarrow.Name
	if hasStanding && d.Space != "" && d.Space != v1alpha1.SystemTenant {
		return d.Space
	}
	return d.Tenant
}

// ProbeName is in the requests that doctor asks about. Nobody has made them.
const ProbeName = "tenantgate-doctor"

// AdmissionRoute is the Route of a decision that admission has made.
const AdmissionRoute = "/validate"

func cut(text string, length int) string { return fmt.Sprintf("%.*s", length, text) }

func withNewest(list []Refusal, attempt Attempt, when time.Time, limit int) []Refusal {
	newest := Refusal{when, 1, attempt}
	if i := slices.IndexFunc(list, func(old Refusal) bool { return old.Attempt == attempt }); i >= 0 {
		newest.Count += list[i].Count
		list = slices.Delete(list, i, i+1)
	} else if len(list) == limit {
		i = oldestOfBusiest(list)
		list = slices.Delete(list, i, i+1)
	}
	return slices.Insert(list, 0, newest)
}

// oldestOfBusiest chooses what to forget, so that one tenant's users cannot push out all of another's refusals.
func oldestOfBusiest(list []Refusal) (oldest int) {
	rows := map[string]int{}
	for i := range list {
		if rows[list[i].Tenant]++; rows[list[i].Tenant] >= rows[list[oldest].Tenant] {
			oldest = i
		}
	}
	return oldest
}

func (r *Refusals) of(tenant string) []Refusal {
	stored, _ := r.byTenant.Get(tenant)
	list, _ := stored.([]Refusal)
	return list
}

// recent returns the refusals of all tenants if tenant is empty.
func (r *Refusals) recent(tenant string) *Recent {
	r.mu.Lock()
	defer r.mu.Unlock()
	report := r.about
	if report.Items = slices.Clone(r.all); tenant != "" {
		report.Items = slices.Clone(r.of(tenant))
	}
	return &report
}
