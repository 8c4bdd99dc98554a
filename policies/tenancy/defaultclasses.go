package tenancy

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/policies/internal/persistent"
)

// clusterDefaults holds the StorageClasses or the IngressClasses that are annotated as the cluster's default.
type clusterDefaults struct {
	created persistent.Map[string, metav1.Time]
}

func (d clusterDefaults) with(class metav1.Object, annotations ...string) clusterDefaults {
	for _, annotation := range annotations {
		if class.GetAnnotations()[annotation] == "true" {
			return clusterDefaults{d.created.With(class.GetName(), class.GetCreationTimestamp())}
		}
	}
	return d.without(class.GetName())
}

func (d clusterDefaults) without(name string) clusterDefaults {
	return clusterDefaults{d.created.Without(name)}
}

// chosen picks among several defaults as the API server does: the newest, and then the first by name.
func (d clusterDefaults) chosen() (name string) {
	var newest metav1.Time
	for other, created := range d.created.All() {
		if name == "" || cmp.Or(newest.Compare(created.Time), cmp.Compare(other, name)) < 0 {
			name, newest = other, created
		}
	}
	return name
}

// DefaultStorageClass returns the class that the API server gives to a claim that names none, or "".
func (s *Snapshot) DefaultStorageClass() string { return s.defaultStorage.chosen() }

// DefaultIngressClass returns the class that the API server gives to an Ingress that names none, or "".
func (s *Snapshot) DefaultIngressClass() string { return s.defaultIngress.chosen() }
