package doctor

import (
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/tokenreview"
)

const (
	mendAPIServer = `give kube-apiserver the flags and files of "tenantgate apiserver-config", ` +
		`on every control-plane node`
	mendManifests = `run "tenantgate manifests | kubectl apply -f -" or "helm upgrade" again, with the same options`
)

func (e *examination) unreachable(cause string) {
	mend := "start tenantgate where the API server looks for it, and read its /readyz and its log"
	if strings.Contains(cause, "x509") || strings.Contains(cause, "tls:") {
		mend = "renew the certificate that the message names; tenantgate reloads its own, " +
			"and the API server's files have the client's"
	}
	e.found(Failure, mend, "the API server cannot use it: %s", cause)
}

// authorizer asks about a user whom we must deny, since its tenant cannot exist.
// The group system:monitoring has RBAC allow the request, if RBAC gets there first.
func (e *examination) authorizer(ctx context.Context) error {
	ask := func(groups ...string) (authorizationv1.SubjectAccessReviewStatus, error) {
		review, err := e.typed.AuthorizationV1().SubjectAccessReviews().Create(ctx,
			&authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
				User: "tenantgate-doctor", Groups: append(groups, v1alpha1.TenantGroupPrefix+"tenantgate-doctor"),
				NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
			}}, metav1.CreateOptions{})
		if err != nil {
			return authorizationv1.SubjectAccessReviewStatus{}, err
		}
		return review.Status, nil
	}
	alone, aloneErr := ask()
	bound, boundErr := ask(user.MonitoringGroup)
	switch err := errors.Join(aloneErr, boundErr); {
	case err != nil:
		return err
	case strings.Contains(alone.Reason, webhooks.AuditPrefix):
		e.found(Warning, "when the decision log shows nothing that you want to keep, leave audit mode",
			"it is in audit mode, so nothing keeps tenants apart")
	case alone.EvaluationError != "":
		e.unreachable(alone.EvaluationError)
	case !alone.Denied || !strings.Contains(alone.Reason, "tenant"):
		e.found(Failure, mendAPIServer, "the API server does not ask tenantgate, so RBAC alone decides")
	case bound.Allowed:
		e.found(Failure, mendAPIServer, "RBAC is asked before tenantgate, so any binding crosses the boundary")
	}
	return nil
}

// authenticator shows a forged token of our own issuer, which we refuse by name and send nowhere.
func (e *examination) authenticator(ctx context.Context) error {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := part(`{"alg":"none"}`) + "." + part(`{"iss":"`+tokenreview.LoginIssuer+`"}`) + "." +
		part(time.Now().String())
	review, err := e.typed.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	switch {
	case err != nil:
		return err
	case strings.Contains(review.Status.Error, "login token"):
	case strings.Contains(review.Status.Error, "/authenticate") ||
		strings.Contains(review.Status.Error, "unable to handle"):
		e.unreachable(review.Status.Error)
	default:
		e.found(Failure, mendAPIServer, "the API server does not ask tenantgate about tokens")
	}
	return nil
}

// admission tries, as a dry run, to create a Tenant of a reserved name.
func (e *examination) admission(ctx context.Context) error {
	api := e.typed.AdmissionregistrationV1()
	validating, err := api.ValidatingWebhookConfigurations().Get(ctx, install.Name, metav1.GetOptions{})
	if err == nil {
		e.webhooks = validating
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if err := install.CheckWebhooks(e.webhooks); err != nil {
		if e.findings[0].Level == Warning && e.webhooks != nil {
			e.found(Warning, `see that tenantgate_reviews_total{route="/validate"} grows before you leave audit mode`,
				"it cannot be probed in audit mode, where %v", err)
		} else {
			e.found(Failure, mendManifests, "it is not active, so tenants cannot write namespaces or policy: %v", err)
		}
		return nil
	}
	if err := install.CheckEvictions(e.webhooks); err != nil {
		e.found(Failure, mendManifests, "it is not sent evictions, so tenants cannot evict pods: %v", err)
	}
	if _, err := api.MutatingWebhookConfigurations().Get(ctx, install.Name, metav1.GetOptions{}); err != nil {
		e.found(Failure, mendManifests, "nothing fills in labels and defaults: %v", err)
	}
	switch err := e.objects.Create(ctx, &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: "tenantgate-doctor"}},
		client.DryRunAll); {
	case err == nil:
		e.found(Failure, "leave audit mode, and see that kube-apiserver has the plugin ValidatingAdmissionWebhook",
			"a broken Tenant would be admitted")
	case strings.Contains(err.Error(), "failed calling webhook"):
		e.unreachable(err.Error())
	case !strings.Contains(err.Error(), "are reserved"):
		return err
	}
	return nil
}

func (e *examination) queuing(ctx context.Context) error {
	stored, err := e.typed.FlowcontrolV1().FlowSchemas().Get(ctx, install.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !install.IsOwnFlowSchema(stored) {
		e.found(Warning, mendManifests,
			"the FlowSchema %s is missing or changed, so a burst of writes can hold up the calls that admit them",
			install.Name)
		return nil
	}
	return err
}
