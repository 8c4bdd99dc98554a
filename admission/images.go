package admission

import (
	_ "crypto/sha256" // package reference accepts a digest only if its hash is linked in
	"fmt"
	"slices"
	"strings"

	"github.com/distribution/reference"
	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/refusal"
)

// images limits the registries that a tenant's images come from, and enforces its pull policy.
func images(r *request) error { return r.judgePod(imageFaults) }

func imageFaults(r *request, pod *podSpec) (found faults) {
	tenant := r.place.Tenant
	registries, policy := tenant.Spec.Allow.Registries, tenant.Defaults().ImagePullPolicy
	if registries == nil && policy == "" {
		return nil
	}
	for image := range pod.images {
		if registries != nil && !r.anyMatches(registries, repositoryOf(image.name), isUnder) {
			found.add(refusal.RegistryForbidden.With(tenant.Name, image.name, r.describe(registries)))
		}
		// A template has the API server's default policy. Its pods get the tenant's when they are created.
		if policy != "" && image.policy != policy && r.resource == pods {
			found.add(refusal.PullPolicyDiffers.With(tenant.Name, image.name, string(policy), image.user))
		}
	}
	return found
}

// repositoryOf returns the registry and the path that the kubelet pulls an image from, or "" if it is not valid.
func repositoryOf(image string) string {
	named, err := reference.ParseNormalizedNamed(image)
	if err != nil {
		return ""
	}
	return strings.ToLower(named.Name())
}

func isUnder(registry, repository string) bool {
	rest, ok := strings.CutPrefix(repository, registry)
	return ok && (rest == "" || rest[0] == '/')
}

// image is one use of an image by a pod.
type image struct {
	// user is the name of the container or the volume.
	user, name string
	policy     corev1.PullPolicy
}

func (p *podSpec) images(yield func(image) bool) {
	for _, containers := range [][]container{p.InitContainers, p.Containers, p.EphemeralContainers} {
		for i := range containers {
			if c := &containers[i]; !yield(image{c.Name, c.Image, c.ImagePullPolicy}) {
				return
			}
		}
	}
	for _, v := range p.Volumes {
		if v.Image != nil && !yield(image{v.Name, v.Image.Reference, v.Image.PullPolicy}) {
			return
		}
	}
}

// fillImages gives a new pod its tenant's pull secrets and pull policy.
func fillImages(r *request, p *patch, pod *podSpec) {
	defaults := r.place.Tenant.Defaults()
	secrets := slices.Clone(pod.ImagePullSecrets)
	for _, name := range defaults.ImagePullSecrets {
		if secret := (corev1.LocalObjectReference{Name: r.expand(name)}); !slices.Contains(secrets, secret) {
			secrets = append(secrets, secret)
		}
	}
	if len(secrets) > len(pod.ImagePullSecrets) {
		p.add("/spec/imagePullSecrets", secrets)
	}

	// The API server has already filled in a policy, so a stated one cannot be told from a default.
	setPolicy := func(current corev1.PullPolicy, pathFormat string, index int) {
		if want := defaults.ImagePullPolicy; want != "" && current != want {
			p.add(fmt.Sprintf(pathFormat, index), want)
		}
	}
	for i := range pod.InitContainers {
		setPolicy(pod.InitContainers[i].ImagePullPolicy, "/spec/initContainers/%d/imagePullPolicy", i)
	}
	for i := range pod.Containers {
		setPolicy(pod.Containers[i].ImagePullPolicy, "/spec/containers/%d/imagePullPolicy", i)
	}
	for i, volume := range pod.Volumes {
		if volume.Image != nil {
			setPolicy(volume.Image.PullPolicy, "/spec/volumes/%d/image/pullPolicy", i)
		}
	}
}
