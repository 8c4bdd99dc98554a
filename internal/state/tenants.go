package state

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

// tenantRecord keeps a Tenant as JSON. That is less than half of the object, and the garbage collector skips it.
// Reviews read the snapshot, so they never decode it.
type tenantRecord struct {
	encoded []byte
	// quota is kept as it is, because JSON would turn 1000E into 1.
	quota corev1.ResourceList
	gist  Gist
}

func newTenantRecord(tenant *v1alpha1.Tenant) *tenantRecord {
	rest := *tenant
	rest.Spec.Quota = nil
	encoded, _ := json.Marshal(&rest) // cannot fail: the object came from JSON
	return &tenantRecord{encoded, tenant.Spec.Quota, gistOf(&tenant.Status)}
}

func (r *tenantRecord) object(types.NamespacedName) metav1.Object {
	tenant := &v1alpha1.Tenant{}
	_ = json.Unmarshal(r.encoded, tenant) // cannot fail: the JSON came from this type
	tenant.Spec.Quota = r.quota.DeepCopy()
	return tenant
}

// Tenant returns a copy of the cluster's Tenant, or nil.
func (s *Store) Tenant(name string) *v1alpha1.Tenant {
	tenant, _ := s.ObjectInCluster(Key{Kind: TenantKind, Name: name}).(*v1alpha1.Tenant)
	return tenant
}

// Gist is what a list of all tenants shows of a Tenant's status.
type Gist struct {
	Namespaces int32
	// Fullest is as in the status. Share is how full that is, where 1 is the limit.
	Fullest string
	Share   float64
	// Trouble is the first condition that is not as it should be, or nil.
	Trouble *metav1.Condition
}

// Gists returns the Gist of each of the cluster's Tenants, by name. They must not be changed.
func (s *Store) Gists() map[string]*Gist {
	s.mu.Lock()
	defer s.mu.Unlock()
	gists := make(map[string]*Gist, len(s.inCluster[TenantKind]))
	for key, kept := range s.inCluster[TenantKind] {
		if tenant, ok := kept.(*tenantRecord); ok {
			gists[key.Name] = &tenant.gist
		}
	}
	return gists
}

func gistOf(status *v1alpha1.TenantStatus) (gist Gist) {
	if status.Namespaces != nil {
		gist.Namespaces = *status.Namespaces
	}
	if name, _, isCounted := strings.Cut(status.Fullest, " "); isCounted {
		gist.Fullest = status.Fullest
		gist.Share = quota.Share(status.Used[corev1.ResourceName(name)], status.Quota[corev1.ResourceName(name)])
	}
	if i := slices.IndexFunc(status.Conditions, kinds.IsTrouble); i >= 0 {
		gist.Trouble = new(status.Conditions[i])
	}
	return gist
}
