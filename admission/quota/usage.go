package quota

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	podresource "k8s.io/component-helpers/resource"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// NewObject returns what an object of the resource must be decoded into for Usage.
func NewObject(of schema.GroupResource) metav1.Object {
	switch of.String() {
	case "pods":
		return &corev1.Pod{}
	case "services":
		return &corev1.Service{}
	case "persistentvolumeclaims":
		return &corev1.PersistentVolumeClaim{}
	case DeviceClaims:
		return &unstructured.Unstructured{} // its versions differ
	case Namespaces:
		return &corev1.Namespace{}
	case "roles." + rbacv1.GroupName:
		return &rbacv1.Role{}
	case "rolebindings." + rbacv1.GroupName:
		return &rbacv1.RoleBinding{}
	case "accesspolicies." + v1alpha1.Group:
		return &v1alpha1.AccessPolicy{}
	case "regopolicies." + v1alpha1.Group:
		return &v1alpha1.RegoPolicy{}
	case "roletemplates." + v1alpha1.Group:
		return &v1alpha1.RoleTemplate{}
	}
	return &metav1.PartialObjectMetadata{}
}

func count(n int) resource.Quantity { return *resource.NewQuantity(int64(n), resource.DecimalSI) }

// Usage returns what one object uses, under every name that ResourceQuota has for it.
func Usage(of schema.GroupResource, object metav1.Object) Amounts { return usage(of, object, true) }

// Limited returns the part of Usage that a quota limits.
func Limited(of schema.GroupResource, object metav1.Object, limit Amounts) Amounts {
	withLimits := false
	for name := range limit {
		withLimits = withLimits || strings.HasPrefix(string(name), "limits.")
	}
	used := usage(of, object, withLimits)
	// Delete in place, because Only would build a second map for every counted write.
	maps.DeleteFunc(used, func(name corev1.ResourceName, _ resource.Quantity) bool {
		_, limited := limit[name]
		return !limited
	})
	return used
}

func usage(of schema.GroupResource, object metav1.Object, withLimits bool) Amounts {
	used := Amounts{corev1.ResourceName("count/" + of.String()): count(1)}
	pod, isPod := object.(*corev1.Pod)
	if isPod && (pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed) {
		return used
	}
	if counted, ok := v1alpha1.QuotaResource(corev1.ResourceName(of.Resource)); ok && counted == of {
		used[corev1.ResourceName(of.Resource)] = count(1)
	}
	if size := sizeOf(object); size > 0 {
		used[corev1.ResourceName(v1alpha1.BytesPrefix+of.String())] = *resource.NewQuantity(size, resource.BinarySI)
	}
	switch o := object.(type) {
	case *corev1.Namespace:
		if o.Name == v1alpha1.HomePrefix+o.Labels[v1alpha1.TenantKey] {
			delete(used, "count/"+Namespaces)
		}
	case *corev1.Pod:
		addPod(used, o, withLimits)
	case *corev1.Service:
		addService(used, o)
	case *corev1.PersistentVolumeClaim:
		addClaim(used, o)
	case *unstructured.Unstructured:
		if of.String() == DeviceClaims {
			addDevices(used, o)
		}
	}
	return used
}

// addPod also reads the pod's status: a pod that is being resized down still uses the amounts that its status shows.
func addPod(used Amounts, pod *corev1.Pod, withLimits bool) {
	// Hide the conditions from podresource, which ignores the spec if a condition says that a resize is infeasible.
	// That condition is still set when the next resize is admitted.
	if pod.Status.Conditions != nil {
		pod = &corev1.Pod{Spec: pod.Spec, Status: pod.Status}
		pod.Status.Conditions = nil
	}
	options := podresource.PodResourcesOptions{
		UseStatusResources: len(pod.Status.ContainerStatuses)+len(pod.Status.InitContainerStatuses) > 0 ||
			pod.Status.Resources != nil,
		InPlacePodLevelResourcesVerticalScalingEnabled: true,
	}
	for name, amount := range podresource.PodRequests(pod, options) {
		used["requests."+name] = amount
		if !strings.Contains(string(name), "/") {
			used[name] = amount
		}
	}
	if !withLimits {
		return
	}
	for name, amount := range podresource.PodLimits(pod, options) {
		used["limits."+name] = amount
	}
}

func addService(used Amounts, service *corev1.Service) {
	ports := service.Spec.Ports
	switch service.Spec.Type {
	case corev1.ServiceTypeLoadBalancer:
		if allocates := service.Spec.AllocateLoadBalancerNodePorts; allocates != nil && !*allocates {
			ports = slices.DeleteFunc(slices.Clone(ports), func(port corev1.ServicePort) bool {
				return port.NodePort == 0
			})
		}
		used[corev1.ResourceServicesLoadBalancers], used[corev1.ResourceServicesNodePorts] = count(1), count(len(ports))
	case corev1.ServiceTypeNodePort:
		used[corev1.ResourceServicesNodePorts] = count(len(ports))
	default:
	}
}

func addClaim(used Amounts, claim *corev1.PersistentVolumeClaim) {
	size := claim.Spec.Resources.Requests[corev1.ResourceStorage].DeepCopy()
	if allocated := claim.Status.AllocatedResources[corev1.ResourceStorage]; allocated.Cmp(size) > 0 {
		size = allocated.DeepCopy()
	}
	size.RoundUp(0)
	used[corev1.ResourceRequestsStorage] = size
	class, annotated := claim.Annotations[corev1.BetaStorageClassAnnotation]
	if !annotated && claim.Spec.StorageClassName != nil {
		class = *claim.Spec.StorageClassName
	}
	if class != "" {
		prefix := corev1.ResourceName(class + v1alpha1.StorageClassInfix)
		used[prefix+corev1.ResourceRequestsStorage], used[prefix+corev1.ResourcePersistentVolumeClaims] = size, count(1)
	}
}

// LimitsRequest reports whether a quota limits the requests of a compute resource, by either name.
func LimitsRequest(limit Amounts, name corev1.ResourceName) bool {
	_, short := limit[name]
	_, long := limit["requests."+name]
	return short || long
}

// Unstated returns the first container that does not set a request or limit that the quota limits, and the name of
// that field. Such a container could use any amount without being charged.
func Unstated(pod *corev1.PodSpec, limit Amounts) (container, field string) {
	whole := corev1.ResourceRequirements{}
	if pod.Resources != nil {
		whole = *pod.Resources
	}
	lacks := func(name corev1.ResourceName, lists ...Amounts) bool {
		return !slices.ContainsFunc(lists, func(list Amounts) bool { _, ok := list[name]; return ok })
	}
	for _, containers := range [][]corev1.Container{pod.InitContainers, pod.Containers} {
		for i := range containers {
			c := &containers[i]
			for _, name := range []corev1.ResourceName{
				corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage,
			} {
				if LimitsRequest(limit, name) && lacks(name, c.Resources.Requests, whole.Requests) {
					return c.Name, "requests." + string(name)
				}
				if !lacks("limits."+name, limit) && lacks(name, c.Resources.Limits, whole.Limits) {
					return c.Name, "limits." + string(name)
				}
			}
		}
	}
	return "", ""
}
