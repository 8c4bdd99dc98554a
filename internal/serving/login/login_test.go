package login_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenantgate/tenantgate/internal/serving/login"
	"github.com/tenantgate/tenantgate/internal/telemetry"
	"github.com/tenantgate/tenantgate/providers"
)

func TestLogin(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var log strings.Builder
		handler := login.New(func(_ context.Context, c providers.Credentials) (string, time.Time, error) {
			if c.Password != "right" {
				return "", time.Time{}, providers.Refuse("wrong")
			}
			return "token-of-" + c.Tenant, time.Now(), nil
		}, telemetry.NewMetrics(), slog.New(slog.NewTextHandler(&log, nil)))
		tenant := "ACME"
		expect := func(from, user, password, want string) {
			t.Helper()
			request, reply := httptest.NewRequest(http.MethodPost, "/login?tenant="+tenant, nil), httptest.NewRecorder()
			if request.RemoteAddr = from + ":1"; user != "" {
				request.SetBasicAuth(user, password)
			}
			handler.ServeHTTP(reply, request)
			if got := fmt.Sprint(reply.Code, " ", reply.Body); !strings.HasPrefix(got, want) {
				t.Fatalf("%s from %s: got %s, want %s", user, from, got, want)
			}
		}
		expect("127.0.0.1", "", "", "401 send Basic")
		for range 10 {
			expect("[::1]", "bob", "s3cret", "401 wrong")
		}
		expect("[::2]", "bob", "right", "429")
		tenant = "globex"
		expect("[::1]", "bob", "right", "200")
		tenant = "ACME"
		expect("127.0.0.2", "bob", "right", `200 {"token":"token-of-acme"`)
		time.Sleep(10 * time.Second)
		expect("[::1]", "bob", "right", "200")

		for i := range 60 {
			expect("127.0.0.3", fmt.Sprint("s3cret", i), "x", "401")
			expect(fmt.Sprint("127.0.1.", i), "dana", "x", "401")
		}
		expect("127.0.0.3", "eve", "right", "429")
		expect("127.0.0.4", "dana", "right", "429")
		if strings.Contains(log.String(), "s3cret") {
			t.Errorf("a password or a user name is in the log:\n%s", &log)
		}
	})
}
