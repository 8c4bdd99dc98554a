package gateway

import (
	"net/http"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

func TestWhichStreamsOutliveARefusedToken(t *testing.T) {
	expiring := func(at *jwt.NumericDate) credential {
		token, _ := jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{ExpiresAt: at}).
			SignedString([]byte("key"))
		return credential{token: token}
	}
	for name, c := range map[string]struct {
		verb       string
		credential credential
		want       bool
	}{
		"a shell with an expired JWT":  {"create", expiring(jwt.NewNumericDate(time.Now())), true},
		"a shell with an opaque token": {"create", credential{token: "opaque"}, true},
		"a watch":                      {"watch", credential{token: "opaque"}, false},
		"a revoked JWT":                {"create", expiring(jwt.NewNumericDate(time.Now().Add(time.Hour))), false},
		"a JWT that never expires":     {"create", expiring(nil), false},
		"an impersonating shell":       {"create", credential{"opaque", http.Header{"Impersonate-User": nil}}, false},
	} {
		r := &request{credential: c.credential}
		if r.attributes.Verb = c.verb; r.outlivesItsToken() != c.want {
			t.Errorf("%s: want %t", name, c.want)
		}
	}
}
