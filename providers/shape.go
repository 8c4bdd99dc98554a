package providers

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Shape is what a token reveals about its origin without any I/O. Each upstream accepts one shape, and each shape is
// sent to one upstream. No upstream therefore sees another's tokens.
type Shape struct {
	// Prefix is the provider's tokenPrefix. Issuer describes the token after the prefix.
	Prefix string
	// Issuer is a JWT's iss claim. It is empty for every other token.
	Issuer string
}

func (s Shape) String() string {
	text := "tokens that name no issuer"
	if s.Issuer != "" {
		text = fmt.Sprintf("tokens of issuer %q", s.Issuer)
	}
	if s.Prefix != "" {
		text += fmt.Sprintf(" behind the prefix %q", s.Prefix)
	}
	return text
}

// Canonical returns the shape with the issuer spelled as in its discovery document. Only Google uses a second spelling
// in its tokens.
func (s Shape) Canonical() Shape {
	if s.Issuer == "accounts.google.com" {
		s.Issuer = "https://" + s.Issuer
	}
	return s
}

// ShapeOf returns the shape of a token whose prefix has been removed. It returns false for an empty token, and for a
// JWT whose issuer cannot be read unambiguously. No upstream may be sent such a token.
func ShapeOf(token string) (Shape, bool) {
	var claims struct {
		Issuer string `json:"iss"`
	}
	if !isJWT(token) {
		return Shape{}, token != ""
	}
	if !decodeUnverified(token, &claims) {
		return Shape{}, false
	}
	return Shape{Issuer: claims.Issuer}, true
}

// StatedExpiry returns the exp claim of a JWT, or the zero time. The claim is not verified, so use it only to shorten
// how long an answer is cached.
func StatedExpiry(token string) time.Time {
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	if !isJWT(token) || !decodeUnverified(token, &claims) || claims.Expiry <= 0 || claims.Expiry > 1<<40 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Expiry), 0)
}

// isJWT relies on base64: `{` followed by a quote or white space is encoded as "ey" or "ew".
func isJWT(token string) bool {
	return (strings.HasPrefix(token, "ey") || strings.HasPrefix(token, "ew")) && strings.Count(token, ".") == 2
}

func decodeUnverified(token string, claims any) bool {
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	return err == nil && json.Unmarshal(payload, claims) == nil
}
