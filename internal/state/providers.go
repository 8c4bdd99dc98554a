package state

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/builtin"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// providerSet has a client for each IdentityProvider, by name.
type providerSet map[string]*providerClient

type providerClient struct {
	object  *v1alpha1.IdentityProvider
	invalid error
	// lastGood is the last local provider that could be built.
	lastGood providers.Provider

	// The rest was built from the inputs with this hash.
	hash  [sha256.Size]byte
	link  *tokenreview.Link
	built Provider
	err   error
}

// Provider is the working client of an IdentityProvider.
type Provider struct {
	providers.Provider
	// Generation changes whenever the client is rebuilt.
	Generation string
}

// Provider returns the client of that name; its Provider is nil if there is none.
func (s *Store) Provider(name string) Provider { return s.published.Load().providers[name] }

func feedsProviders(object metav1.Object) bool {
	kind := KeyOf(object).Kind
	return kind == ProviderKind || kind == SecretKind
}

func (set providerSet) declare(name string, object metav1.Object, invalid error) {
	provider, exists := object.(*v1alpha1.IdentityProvider)
	if !exists {
		delete(set, name)
		return
	}
	if set[name] == nil {
		set[name] = &providerClient{}
	}
	set[name].object, set[name].invalid = provider, invalid
}

// ProviderNames returns the name of every IdentityProvider, broken or not.
func (s *Store) ProviderNames() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.providers))
}

// ProviderFault says why an IdentityProvider authenticates nobody, or returns nil.
func (s *Store) ProviderFault(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	client := s.providers[name]
	switch {
	case client == nil:
		return tenancy.ErrNotLoaded
	case client.err != nil:
		return client.err
	}
	return builtin.Clash(client.object, func(yield func(*v1alpha1.IdentityProvider) bool) {
		for _, other := range s.providers {
			if !yield(other.object) {
				return
			}
		}
	})
}

// buildChain rebuilds only the clients whose inputs changed; the rest keep
// their connections and cached answers.
func (s *Store) buildChain() (*tokenreview.Chain, map[string]Provider) {
	built := make(map[string]Provider, len(s.providers))
	var links []*tokenreview.Link
	for name, client := range s.providers {
		if hash := s.hashInputs(client); hash != client.hash {
			client.hash = hash
			s.build(client)
		}
		links, built[name] = append(links, client.link), client.built
	}
	return tokenreview.NewChain(links...), built
}

func (s *Store) build(client *providerClient) {
	name, spec := client.object.Name, &client.object.Spec
	var provider providers.Provider
	if client.err = client.invalid; client.err == nil {
		config := providers.Config{Spec: spec, Read: s.read, IsTenant: s.isTenant}
		if s.ObserveUpstream != nil {
			config.Observe = func(status int, took time.Duration) { s.ObserveUpstream(name, status, took) }
		}
		provider, client.err = builtin.New(config)
	}
	client.built = Provider{provider, rand.Text()}
	traits := builtin.Traits(spec)
	switch {
	case client.err != nil:
		s.log.Warn("a provider authenticates nobody", "provider", name, "cause", client.err)
		provider = broken{cause: client.err, upstream: traits.Shape != nil, lastGood: client.lastGood}
		if spec.PasswordFile != nil || spec.Certificate != nil {
			provider = brokenLogin{cause: client.err, passwords: spec.PasswordFile != nil}
		}
	case traits.Shape == nil:
		client.lastGood = provider
	}
	client.link = tokenreview.NewLink(name, spec.Tenant, traits, provider)
}

func (s *Store) hashInputs(client *providerClient) [sha256.Size]byte {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	_ = encoder.Encode(client.object.Spec) // neither these types nor a hash can fail
	_ = encoder.Encode(fmt.Sprint(client.invalid))
	for _, input := range client.object.Spec.Inputs() {
		content, err := s.read(input)
		_ = encoder.Encode(content)
		_ = encoder.Encode(fmt.Sprint(err))
	}
	return [sha256.Size]byte(hash.Sum(nil))
}

func (s *Store) read(input *v1alpha1.Input) ([]byte, error) {
	content, found := s.files.Inputs[input.File]
	if ref := input.Secret; ref != nil {
		if s.unreadable[SecretKind] != nil {
			return nil, &providers.InputError{Input: input, Cause: "tenantgate cannot read the Secrets in " + v1alpha1.SystemHome}
		}
		found = false
		if secret, ok := s.inCluster.get(Key{SecretKind, v1alpha1.SystemHome, ref.Name}).(*corev1.Secret); ok {
			content, found = secret.Data[ref.Key]
		}
	}
	if !found {
		return nil, &providers.InputError{Input: input, Cause: "not found in " + v1alpha1.SystemHome}
	}
	return content, nil
}

func (s *Store) isTenant(name string) bool { return s.published.Load().snapshot.Tenant(name) != nil }

// broken goes on claiming a provider's tokens, or they would be sent to an upstream.
type broken struct {
	cause    error
	upstream bool
	lastGood providers.Provider
}

func (b broken) Authenticate(ctx context.Context, token string) (providers.Identity, bool, error) {
	claimed := b.upstream
	if !claimed && b.lastGood != nil {
		_, claimed, _ = b.lastGood.Authenticate(ctx, token)
	}
	if !claimed {
		return providers.Identity{}, false, nil
	}
	return providers.Identity{}, false, fmt.Errorf("it is misconfigured: %w", b.cause)
}

// brokenLogin keeps a good password from being called wrong.
type brokenLogin struct {
	providers.NoTokens
	cause     error
	passwords bool
}

func (b brokenLogin) LogIn(_ context.Context, credentials providers.Credentials) (providers.Identity, bool, error) {
	if b.passwords != (credentials.Username != "") {
		return providers.Identity{}, false, nil
	}
	return providers.Identity{}, false, fmt.Errorf("it is misconfigured: %w", b.cause)
}
