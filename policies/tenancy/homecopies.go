package tenancy

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Every replica keeps the sources in memory, and each is written into every namespace of its tenant.
const (
	maxHomeSources     = 10
	maxHomeSourceBytes = 256 << 10
)

// HomeSourceKind starts the kind that ObjectOf gives a HomeSource. The object's own kind follows.
const HomeSourceKind = "copied "

// HomeSource is a Secret or a ConfigMap in a tenant's home that has v1alpha1.CopyLabel.
type HomeSource struct{ *unstructured.Unstructured }

// ID returns the object's kind and name.
func (h *HomeSource) ID() string { return h.GetKind() + "/" + h.GetName() }

// HomeSources returns what a tenant keeps in all its namespaces, sorted by ID. It leaves out broken objects.
func (s *Snapshot) HomeSources(tenant *Tenant) []*HomeSource {
	home := s.home(tenant)
	if home == nil {
		return nil
	}
	return slices.SortedFunc(s.homeSources.Get(home.Name).Values(), func(a, b *HomeSource) int {
		return strings.Compare(a.ID(), b.ID())
	})
}

// Check says why the object cannot be copied, or returns nil. others is the number of sources that come before it.
func (h *HomeSource) Check(others int) error {
	content, _ := json.Marshal([]any{h.Object["data"], h.Object["binaryData"], h.GetLabels(), h.keptAnnotations()})
	switch {
	case h.GetLabels()[v1alpha1.CopyLabel] != "true":
		return errors.New(`its value must be "true"`)
	case others >= maxHomeSources:
		return fmt.Errorf("a tenant can have at most %d objects copied", maxHomeSources)
	case len(content) > maxHomeSourceBytes:
		return fmt.Errorf("a copied object can take at most %d KiB as JSON", maxHomeSourceBytes>>10)
	case h.GetAnnotations()[v1alpha1.SelectorAnnotation] != "":
		return errors.New("the copies go to all of the tenant's namespaces, so it cannot have a namespace selector")
	case h.Object["type"] == string(corev1.SecretTypeServiceAccountToken):
		return errors.New("a service account's token cannot be copied")
	}
	return nil
}

func (h *HomeSource) keptAnnotations() map[string]string {
	annotations := h.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation) // no replica keeps it
	return annotations
}
