package providers

import "testing"

func FuzzShapeOf(f *testing.F) {
	f.Add("eyJhIjoxfQ.eyJpc3MiOiJhIiwiZXhwIjoxfQ.c")
	f.Fuzz(func(t *testing.T, token string) {
		if shape, _ := ShapeOf(token); !isJWT(token) && (shape.Issuer != "" || !StatedExpiry(token).IsZero()) {
			t.Errorf("%q is no JWT, and has claims", token)
		}
	})
}
