package service

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// judgeCopy returns an error if a guard or an enforced RegoPolicy refuses an object in its namespace.
func (s *State) judgeCopy(ctx context.Context, resource string, object *unstructured.Unstructured) error {
	breaches, err := admission.New(s, admission.Options{}).Audit(ctx, resource, object)
	for _, breach := range breaches {
		if breach.Enforcement == v1alpha1.Enforce {
			return fmt.Errorf("%s refuses the copy: %s", breach.Rule, breach.Message)
		}
	}
	return err
}
