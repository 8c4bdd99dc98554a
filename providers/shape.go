package providers

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// Shape is what can be told of a token without I/O. Each upstream takes one
// shape and each shape goes to one upstream, so no upstream sees another's tokens.
type Shape struct {
	// Issuer is a JWT's iss claim. It is empty for every other token.
	Issuer string
}

func (s Shape) String() string {
	if s.Issuer == "" {
		return "tokens that name no issuer"
	}
	return fmt.Sprintf("tokens of issuer %q", s.Issuer)
}

// ShapeOf returns a token's shape, or false for a JWT whose issuer cannot be
// read for certain: that is nobody's.
func ShapeOf(token string) (Shape, bool) {
	// "eyJ" encodes `{"`.
	if !strings.HasPrefix(token, "eyJ") || strings.Count(token, ".") != 2 {
		return Shape{}, token != ""
	}
	payload, err := base64.RawURLEncoding.DecodeString(strings.Split(token, ".")[1])
	var claims struct {
		Issuer string `json:"iss"`
	}
	if err != nil || json.Unmarshal(payload, &claims) != nil {
		return Shape{}, false
	}
	return Shape{Issuer: claims.Issuer}, true
}
