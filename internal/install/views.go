package install

import (
	"fmt"
	"net"
	"strconv"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// ViewsHost is the name by which the API server checks our certificate when it calls the views.
const ViewsHost = Name + "." + v1alpha1.SystemHome + ".svc"

// apiService spares us kube-aggregator's module for its one type.
type apiService struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`

	Spec apiServiceSpec `json:"spec"`
}

type apiServiceSpec struct {
	Group           string                                   `json:"group"`
	Version         string                                   `json:"version"`
	GroupPriority   int                                      `json:"groupPriorityMinimum"`
	VersionPriority int                                      `json:"versionPriority"`
	CABundle        []byte                                   `json:"caBundle,omitempty"`
	Service         admissionregistrationv1.ServiceReference `json:"service"`
}

// views uses an ExternalName, since Endpoints cannot have a loopback address.
func views(address string, endpoint Endpoint) ([]metav1.Object, error) {
	host, written, _ := net.SplitHostPort(address)
	port, err := strconv.ParseUint(written, 10, 16)
	if err != nil || len(validation.IsDNS1123Subdomain(host)) > 0 {
		return nil, fmt.Errorf("the address of the views, %q, is not like localhost:8445", address)
	}
	version := v1alpha1.GroupVersion.Version
	return []metav1.Object{
		&corev1.Service{
			TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Service"},
			ObjectMeta: objectMeta(v1alpha1.SystemHome, Name),
			Spec:       corev1.ServiceSpec{Type: corev1.ServiceTypeExternalName, ExternalName: host},
		},
		&apiService{
			metav1.TypeMeta{APIVersion: "apiregistration.k8s.io/v1", Kind: "APIService"},
			objectMeta("", version+"."+v1alpha1.ViewsGroup), apiServiceSpec{
				v1alpha1.ViewsGroup, version, 1000, 15, endpoint.ca,
				admissionregistrationv1.ServiceReference{
					Namespace: v1alpha1.SystemHome, Name: Name, Port: new(int32(port)),
				},
			},
		},
	}, nil
}
