// Package doctor checks how a live cluster is connected to tenantgate, and what would stop working if tenantgate were
// turned on. It says how to fix each finding, and changes nothing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/inspect"
	"github.com/tenantgate/tenantgate/internal/kube"
	"github.com/tenantgate/tenantgate/internal/service"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// Options describe the cluster to check.
type Options struct {
	// State was read with Inputs, whose policy includes doctor's own flags and configuration file.
	State  *service.State
	Inputs service.Inputs
	// Published and PublishedErr are the results of service.ReadPublished.
	Published    service.Published
	PublishedErr error
	// Differences are between doctor's own settings and the published ones.
	Differences []config.Difference

	CertificateFiles []string
	// MaxProbes limits the SubjectAccessReviews of the exemptions check.
	MaxProbes uint
}

type checker struct {
	Options

	clientset kubernetes.Interface
	client    client.Client
	snapshot  *tenancy.Snapshot

	// authorizerMode is the mode in which the authorizer check found tenantgate. It is empty if the API server does
	// not ask tenantgate ahead of RBAC.
	authorizerMode config.Mode
	// webhooks is set by the admission check. It is nil if the configuration is missing.
	webhooks *admissionregistrationv1.ValidatingWebhookConfiguration

	check    string
	findings Findings
}

// clusters says for which kind of cluster a check is.
type clusters int

const (
	all clusters = iota
	withAllWebhooks
	managed
)

// checks run in order. A check that reports nothing has passed. An error means that the check could not be done.
var checks = []struct {
	clusters
	name, passed string
	run          func(*checker, context.Context) error
}{
	{withAllWebhooks, "authorizer", "tenantgate is asked, ahead of RBAC", (*checker).authorizer},
	{withAllWebhooks, "authenticator", "tenantgate is asked about tokens", (*checker).authenticator},
	{managed, "administrator", "the cluster is a managed one, and you are a system caller", (*checker).administrator},
	{all, "admission", "the webhooks are registered, and tenantgate answers", (*checker).admission},
	{all, "settings", "the leader has published its policy settings, and they match", (*checker).settings},
	{withAllWebhooks, "exemptions", "the API server and tenantgate agree on who is exempt", (*checker).exemptions},
	{all, "queuing", "the FlowSchema that exempts tenantgate's own calls is in place", (*checker).queuing},
	{
		withAllWebhooks,
		"certificates",
		"none expires within 30 days; the API server's client certificate needs --cert-file",
		(*checker).certificates,
	},
	{managed, "certificates", "none expires within 30 days", (*checker).certificates},
	{all, "gateway", "it answers at serving.gatewayURL, and its service account can only read", (*checker).gateway},
	{managed, "impersonator", "the gateway's other service account can only impersonate", (*checker).impersonator},
	{managed, "leaks", "no binding lets a service account or every caller out of a tenant", (*checker).leaks},
	{all, "state", "every kind can be read, and no object is broken or defined twice", (*checker).faults},
	{all, "home", "nothing in " + v1alpha1.SystemHome + " limits tenantgate's own ledgers or pods", (*checker).home},
	{all, "objects", "all providers, Tenants and policies are ready", (*checker).conditions},
	{
		all, "ignored", "every part of the policy files has an effect, and every published Cluster API kind is known",
		(*checker).ignored,
	},
	{withAllWebhooks, "bindings", "every subject has a tenant, and no binding crosses tenants", (*checker).bindings},
	{
		all, "workloads", "no add-on needs an exemption, and tenants have no object that they could not create",
		(*checker).workloads,
	},
}

// Run runs all checks. It needs a cluster administrator's permissions.
func Run(ctx context.Context, options Options) (Findings, error) {
	c := &checker{Options: options}
	cluster := rest.CopyConfig(options.Inputs.Cluster)
	cluster.QPS = -1 // the exemptions check limits its own calls
	var clientsetErr, clientErr, snapshotErr error
	c.clientset, clientsetErr = kubernetes.NewForConfig(cluster)
	c.client, clientErr = kube.NewClient(cluster)
	c.snapshot, snapshotErr = options.State.Snapshot()
	if err := errors.Join(clientsetErr, clientErr, snapshotErr); err != nil {
		return nil, err
	}
	for _, check := range checks {
		if check.clusters != all && (check.clusters == managed) != c.Inputs.Policy.Managed {
			continue
		}
		before := len(c.findings)
		c.check = check.name
		if err := check.run(c, ctx); err != nil {
			c.report(Failure, "run doctor as a cluster administrator", "could not check: %v", err)
		}
		slices.SortStableFunc(c.findings[before:], func(a, b Finding) int {
			return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(a.Fix, b.Fix))
		})
		if len(c.findings) == before {
			c.report(OK, "", "%s", check.passed)
		}
	}
	return c.findings, nil
}

// RunInServer implements service.Doctor.
func RunInServer(ctx context.Context, state *service.State, inputs service.Inputs) (inspect.Report, error) {
	api, err := kube.NewClient(inputs.Cluster)
	if err != nil {
		return nil, err
	}
	options := Options{State: state, Inputs: inputs, MaxProbes: DefaultMaxProbes}
	if options.Published, options.PublishedErr = service.ReadPublished(ctx, api); options.Published.Policy != nil {
		options.Differences = inputs.Policy.Diff(*options.Published.Policy)
	}
	return Run(ctx, options)
}

func (c *checker) report(level Level, fix, format string, args ...any) {
	c.findings = append(c.findings, Finding{level, c.check, fmt.Sprintf(format, args...), fix})
}
