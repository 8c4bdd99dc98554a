package kinds

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// IsTrouble reports whether a condition of one of tenantgate's kinds is not as it should be.
func IsTrouble(condition metav1.Condition) bool {
	return (condition.Status == metav1.ConditionTrue) == (condition.Type == v1alpha1.ConditionStalled)
}
