package oidc

import (
	"cmp"
	"context"
	"crypto"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers/internal/upstream"
)

const (
	// minFetchInterval limits the load that tokens with made-up key ids can put on the issuer.
	minFetchInterval = 5 * time.Second
	// refreshAge is how long a withdrawn key still works while the issuer is up.
	refreshAge = 5 * time.Minute
	// maxAge is how long keys are trusted while the issuer is down.
	maxAge = time.Hour
)

// keySet caches an issuer's signing keys. It replaces the key set of go-oidc, which keeps a withdrawn key forever,
// fetches again for every unknown key id, and quotes the issuer's replies in its errors.
type keySet struct {
	issuer, discoveryURL string
	client               *http.Client
	now                  func() time.Time

	mu             sync.Mutex
	keys           []jose.JSONWebKey
	fetched, tried time.Time
	err            error         // the result of the last fetch
	fetching       chan struct{} // closed when the fetch under way ends
}

func newKeySet(spec *v1alpha1.OIDC, client *http.Client) *keySet {
	usual := strings.TrimSuffix(spec.IssuerURL, "/") + "/.well-known/openid-configuration"
	return &keySet{
		issuer: spec.IssuerURL, discoveryURL: cmp.Or(spec.DiscoveryURL, usual), client: client, now: time.Now,
	}
}

// matching returns the keys with the given id, or all keys if id is empty. If it returns no keys and no error, the
// issuer has no such key.
func (s *keySet) matching(ctx context.Context, id string) ([]crypto.PublicKey, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	keys := s.usable(id)
	if len(keys) > 0 && s.now().Sub(s.fetched) < refreshAge {
		return keys, nil
	}
	done := s.refresh(ctx)
	// Do not wait for the fetch if the last one failed and the old keys are still usable.
	if done != nil && (len(keys) == 0 || s.err == nil) {
		s.mu.Unlock()
		select {
		case <-done:
		case <-ctx.Done():
		}
		s.mu.Lock()
		keys = s.usable(id)
	}
	if len(keys) > 0 {
		return keys, nil
	}
	return nil, errors.Join(ctx.Err(), s.err)
}

func (s *keySet) usable(id string) (keys []crypto.PublicKey) {
	if s.now().Sub(s.fetched) >= maxAge {
		return nil
	}
	for _, key := range s.keys {
		if id == "" || key.KeyID == id {
			keys = append(keys, key.Key)
		}
	}
	return keys
}

// refresh starts a fetch or joins the one in progress, and returns a channel that closes when it ends. It returns nil
// if the last fetch was too recent. The caller must hold s.mu.
func (s *keySet) refresh(ctx context.Context) <-chan struct{} {
	if s.fetching == nil && s.now().Sub(s.tried) >= minFetchInterval {
		s.fetching = make(chan struct{})
		go func() {
			keys, err := s.fetch(context.WithoutCancel(ctx))
			s.mu.Lock()
			defer s.mu.Unlock()
			s.tried, s.err = s.now(), err
			if err == nil {
				s.keys, s.fetched = keys, s.tried
			}
			close(s.fetching)
			s.fetching = nil
		}()
	}
	return s.fetching
}

func (s *keySet) fetch(ctx context.Context) ([]jose.JSONWebKey, error) {
	issuer, err := s.discover(ctx)
	if err != nil {
		return nil, err
	}
	var document struct {
		Keys []json.RawMessage `json:"keys"`
	}
	if err := s.getJSON(ctx, issuer.KeysURL, &document); err != nil {
		return nil, upstream.Outage("fetching the issuer's keys", err)
	}
	var keys []jose.JSONWebKey
	for _, raw := range document.Keys {
		// Skip a key of an unknown type, so that the other keys still work.
		var key jose.JSONWebKey
		if key.UnmarshalJSON(raw) == nil && key.IsPublic() && key.Use != "enc" {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// metadata is the issuer's discovery document.
type metadata struct {
	Issuer   string `json:"issuer"`
	KeysURL  string `json:"jwks_uri"`
	AuthURL  string `json:"authorization_endpoint"`
	TokenURL string `json:"token_endpoint"`
}

func (s *keySet) discover(ctx context.Context) (*metadata, error) {
	var found metadata
	if err := s.getJSON(ctx, s.discoveryURL, &found); err != nil {
		return nil, upstream.Outage("discovering the issuer", err)
	}
	if found.Issuer != s.issuer {
		return nil, fmt.Errorf("issuerURL is %q but the issuer calls itself %.200q: they must be equal",
			s.issuer, found.Issuer)
	}
	return &found, nil
}

func (s *keySet) getJSON(ctx context.Context, address string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	reply, err := s.client.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = reply.Body.Close() }()
	return json.NewDecoder(reply.Body).Decode(into)
}
