package admission

import (
	"bytes"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// managed keeps tenants from changing an object with the managed label, or setting that label. The copies of published
// objects and of RoleTemplates have it, and an operator can add it to any object.
func managed(r *request) error {
	if r.view.Caller.IsSystem() {
		return nil
	}
	switch {
	case isManaged(r.OldObject):
		return refusal.ObjectManaged.With()
	case isManaged(r.Object) || len(added(managedTemplates(r.OldObject), managedTemplates(r.Object))) > 0:
		return refusal.ManagedLabel.With()
	case r.resource == resourceQuotas && !r.deletes():
		return leavesRoomForPolicy(r)
	}
	return nil
}

// A ResourceQuota applies to the controller's writes too, so a limit on these would block the copies of published
// policy.
var policyCounts = []corev1.ResourceName{
	"count/networkpolicies.networking.k8s.io", "count/limitranges", "count/resourcequotas", corev1.ResourceQuotas,
}

func leavesRoomForPolicy(r *request) error {
	c, err := decode[corev1.ResourceQuota](r)
	if err != nil {
		return err
	}
	for _, name := range policyCounts {
		before, wasLimited := c.old.Spec.Hard[name]
		if limit, limited := c.new.Spec.Hard[name]; limited && (!wasLimited || limit.Cmp(before) < 0) {
			return refusal.QuotaBlocksPolicy.With(string(name))
		}
	}
	return nil
}

func isManaged(object runtime.RawExtension) bool {
	// Most objects need no decoding: without an escape, the key would be there as it is.
	if !bytes.Contains(object.Raw, []byte(v1alpha1.ManagedLabel)) && bytes.IndexByte(object.Raw, '\\') < 0 {
		return false
	}
	var header struct {
		Metadata struct {
			Labels map[string]string `json:"labels"`
		} `json:"metadata"`
	}
	err := json.Unmarshal(object.Raw, &header)
	_, labelled := header.Metadata.Labels[v1alpha1.ManagedLabel]
	return labelled || err != nil
}

// managedTemplates returns where the label is in any metadata of an object. A controller
// would copy it from a template to what it creates, which the tenant could then not delete.
func managedTemplates(object runtime.RawExtension) (found []jsontext.Pointer) {
	mayHave := func(text string) bool { return bytes.Contains(object.Raw, []byte(text)) }
	if !mayHave(v1alpha1.ManagedLabel) && !mayHave(`\u`) && !mayHave(`\/`) {
		return nil
	}
	// The review's decoder has checked the syntax, so the only error is the end.
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object.Raw))
	for token, err := decoder.ReadToken(); err == nil; token, err = decoder.ReadToken() {
		if token.Kind() != '"' || token.String() != v1alpha1.ManagedLabel {
			continue
		}
		at := decoder.StackPointer()
		if at.LastToken() == v1alpha1.ManagedLabel && strings.HasSuffix(string(at.Parent()), "/metadata/labels") {
			found = append(found, at)
		}
	}
	return found
}
