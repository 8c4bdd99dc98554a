package gateway

import (
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

// Clients of one user list and get events, under scopes that change at any time.
func TestNoWatchResumesUnderAnotherScope(t *testing.T) {
	resumed := 0
	testworld.Check(t, 300, func(t *rapid.T) {
		type client struct {
			scope   digest
			version uint64
		}
		f, now, clients := &floor{}, uint64(1), [3]client{}
		for range 40 {
			now += rapid.Uint64Range(0, 1).Draw(t, "writes")
			c, scope := &clients[rapid.IntRange(0, 2).Draw(t, "client")], digest{rapid.ByteRange(1, 2).Draw(t, "scope")}
			switch step := rapid.IntRange(0, 2).Draw(t, "step"); {
			case step == 0 || c.version == 0:
				*c = client{scope, now}
				f.listed(scope, strconv.FormatUint(now, 10))
			case step == 1:
				c.version = now
				f.sent(c.scope, now)
			default:
				if _, err := f.resume(scope, c.version); err == nil && c.scope != scope {
					t.Fatalf("%+v resumed under %v", c, scope)
				} else if err == nil {
					resumed++
				}
			}
		}
	})
	if resumed < 100 {
		t.Errorf("only %d watches resumed", resumed)
	}
}

func TestMadeUpVersionDoesNotReachTheAPIServer(t *testing.T) {
	f := &floor{}
	f.listed(digest{1}, "10")
	if from, err := f.resume(digest{1}, 1<<60); from != 10 || err != nil {
		t.Errorf("got %d, %v", from, err)
	}
}
