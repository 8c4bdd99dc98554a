package providers

import (
	"encoding/base64"
	"fmt"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
)

// Shape is what can be told of a token without I/O. Each upstream takes one
// shape and each shape goes to one upstream, so no upstream sees another's tokens.
type Shape struct {
	// Prefix is the provider's tokenPrefix. The rest describes what follows it.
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

// Canonical returns the shape with its issuer as that issuer's discovery document spells it.
// Only Google has a second spelling.
func (s Shape) Canonical() Shape {
	if s.Issuer == "accounts.google.com" {
		s.Issuer = "https://" + s.Issuer
	}
	return s
}

// ShapeOf returns the shape of a token that has no prefix, or false for a JWT
// whose issuer cannot be read for certain: that is nobody's.
func ShapeOf(token string) (Shape, bool) {
	var claims struct {
		Issuer string `json:"iss"`
	}
	if !isJWT(token) {
		return Shape{}, token != ""
	}
	if !peek(token, &claims) {
		return Shape{}, false
	}
	return Shape{Issuer: claims.Issuer}, true
}

// StatedExpiry returns the unverified exp claim of a JWT, or the zero time. It
// is good only for shortening how long an answer is believed.
func StatedExpiry(token string) time.Time {
	var claims struct {
		Expiry float64 `json:"exp"`
	}
	if !isJWT(token) || !peek(token, &claims) || claims.Expiry <= 0 || claims.Expiry > 1<<40 {
		return time.Time{}
	}
	return time.Unix(int64(claims.Expiry), 0)
}

// "ey" and "ew" are how `{` and a quote or white space begin, when encoded.
func isJWT(token string) bool {
	return (strings.HasPrefix(token, "ey") || strings.HasPrefix(token, "ew")) && strings.Count(token, ".") == 2
}

func peek(token string, claims any) bool {
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	return err == nil && json.Unmarshal(payload, claims) == nil
}
