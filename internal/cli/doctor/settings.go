package doctor

import (
	"context"
	"slices"
	"strings"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/install"
)

// serverPolicy returns the policy that the leader has published. Without one, it assumes doctor's own.
func (c *checker) serverPolicy() config.Policy {
	if c.Published.Policy != nil {
		return *c.Published.Policy
	}
	return c.Inputs.Policy
}

// settings compares the published policy with doctor's own settings, the answering replica and tenantgate's RBAC.
func (c *checker) settings(ctx context.Context) error {
	const fix = "check that a replica of this release is the leader, and read its log; until then, give doctor --config"
	if c.PublishedErr != nil {
		c.report(Failure, fix, "%v", c.PublishedErr)
	}
	for _, warning := range c.Published.Warnings {
		c.report(Warning, fix, "%s", warning)
	}
	server := c.Published.Policy
	if server == nil {
		return nil
	}
	for _, d := range c.Differences {
		c.report(Warning, "give every command the same --config file, and restart the server after changing it",
			"%s", d)
	}
	if c.authorizerMode != "" && c.authorizerMode != server.Mode {
		c.report(Warning, "finish the rollout, so that all replicas have the same settings",
			"the leader is in %s mode, but the replica that answered is in %s mode", server.Mode, c.authorizerMode)
	}
	for _, kind := range server.PublishKinds {
		if err := c.checkCanCopy(ctx, kind); err != nil {
			return err
		}
	}
	return nil
}

// checkCanCopy finds a kind that serve was given and the manifests were not.
func (c *checker) checkCanCopy(ctx context.Context, kind config.Kind) error {
	served, err := c.clientset.Discovery().ServerResourcesForGroupVersion(kind.GVK.GroupVersion().String())
	if apierrors.IsNotFound(err) {
		return nil // the kind is not installed, so there is nothing to copy
	} else if err != nil {
		return err
	}
	i := slices.IndexFunc(served.APIResources, func(resource metav1.APIResource) bool {
		return resource.Kind == kind.GVK.Kind && !strings.Contains(resource.Name, "/")
	})
	if i < 0 {
		return nil
	}
	resource := served.APIResources[i].Name
	// The manifests bind this user and the service account to the same ClusterRole.
	status, err := c.review(ctx, authorizationv1.SubjectAccessReviewSpec{
		User: install.User,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Verb: "create", Group: kind.GVK.Group, Resource: resource,
		},
	})
	if err == nil && !status.Allowed {
		c.report(Warning, fixManifests,
			"policy.publishKinds has %s, but tenantgate's ClusterRole does not allow it to create %s", kind, resource)
	}
	return err
}
