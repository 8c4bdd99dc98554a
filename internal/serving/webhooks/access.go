package webhooks

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"

	"github.com/tenantgate/tenantgate/internal/budget"
	"github.com/tenantgate/tenantgate/internal/quickjson"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// accessReview reads both versions, which differ in the key of the groups.
type accessReview struct {
	metav1.TypeMeta
	Spec struct {
		Resource    *authorizationv1.ResourceAttributes    `json:"resourceAttributes"`
		NonResource *authorizationv1.NonResourceAttributes `json:"nonResourceAttributes"`
		User        string                                 `json:"user"`
		UID         string                                 `json:"uid"`
		Groups      []string                               `json:"groups"`
		BetaGroups  []string                               `json:"group"`
		Extra       map[string][]string                    `json:"extra"`
	} `json:"spec"`

	webhooks *Webhooks
	who      user.DefaultInfo
}

var quickAccess = quickjson.NewDecoder[accessReview]()

// AuditPrefix starts every reason in audit mode.
const AuditPrefix = "tenantgate is in audit mode, and would answer"

type accessReply struct {
	metav1.TypeMeta
	Status authorizationv1.SubjectAccessReviewStatus
}

func (r accessReply) appendTo(out []byte) []byte {
	out = strconv.AppendBool(append(openStatus(out, r.TypeMeta), `"allowed":`...), r.Status.Allowed)
	if r.Status.Denied {
		out = append(out, `,"denied":true`...)
	}
	out = appendOptional(out, `,"reason":`, r.Status.Reason)
	return append(appendOptional(out, `,"evaluationError":`, r.Status.EvaluationError), "}}"...)
}

func (w *Webhooks) decodeAccess(body []byte) (review, error) {
	r := &accessReview{webhooks: w}
	err := decodeReview(quickAccess, body, r, &r.TypeMeta, authorizationv1.GroupName, "SubjectAccessReview")
	if err != nil {
		return nil, err
	}
	spec := &r.Spec
	if strings.HasSuffix(r.APIVersion, "/v1beta1") {
		spec.Groups, spec.BetaGroups = spec.BetaGroups, spec.Groups
	}
	switch {
	// Ignoring the other version's key would drop the group that names the tenant.
	case len(spec.BetaGroups) > 0:
		return nil, errors.New(`the groups are "spec.groups" in v1 and "spec.group" in v1beta1`)
	case (spec.Resource == nil) == (spec.NonResource == nil):
		return nil, errors.New("spec needs exactly one of resourceAttributes and nonResourceAttributes")
	case spec.User == "" && len(spec.Groups) == 0:
		return nil, errors.New("spec needs a user or a group")
	}
	r.who = user.DefaultInfo{Name: spec.User, UID: spec.UID, Groups: spec.Groups, Extra: spec.Extra}
	return r, nil
}

func (r *accessReview) decide(ctx context.Context, record *tenancy.Record) (reply, error) {
	attributes := r.attributes()
	decision, reason, err := r.webhooks.Authorizer.Authorize(ctx, attributes)
	if record.Code != nil && r.webhooks.Advice != nil {
		reason += r.webhooks.Advice(attributes, record.Code)
	}
	status, result := authorizationv1.SubjectAccessReviewStatus{Reason: reason}, telemetry.NoOpinion
	switch decision {
	case authorizer.DecisionAllow:
		status.Allowed, result = true, telemetry.Allowed
	case authorizer.DecisionDeny:
		status.Denied, result = true, telemetry.Denied
	case authorizer.DecisionNoOpinion:
	}
	if err != nil {
		status.EvaluationError = err.Error()
	}
	return reply{accessReply{r.TypeMeta, status}, result, reason}, err
}

func (r *accessReview) undecided() reply {
	status := authorizationv1.SubjectAccessReviewStatus{
		Denied: true, Reason: tenancy.Undecided, EvaluationError: "internal error",
	}
	return reply{accessReply{r.TypeMeta, status}, telemetry.Failed, tenancy.Undecided}
}

func (r *accessReview) cause() (_ user.Info, namespace string, billsSystem bool) {
	if r.Spec.Resource != nil {
		namespace = r.Spec.Resource.Namespace
	}
	return &r.who, namespace, false
}

// A SubjectAccessReview cannot ask its caller to retry, so a throttled request is denied.
func (r *accessReview) throttle(refusal *budget.Refusal) reply {
	status := authorizationv1.SubjectAccessReviewStatus{Denied: true, Reason: refusal.Reason}
	return reply{accessReply{r.TypeMeta, status}, telemetry.Throttled, refusal.Reason}
}

func (r *accessReview) abstain(decided reply) reply {
	reason := fmt.Sprintf("%s %s: %s", AuditPrefix, decided.result, decided.reason)
	return reply{body: accessReply{r.TypeMeta, authorizationv1.SubjectAccessReviewStatus{Reason: reason}}}
}

func (r *accessReview) describe(d *telemetry.Decision) {
	d.User = r.Spec.User
	if r.Spec.NonResource != nil {
		d.Verb, d.Path = r.Spec.NonResource.Verb, r.Spec.NonResource.Path
	} else if a := r.Spec.Resource; a != nil {
		d.Verb, d.Namespace, d.Name = a.Verb, a.Namespace, a.Name
		d.APIGroup, d.Resource, d.Subresource = a.Group, a.Resource, a.Subresource
	}
}

func (r *accessReview) attributes() *authorizer.AttributesRecord {
	who := &r.who
	if path := r.Spec.NonResource; path != nil {
		return &authorizer.AttributesRecord{User: who, Verb: path.Verb, Path: path.Path}
	}
	resource := r.Spec.Resource
	attributes := &authorizer.AttributesRecord{
		User: who, ResourceRequest: true, Verb: resource.Verb, Namespace: resource.Namespace, Name: resource.Name,
		APIGroup: resource.Group, APIVersion: resource.Version, Resource: resource.Resource,
		Subresource: resource.Subresource,
	}
	// rawSelector is never parsed here: our reading could differ from the API server's.
	if selector := resource.LabelSelector; selector != nil {
		attributes.LabelSelectorRequirements = requirements(selector.Requirements)
	}
	return attributes
}

// requirements drops what it cannot read. They are ANDed, so the rest describe a wider request.
func requirements(wire []metav1.LabelSelectorRequirement) (parsed labels.Requirements) {
	for i := range wire {
		if selector, err := metav1.LabelSelectorAsSelector(&metav1.LabelSelector{
			MatchExpressions: wire[i : i+1],
		}); err == nil {
			one, _ := selector.Requirements()
			parsed = append(parsed, one...)
		}
	}
	return parsed
}
