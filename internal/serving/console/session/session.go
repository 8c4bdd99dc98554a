// Package session keeps a sign-in in encrypted cookies, so that any replica can serve it and no script can read it.
package session

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const (
	// A browser keeps 4096 bytes for one cookie, with its name.
	chunkSize = 3800
	maxChunks = 4
)

// These are the errors of Write.
var (
	ErrNoKey    = errors.New("there is no login key")
	ErrTooLarge = errors.New("the token is too large for a browser's cookies")
)

// Cookie holds a value of type T.
type Cookie[T any] struct {
	Name string
	// Path keeps the browser from sending the cookie to anything else on the same host.
	Path string
	// Keys returns 32-byte keys. The first encrypts, and each decrypts.
	Keys func() [][]byte
}

type envelope[T any] struct {
	Value   T         `json:"value"`
	Expires time.Time `json:"expires"`
}

// Write sets the cookie. It lasts until the browser closes or the time has come, whichever is first.
func (c Cookie[T]) Write(out http.ResponseWriter, value T, expires time.Time) error {
	ciphers := c.ciphers()
	if len(ciphers) == 0 {
		return ErrNoKey
	}
	plain, err := json.Marshal(envelope[T]{value, expires})
	if err != nil {
		return err
	}
	sealed := base64.RawURLEncoding.AppendEncode(nil, ciphers[0].Seal(nil, nil, plain, []byte(c.Name)))
	if len(sealed) > maxChunks*chunkSize {
		return ErrTooLarge
	}
	c.set(out, slices.Collect(slices.Chunk(sealed, chunkSize)))
	return nil
}

// Clear removes the cookie.
func (c Cookie[T]) Clear(out http.ResponseWriter) { c.set(out, nil) }

func (c Cookie[T]) set(out http.ResponseWriter, chunks [][]byte) {
	for i := range maxChunks {
		// Lax, because the browser must send it when it returns from an issuer, or follows a link.
		cookie := &http.Cookie{
			Name: c.chunkName(
				i,
			),
			Path:     c.Path,
			Secure:   true,
			HttpOnly: true,
			SameSite: http.SameSiteLaxMode,
			MaxAge:   -1,
		}
		if i < len(chunks) {
			cookie.Value, cookie.MaxAge = string(chunks[i]), 0
		}
		http.SetCookie(out, cookie)
	}
}

// Read returns false for a cookie that is missing, altered or expired. It also does so for a doubled one, which another
// host of the same domain has set.
func (c Cookie[T]) Read(in *http.Request) (value T, ok bool) {
	var encoded string
	for i := range maxChunks {
		if chunks := in.CookiesNamed(c.chunkName(i)); len(chunks) > 1 {
			return value, false
		} else if len(chunks) == 1 {
			encoded += chunks[0].Value
		}
	}
	sealed, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil {
		return value, false
	}
	for _, aead := range c.ciphers() {
		var opened envelope[T]
		plain, err := aead.Open(nil, nil, sealed, []byte(c.Name))
		if err == nil && json.Unmarshal(plain, &opened) == nil && time.Now().Before(opened.Expires) {
			return opened.Value, true
		}
	}
	return value, false
}

func (c Cookie[T]) chunkName(i int) string { return "__Secure-" + c.Name + "-" + strconv.Itoa(i) }

func (c Cookie[T]) ciphers() (ciphers []cipher.AEAD) {
	for _, key := range c.Keys() {
		if block, err := aes.NewCipher(key); err == nil {
			aead, _ := cipher.NewGCMWithRandomNonce(block) // fails only for another cipher than AES
			ciphers = append(ciphers, aead)
		}
	}
	return ciphers
}
