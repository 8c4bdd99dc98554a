package session_test

import (
	"bytes"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/internal/serving/console/session"
)

func cookieWith(name string, keys ...byte) session.Cookie[string] {
	return session.Cookie[string]{Name: name, Path: "/console/", Keys: func() (all [][]byte) {
		for _, key := range keys {
			all = append(all, bytes.Repeat([]byte{key}, 32))
		}
		return all
	}}
}

// sentBack returns the header with which a browser would answer.
func sentBack(t *testing.T, value string, lifetime time.Duration) string {
	t.Helper()
	out := httptest.NewRecorder()
	if err := cookieWith("a", 1).Write(out, value, time.Now().Add(lifetime)); err != nil {
		t.Fatal(err)
	}
	var pairs []string
	for _, line := range out.Header()["Set-Cookie"] {
		if pair, _, _ := strings.Cut(line, ";"); len(line) > 4096 || strings.Contains(line, "secret") {
			t.Errorf("a cookie is too long or readable: %s", line)
		} else if !strings.Contains(line, "Max-Age=0") {
			pairs = append(pairs, pair)
		}
	}
	return strings.Join(pairs, "; ")
}

func TestRead(t *testing.T) {
	long := strings.Repeat("secret", 1700)
	good := sentBack(t, long, time.Hour)
	for name, c := range map[string]struct {
		cookie session.Cookie[string]
		header string
		wantOK bool
	}{
		"in several chunks":     {cookieWith("a", 1), good, true},
		"after a new key":       {cookieWith("a", 2, 1), good, true},
		"after its key is gone": {cookieWith("a", 2), good, false},
		"missing":               {cookieWith("a", 1), "", false},
		"cut short":             {cookieWith("a", 1), good[:len(good)-4], false},
		"doubled":               {cookieWith("a", 1), good + "; " + good, false},
		"expired":               {cookieWith("a", 1), sentBack(t, long, -time.Second), false},
		"renamed":               {cookieWith("b", 1), strings.ReplaceAll(good, "__Secure-a-", "__Secure-b-"), false},
	} {
		value, ok := c.cookie.Read(&http.Request{Header: http.Header{"Cookie": {c.header}}})
		if ok != c.wantOK || ok != (value == long) {
			t.Errorf("%s: got %t and %d bytes", name, ok, len(value))
		}
	}
}

func TestWriteRefuses(t *testing.T) {
	out, later := httptest.NewRecorder(), time.Now().Add(time.Hour)
	if err := cookieWith("a").Write(out, "x", later); !errors.Is(err, session.ErrNoKey) {
		t.Errorf("without a key: %v", err)
	}
	if err := cookieWith("a", 1).Write(out, strings.Repeat("x", 12_000), later); !errors.Is(err, session.ErrTooLarge) {
		t.Errorf("with a large value: %v", err)
	}
}
