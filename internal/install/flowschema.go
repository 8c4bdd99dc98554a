package install

import (
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// flowPrecedence matches before the built-in FlowSchemas for service accounts, and before those of the tenants.
const flowPrecedence = 300

// FlowSchema returns a FlowSchema that puts all requests of its subjects in one flow.
func FlowSchema(
	name, priorityLevel string, precedence int32, subjects []flowcontrolv1.Subject,
) *flowcontrolv1.FlowSchema {
	all := []string{"*"}
	return &flowcontrolv1.FlowSchema{
		TypeMeta:   metav1.TypeMeta{APIVersion: flowcontrolv1.SchemeGroupVersion.String(), Kind: "FlowSchema"},
		ObjectMeta: objectMeta("", name),
		Spec: flowcontrolv1.FlowSchemaSpec{
			MatchingPrecedence:         precedence,
			PriorityLevelConfiguration: flowcontrolv1.PriorityLevelConfigurationReference{Name: priorityLevel},
			Rules: []flowcontrolv1.PolicyRulesWithSubjects{{
				Subjects: subjects,
				ResourceRules: []flowcontrolv1.ResourcePolicyRule{
					{Verbs: all, APIGroups: all, Resources: all, Namespaces: all, ClusterScope: true},
				},
				NonResourceRules: []flowcontrolv1.NonResourcePolicyRule{{Verbs: all, NonResourceURLs: all}},
			}},
		},
	}
}

// ownFlowSchema exempts tenantgate's calls from API Priority and Fairness. A request holds its seat while tenantgate
// reviews it. If the review's own call had to wait for a seat, the two could deadlock.
func ownFlowSchema() *flowcontrolv1.FlowSchema {
	return FlowSchema(Name, flowcontrolv1.PriorityLevelConfigurationNameExempt, flowPrecedence, []flowcontrolv1.Subject{
		{
			Kind:           flowcontrolv1.SubjectKindServiceAccount,
			ServiceAccount: &flowcontrolv1.ServiceAccountSubject{Namespace: v1alpha1.SystemHome, Name: Name},
		},
		{Kind: flowcontrolv1.SubjectKindUser, User: &flowcontrolv1.UserSubject{Name: User}},
	})
}

// IsOwnFlowSchema reports whether a stored FlowSchema still matches the manifests.
func IsOwnFlowSchema(stored *flowcontrolv1.FlowSchema) bool {
	return equality.Semantic.DeepEqual(stored.Spec, ownFlowSchema().Spec)
}
