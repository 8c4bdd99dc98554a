package state

import (
	"iter"
	"maps"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func isClusterRole(object metav1.Object) bool {
	_, ok := object.(*rbacv1.ClusterRole)
	return ok
}

func aggregatorsOf(files Files) (keys []Key) {
	for key, object := range files.Objects {
		if role, ok := object.(*rbacv1.ClusterRole); ok && role.AggregationRule != nil {
			keys = append(keys, key)
		}
	}
	return keys
}

// aggregate fills in the rules of the files' aggregated ClusterRoles. kube-controller-manager does that only for
// ClusterRoles in the cluster.
func (s *Store) aggregate(snapshot *tenancy.Snapshot) *tenancy.Snapshot {
	if len(s.aggregators) == 0 {
		return snapshot
	}
	var all []*rbacv1.ClusterRole
	for _, source := range []iter.Seq[metav1.Object]{
		maps.Values(s.files.Objects), objectsOf(s.inCluster[ClusterRoleKind]),
	} {
		for object := range source {
			if role, ok := object.(*rbacv1.ClusterRole); ok {
				key := KeyOf(role)
				if _, fault := s.effective(key, s.inCluster.get(key)); fault == nil {
					all = append(all, role)
				}
			}
		}
	}
	slices.SortFunc(all, func(a, b *rbacv1.ClusterRole) int { return strings.Compare(a.Name, b.Name) })
	for _, role := range all {
		if slices.Contains(s.aggregators, KeyOf(role)) {
			filled := *role
			filled.Rules = rbac.Aggregate(role, all)
			snapshot = snapshot.With(&filled)
		}
	}
	return snapshot
}
