package quota

import (
	"cmp"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	resourcev1 "k8s.io/api/resource/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// DeviceClaims is the resource of ResourceClaims.
const DeviceClaims = "resourceclaims." + resourcev1.GroupName

// deviceRequest is a request of a ResourceClaim in any API version. v1beta1 has the class, mode and count in the
// request itself. Later versions have them in Exactly.
type deviceRequest struct {
	Class          string                          `json:"deviceClassName"`
	Mode           resourcev1.DeviceAllocationMode `json:"allocationMode"`
	Count          int64                           `json:"count"`
	Exactly        *deviceRequest                  `json:"exactly"`
	FirstAvailable []deviceRequest                 `json:"firstAvailable"`
}

// most returns the largest number of devices of each class that the request can get.
func (r *deviceRequest) most() map[string]int64 {
	most := map[string]int64{}
	for _, choice := range append([]deviceRequest{*cmp.Or(r.Exactly, r)}, r.FirstAvailable...) {
		devices := max(choice.Count, 1)
		if choice.Mode != "" && choice.Mode != resourcev1.DeviceAllocationModeExactCount {
			devices = resourcev1.AllocationResultsMaxSize
		}
		if choice.Class != "" {
			most[choice.Class] = max(most[choice.Class], devices)
		}
	}
	return most
}

// StandsForPod reports whether the scheduler created a ResourceClaim for a pod's extended resources. Those devices are
// charged to the pod, not to the claim.
func StandsForPod(claim metav1.Object) bool {
	owner, annotations := metav1.GetControllerOfNoCopy(claim), claim.GetAnnotations()
	// A tenant's ResourceClaimTemplate can set any annotation, but a claim made from it always has this one too.
	_, isFromTemplate := annotations[resourcev1.PodResourceClaimAnnotation]
	return annotations[resourcev1.ExtendedResourceClaimAnnotation] == "true" && !isFromTemplate && owner != nil &&
		owner.Kind == "Pod"
}

func addDevices(used Amounts, object *unstructured.Unstructured) {
	var claim struct {
		Spec struct {
			Devices struct {
				Requests []deviceRequest `json:"requests"`
			} `json:"devices"`
		} `json:"spec"`
	}
	// The API server has validated the field types, so the conversion does not fail.
	if StandsForPod(object) || runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &claim) != nil {
		return
	}
	for _, request := range claim.Spec.Devices.Requests {
		for class, devices := range request.most() {
			name := corev1.ResourceName(class + corev1.ResourceClaimsPerClass)
			AddTo(used, Amounts{name: *resource.NewQuantity(devices, resource.DecimalSI)})
		}
	}
}

// Devices maps each quota name that limits devices to the other names by which the same devices can be requested.
// Both pods and ResourceClaims count against such a quota name.
type Devices map[corev1.ResourceName][]corev1.ResourceName

// DevicesOf returns the Devices of a quota, or nil if the quota limits no devices.
func DevicesOf(limit Amounts, snapshot *tenancy.Snapshot) (devices Devices) {
	for name := range limit {
		if same := snapshot.SameDevices(name); len(same) > 0 {
			if devices == nil {
				devices = Devices{}
			}
			devices[name] = same
		}
	}
	return devices
}

// Fold returns an object's usage, with its devices also counted under the names that the quota limits. It does not
// change its argument.
func (d Devices) Fold(used Amounts) Amounts {
	folded, isCopy := used, false
	for name, same := range d {
		for _, other := range slices.Compact(slices.Sorted(slices.Values(same))) {
			if amount, uses := used[other]; uses {
				if !isCopy {
					folded, isCopy = maps.Clone(used), true
				}
				sum := folded[name].DeepCopy()
				sum.Add(amount)
				folded[name] = sum
			}
		}
	}
	return folded
}
