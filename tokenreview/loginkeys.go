package tokenreview

import (
	"crypto/hkdf"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-json-experiment/json"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/providers"
)

const minLoginKeyLength = 32

var errNoLoginKey = errors.New("there is no login key")

// LoginKeys are the secrets for login tokens, shared by all replicas. The first key signs and every key verifies, so
// keys can be rotated. The zero value has no keys.
type LoginKeys struct {
	keys atomic.Pointer[[][sha256.Size]byte]
}

// Set replaces the keys with those in content, one on each line. If content is invalid, the old keys stay in use. The
// error never quotes the content.
func (k *LoginKeys) Set(content []byte) error {
	var keys [][sha256.Size]byte
	for i, line := range strings.Split(string(text.Clean(content)), "\n") {
		line = strings.TrimSpace(line)
		hasBadCharacter := strings.ContainsFunc(line, func(r rune) bool { return r <= ' ' || r > '~' })
		switch {
		case line == "" || strings.HasPrefix(line, "#"):
		case len(line) < minLoginKeyLength || hasBadCharacter:
			return fmt.Errorf("line %d: a key is at least %d ASCII characters with no space, "+
				"as from openssl rand -base64 32", i+1, minLoginKeyLength)
		default:
			keys = append(keys, sha256.Sum256([]byte(line)))
		}
	}
	if len(keys) == 0 {
		return errNoLoginKey
	}
	k.keys.Store(&keys)
	return nil
}

// Clear removes all keys. No login token is accepted until a key is set again.
func (k *LoginKeys) Clear() { k.keys.Store(nil) }

// Present reports whether there is a key to sign with.
func (k *LoginKeys) Present() bool { return k.keys.Load() != nil }

// Derive returns a 32-byte key for another purpose from each key, in order. Such a key cannot sign a login token.
func (k *LoginKeys) Derive(purpose string) (derived [][]byte) {
	keys, _ := k.current()
	for _, key := range keys {
		subkey, _ := hkdf.Key(sha256.New, key[:], nil, purpose, sha256.Size) // fails only for a far longer key
		derived = append(derived, subkey)
	}
	return derived
}

func (k *LoginKeys) current() ([][sha256.Size]byte, error) {
	if k != nil {
		if keys := k.keys.Load(); keys != nil {
			return *keys, nil
		}
	}
	return nil, errNoLoginKey
}

func (k *LoginKeys) sign(claims loginClaims) (string, error) {
	keys, err := k.current()
	if err != nil {
		return "", err
	}
	payload, err := json.Marshal(claims)
	if err != nil {
		return "", providers.Refuse("a name is not valid UTF-8")
	}
	signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.HS256, Key: keys[0][:]}, nil)
	if err != nil {
		return "", err
	}
	signed, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return signed.CompactSerialize()
}

func (k *LoginKeys) verify(token string) (claims loginClaims, err error) {
	keys, err := k.current()
	if err != nil {
		return claims, err
	}
	if signed, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{jose.HS256}); err == nil {
		for _, key := range keys {
			if payload, err := signed.Verify(key[:]); err == nil {
				err = json.Unmarshal(payload, &claims)
				return claims, err
			}
		}
	}
	return claims, providers.Refuse("it is not signed by a current key: sign in again")
}
