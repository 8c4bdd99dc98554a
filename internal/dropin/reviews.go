package dropin

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"k8s.io/apiserver/pkg/authentication/authenticator"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/cache"
	"github.com/tenantgate/tenantgate/policies/keystoneauth"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
)

// refusalTTL is how long a refused token is cached. A failed sync is retried after the same time.
const refusalTTL = 5 * time.Second

var kubernetesNames = tenancy.New(tenancy.Options{})

// isReserved reports whether a name is reserved for the system. This mode has no tenants, so "tenant:" is not.
func isReserved(name string) bool {
	return kubernetesNames.ReservedName(name) && !strings.HasPrefix(name, v1alpha1.TenantGroupPrefix)
}

// IdentityOf names a user as k8s-keystone-auth does. It refuses a reserved user name, and drops reserved groups.
func IdentityOf(bare keystone.Bare) (providers.Identity, error) {
	if isReserved(bare.User.Name) {
		return providers.Identity{}, providers.Refuse("the name %q is reserved for the system", bare.User.Name)
	}
	identity := providers.Identity{
		Name: bare.User.Name, UID: bare.User.ID,
		Groups: slices.DeleteFunc(append(slices.Clone(bare.Groups), bare.Project.ID), isReserved),
		Extra: map[string][]string{
			keystoneauth.RolesExtra: bare.Roles, keystoneauth.ProjectIDExtra: {bare.Project.ID},
			keystoneauth.ProjectNameExtra: {bare.Project.Name},
			keystoneauth.DomainIDExtra:    {bare.Domain.ID}, keystoneauth.DomainNameExtra: {bare.Domain.Name},
		},
	}
	if bare.Delegated {
		identity.Extra[v1alpha1.DelegatedExtra] = []string{"true"}
	}
	return identity, nil
}

// reviews answers TokenReviews and SubjectAccessReviews. It takes no lock.
type reviews struct {
	provider providers.Provider
	verdicts *cache.Cache[verdict]
	ttl      time.Duration
	// api is nil if there is no cluster.
	api kubernetes.Interface
	log *slog.Logger

	policy atomic.Pointer[keystoneauth.Policy]
	sync   atomic.Pointer[syncState]
}

type syncState struct {
	*SyncConfig
	// generation is part of every cache key, so that a new configuration takes effect at once.
	generation string
}

type verdict struct {
	user    user.Info
	refusal error
}

func (r *reviews) Authorize(_ context.Context, request authorizer.Attributes) (authorizer.Decision, string, error) {
	if r.policy.Load().Allows(request) {
		return authorizer.DecisionAllow, "", nil
	}
	return authorizer.DecisionNoOpinion, "", nil
}

func (r *reviews) AuthenticateToken(ctx context.Context, token string) (*authenticator.Response, bool, error) {
	settings := r.sync.Load()
	found, err := r.verdicts.Get(ctx, settings.generation+token,
		func(ctx context.Context) (cache.Answer[verdict], error) {
			return r.ask(ctx, settings.SyncConfig, token)
		})
	if err = cmp.Or(err, found.refusal); err != nil || found.user == nil {
		return nil, false, err
	}
	return &authenticator.Response{User: found.user}, true, nil
}

// ask validates a token with Keystone. It syncs before it returns, so that the user's first request finds its binding.
func (r *reviews) ask(ctx context.Context, config *SyncConfig, token string) (cache.Answer[verdict], error) {
	asked, ttl := time.Now(), r.ttl
	identity, ok, err := r.provider.Authenticate(ctx, token)
	if !ok {
		_, refused := errors.AsType[*providers.Refusal](err)
		if err != nil && !refused {
			return cache.Answer[verdict]{}, err
		}
		return cache.Answer[verdict]{
			Value: verdict{refusal: err}, Expires: time.Now().Add(refusalTTL), Refusal: true,
		}, nil
	}
	who := config.MapRoles(identity)
	if len(config.DataTypes) > 0 {
		if err := syncUser(ctx, r.api, config, who, identity.Extra[v1alpha1.DelegatedExtra] != nil); err != nil {
			r.log.Warn("could not sync a user's project", "user", who.Name, "cause", err)
			ttl = min(ttl, refusalTTL)
		}
	}
	return cache.Answer[verdict]{
		Value: verdict{user: who}, Expires: asked.Add(min(ttl, identity.Expires.Sub(asked))),
	}, nil
}
