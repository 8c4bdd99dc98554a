package doctor

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apiserver/pkg/authentication/user"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/serving/insights"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/tokenreview"
)

const (
	// probeName is the name of the user and the tenant in probes. No Tenant can have it.
	probeName = insights.ProbeName

	fixAPIServer = `give kube-apiserver the flags and files of "tenantgate apiserver-config", ` +
		`on every control-plane node`
	fixManifests = `run "tenantgate manifests | kubectl apply -f -" or "helm upgrade" again, with the same settings`
)

func (c *checker) reportUnreachable(cause string) {
	fix := "start tenantgate where the API server looks for it, and read its /readyz and its log"
	if c.Inputs.Policy.Managed {
		fix = "check that tenantgate's pods are ready, and that no firewall keeps the control plane from their port"
	} else if strings.Contains(cause, "x509") || strings.Contains(cause, "tls:") {
		fix = "renew the certificate that the message names; tenantgate reloads its own, " +
			"and the client certificate is in the files of apiserver-config"
	}
	c.report(Failure, fix, "the API server cannot call tenantgate: %s", cause)
}

// review sends a SubjectAccessReview to the API server.
func (c *checker) review(
	ctx context.Context, spec authorizationv1.SubjectAccessReviewSpec,
) (authorizationv1.SubjectAccessReviewStatus, error) {
	review, err := c.clientset.AuthorizationV1().SubjectAccessReviews().Create(ctx,
		&authorizationv1.SubjectAccessReview{Spec: spec}, metav1.CreateOptions{})
	if err != nil {
		return authorizationv1.SubjectAccessReviewStatus{}, err
	}
	return review.Status, nil
}

// authorizer asks about a user whom tenantgate must deny, because the name of its tenant is reserved. It asks again
// with the group system:monitoring, for which RBAC allows the request if RBAC comes first.
func (c *checker) authorizer(ctx context.Context) error {
	ask := func(groups ...string) (authorizationv1.SubjectAccessReviewStatus, error) {
		return c.review(ctx, authorizationv1.SubjectAccessReviewSpec{
			User: probeName, Groups: append(groups, v1alpha1.TenantGroupPrefix+probeName),
			NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/metrics"},
		})
	}
	alone, aloneErr := ask()
	bound, boundErr := ask(user.MonitoringGroup)
	switch err := errors.Join(aloneErr, boundErr); {
	case err != nil:
		return err
	case strings.Contains(alone.Reason, webhooks.AuditPrefix):
		c.authorizerMode = config.Audit
		c.report(Warning, "leave audit mode when the decision log shows no refusal of a request that you need",
			"tenantgate is in audit mode, so nothing keeps tenants apart")
	case alone.EvaluationError != "":
		c.reportUnreachable(alone.EvaluationError)
	case !alone.Denied || !strings.Contains(alone.Reason, "tenant"):
		c.report(Failure, fixAPIServer, "the API server does not ask tenantgate, so RBAC alone decides")
	case bound.Allowed:
		c.report(Failure, fixAPIServer, "RBAC is asked before tenantgate, so any binding can cross tenants")
	default:
		c.authorizerMode = config.Enforce
	}
	return nil
}

// authenticator presents an unsigned token with tenantgate's own issuer. tenantgate refuses it with a recognizable
// error, and passes it to no provider.
func (c *checker) authenticator(ctx context.Context) error {
	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	token := part(`{"alg":"none"}`) + "." + part(`{"iss":"`+tokenreview.LoginIssuer+`"}`) + "." +
		part(time.Now().String())
	review, err := c.clientset.AuthenticationV1().TokenReviews().Create(ctx,
		&authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token}}, metav1.CreateOptions{})
	switch {
	case err != nil:
		return err
	case strings.Contains(review.Status.Error, "login token"):
	case strings.Contains(review.Status.Error, "/authenticate") ||
		strings.Contains(review.Status.Error, "unable to handle"):
		c.reportUnreachable(review.Status.Error)
	default:
		c.report(Failure, fixAPIServer, "the API server does not ask tenantgate about tokens")
	}
	return nil
}

// admission checks the webhook configurations. Then it tries, as a dry run, to create a Tenant with a reserved name.
func (c *checker) admission(ctx context.Context) error {
	api := c.clientset.AdmissionregistrationV1()
	validating, err := api.ValidatingWebhookConfigurations().Get(ctx, install.Name, metav1.GetOptions{})
	if err == nil {
		c.webhooks = validating
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	if err := c.installed().CheckWebhooks(c.webhooks); err != nil {
		if c.webhooks != nil && cmp.Or(c.authorizerMode, c.serverPolicy().Mode) == config.Audit {
			c.admissionInAuditMode()
		} else {
			c.report(Failure, fixManifests,
				"admission is not active, so tenants cannot write namespaces or policy: %v", err)
		}
		return nil
	}
	if err := c.installed().CheckEvictions(c.webhooks); err != nil {
		c.report(Failure, fixManifests, "admission is not sent evictions, so tenants cannot evict pods: %v", err)
	}
	if err := c.installed().CheckOwnObjects(c.webhooks); err != nil {
		c.report(Warning, fixManifests, "tenants cannot write CRDs or PersistentVolumes of their own: %v", err)
	}
	if _, err := api.MutatingWebhookConfigurations().Get(ctx, install.Name, metav1.GetOptions{}); err != nil {
		c.report(Failure, fixManifests, "nothing fills in labels and defaults: %v", err)
	}
	switch err := c.client.Create(ctx, &v1alpha1.Tenant{ObjectMeta: metav1.ObjectMeta{Name: probeName}},
		client.DryRunAll); {
	case err == nil:
		c.report(Failure, "leave audit mode, and enable the ValidatingAdmissionWebhook plugin of kube-apiserver",
			"an invalid Tenant would be admitted")
	case strings.Contains(err.Error(), "failed calling webhook"):
		c.reportUnreachable(err.Error())
	case !strings.Contains(err.Error(), "denied the request"):
		return err
	}
	return nil
}

// installed returns what the server expects of the manifests.
func (c *checker) installed() install.Options { return install.OptionsOf(c.serverPolicy()) }

// admissionInAuditMode expects webhooks that fail open. It checks that they would be complete if they failed closed.
func (c *checker) admissionInAuditMode() {
	failingClosed := c.webhooks.DeepCopy()
	for i := range failingClosed.Webhooks {
		failingClosed.Webhooks[i].FailurePolicy = new(admissionregistrationv1.Fail)
	}
	if err := c.installed().CheckWebhooks(failingClosed); err != nil {
		c.report(Failure, fixManifests, "some requests bypass admission: %v", err)
	}
	c.report(Warning, `check that tenantgate_reviews_total{route="/validate"} grows before you leave audit mode`,
		"admission cannot be probed in audit mode, where it admits everything")
}

func (c *checker) queuing(ctx context.Context) error {
	stored, err := c.clientset.FlowcontrolV1().FlowSchemas().Get(ctx, install.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) || err == nil && !install.IsOwnFlowSchema(stored) {
		c.report(Warning, fixManifests,
			"the FlowSchema %s is missing or changed, so a burst of writes can delay the calls that admit them",
			install.Name)
		return nil
	}
	return err
}
