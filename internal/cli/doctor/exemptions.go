package doctor

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/service"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// DefaultMaxProbes is the default of Options.MaxProbes.
const DefaultMaxProbes = 2000

const (
	parallelProbes = 4
	// maxListed keeps the report short when one mistake exempts many callers.
	maxListed = 20

	fixExemptions = `give serve, "tenantgate apiserver-config" and "tenantgate manifests" the same --config file; ` +
		"a caller that must stay exempt belongs in its exemptNamespaces, exemptUsers or systemGroups"
)

// exemptions looks for callers that bypass tenantgate although the server treats them as a tenant's. The API server's
// authorization configuration cannot be read through the API, so the check sends a SubjectAccessReview for each caller.
func (c *checker) exemptions(ctx context.Context) error {
	server, err := c.serverSnapshot(ctx)
	if err != nil {
		return err
	}
	exempt := c.serverPolicy().ExemptNamespaces
	named := slices.Concat(exempt, c.Inputs.Policy.ExemptNamespaces, c.admissionExemptions(server))
	if c.authorizerMode == "" {
		c.report(Warning, "fix the authorizer check first", "the API server's exemptions cannot be checked")
		return nil
	}
	probes, complete := chooseProbes(server, named, c.MaxProbes)
	if !complete {
		c.report(Warning, "raise --max-probes", "only %d callers were checked, and the cluster has more", len(probes))
	}
	outcomes, err := c.sendProbes(ctx, probes)
	if err != nil {
		return err
	}
	counts := map[Level]int{}
	for i, p := range probes {
		level, what := c.judge(p, outcomes[i])
		counts[level]++
		switch {
		case level == OK || counts[level] > maxListed:
		case level == Warning && outcomes[i] == allowedByOther:
			c.report(level, "run doctor again after you leave audit mode", "%s", what)
		default:
			c.report(level, fixExemptions, "%s", what)
		}
	}
	for _, level := range []Level{Failure, Warning} {
		if more := counts[level] - maxListed; more > 0 {
			c.report(level, fixExemptions, "and %d more callers", more)
		}
	}
	return nil
}

// serverSnapshot returns the state under the server's policy. A flag of doctor must not hide that the server lacks it.
func (c *checker) serverSnapshot(ctx context.Context) (*tenancy.Snapshot, error) {
	inputs := c.Inputs
	inputs.Policy = c.serverPolicy()
	if len(inputs.Policy.Diff(c.Inputs.Policy)) == 0 {
		return c.snapshot, nil
	}
	state, err := service.Read(ctx, inputs, false)
	if err != nil {
		return nil, err
	}
	defer state.Close()
	return state.Snapshot()
}

// admissionExemptions compares the namespaces that the webhook configuration exempts with the server's, and returns
// them. Only the webhook of --admit-everywhere has such a list; the admission check covers the other webhooks.
func (c *checker) admissionExemptions(server *tenancy.Snapshot) []string {
	if c.webhooks == nil {
		return nil
	}
	inWebhook, found := install.ExemptNamespaces(c.webhooks)
	if !found {
		return nil
	}
	onServer := c.serverPolicy().ExemptNamespaces
	for _, name := range inWebhook {
		switch tenant := tenantOfNamespace(server, name); {
		case tenant != "":
			c.report(Failure, fixExemptions,
				"the admission webhooks exempt namespace %q, which belongs to tenant %q", name, tenant)
		case !slices.Contains(onServer, name):
			c.report(Warning, fixExemptions,
				"the admission webhooks exempt namespace %q, but the server does not", name)
		}
	}
	for _, name := range onServer {
		if !slices.Contains(inWebhook, name) && !isAlwaysExempt(name) {
			c.report(Warning, fixExemptions, "the server exempts namespace %q, but the admission webhooks do not", name)
		}
	}
	return inWebhook
}

// outcome says whether the API server asked tenantgate about a probe.
type outcome int

const (
	asked outcome = iota
	skipped
	// allowedByOther hides the answer. When RBAC or another authorizer allows, the API server drops earlier reasons.
	allowedByOther
)

func (c *checker) sendProbes(ctx context.Context, probes []probe) ([]outcome, error) {
	outcomes := make([]outcome, len(probes))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelProbes)
	for i, p := range probes {
		group.Go(func() error {
			// tenantgate denies this path to a tenant's caller, and RBAC allows it only through a wildcard.
			status, err := c.review(ctx, authorizationv1.SubjectAccessReviewSpec{
				User: p.user.GetName(), Groups: p.user.GetGroups(), Extra: extraOf(p.user.GetExtra()),
				NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/" + probeName},
			})
			outcomes[i] = outcomeOf(status)
			return err
		})
	}
	return outcomes, group.Wait()
}

func extraOf(values map[string][]string) map[string]authorizationv1.ExtraValue {
	extra := map[string]authorizationv1.ExtraValue{}
	for key, list := range values {
		extra[key] = list
	}
	return extra
}

// tenantgateReasons has a part of each reason that tenantgate gives a probe without denying it.
var tenantgateReasons = []string{webhooks.AuditPrefix, refusal.NoSystemGrant.Message}

// outcomeOf relies on tenantgate giving a reason with every answer, even with "no opinion". Other authorizers give
// reasons too, so only tenantgate's own count.
func outcomeOf(status authorizationv1.SubjectAccessReviewStatus) outcome {
	inReason := func(part string) bool { return strings.Contains(status.Reason, part) }
	switch {
	// A failed call to the webhook gives a denial or an error, depending on the mode. RBAC never denies.
	case status.Denied, !status.Allowed && status.EvaluationError != "":
		return asked
	case strings.HasPrefix(status.Reason, "allowed by "), slices.ContainsFunc(tenantgateReasons, inReason):
		return asked
	case status.Allowed && status.Reason != "":
		return allowedByOther
	}
	return skipped
}

// judge returns OK if the outcome is the one that the server's policy calls for.
func (c *checker) judge(p probe, got outcome) (Level, string) {
	if p.tenant == "" {
		return c.judgeNamespace(p, got)
	}
	switch {
	case got == asked:
		return OK, ""
	// In enforce mode tenantgate would have denied the probe before RBAC saw it.
	case got == skipped || c.authorizerMode == config.Enforce:
		return Failure, fmt.Sprintf("the API server does not ask tenantgate about %s, "+
			"whom the server places in tenant %q", p.description, p.tenant)
	}
	return Warning, fmt.Sprintf("in audit mode, doctor cannot tell whether the API server exempts %s, "+
		"because RBAC allows this caller everything", p.description)
}

// judgeNamespace is for the service accounts of a namespace that no tenant has now.
func (c *checker) judgeNamespace(p probe, got outcome) (Level, string) {
	exemptOnServer := slices.Contains(c.serverPolicy().ExemptNamespaces, p.namespace)
	// In enforce mode tenantgate denies the service accounts of a missing namespace before RBAC can allow them.
	if got == allowedByOther && !p.exists && c.authorizerMode == config.Enforce {
		got = skipped
	}
	switch {
	case got == asked && exemptOnServer:
		return Warning, fmt.Sprintf("the server exempts namespace %q, but the API server does not, "+
			"so its service accounts stop working while tenantgate is down", p.namespace)
	case got != skipped || exemptOnServer || p.reserved:
		return OK, ""
	case p.exists:
		return Warning, fmt.Sprintf("the API server exempts namespace %q, but the server does not, "+
			"so the namespace could be given to a tenant", p.namespace)
	}
	return Failure, fmt.Sprintf("the API server exempts namespace %q, but the server does not, "+
		"so a tenant could create the namespace", p.namespace)
}
