package kube_test

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/tenantgate/tenantgate/internal/kube"
)

func TestInProcessReturnsNoPartOfAReply(t *testing.T) {
	for name, c := range map[string]struct {
		maxSize        int
		breaksOff      bool
		wantErr, large bool
	}{
		"whole":                   {maxSize: 4},
		"too large":               {maxSize: 3, wantErr: true, large: true},
		"broken off":              {breaksOff: true, wantErr: true},
		"too large, and given up": {maxSize: 3, breaksOff: true, wantErr: true, large: true},
	} {
		transport := kube.InProcess{MaxSize: c.maxSize, Handler: http.HandlerFunc(
			func(out http.ResponseWriter, _ *http.Request) {
				if _, _ = io.WriteString(out, "four"); c.breaksOff {
					panic(http.ErrAbortHandler)
				}
			})}
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		_, err := transport.RoundTrip(request) //nolint:bodyclose // it is a buffer
		if (err != nil) != c.wantErr || errors.Is(err, kube.ErrTooLarge) != c.large {
			t.Errorf("%s: got %v", name, err)
		}
	}
}
