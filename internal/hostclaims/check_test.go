package hostclaims

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

func TestWhatBlocksAHost(t *testing.T) {
	snapshot := testworld.New(t, tenancy.Options{}).Latest()
	for _, c := range []struct {
		// stored has the objects, oldest first, as "NAMESPACE HOST [RESOURCE]".
		stored, host string
		wantTaken    bool
	}{
		{"acme-data a.x.io", "a.x.io", false},
		{"globex-web a.x.io", "a.x.io", true},
		{"globex-web a.x.io gateways", "a.x.io", true},
		{"globex-web a.x.io", "b.a.x.io", false},
		{"globex-web *.x.io", "b.a.x.io", true},
		{"globex-web *.x.io", "*.x.io", true},
		{"globex-web *.x.io", "x.io", false},
		{"globex-web b.a.x.io", "*.x.io", true},
		{"globex-web x.io, globex-web a.xx.io", "*.x.io", false},
		{"monitoring a.x.io", "a.x.io", true},
		{"monitoring a.x.io httproutes", "*.x.io", true},
		{"acme-web *.x.io, monitoring a.x.io", "a.x.io", true},
		{"monitoring *.x.io, monitoring a.x.io gateways, monitoring a.x.io listenersets", "a.x.io", false},
		{"unknown *.x.io", "a.x.io", true},
		{"left-over a.x.io", "a.x.io", true},
		{"acme-data a.x.io, globex-web a.x.io, acme-web a.x.io", "a.x.io", false},
		{"globex-web a.x.io, acme-web a.x.io, globex-web a.x.io", "a.x.io", true},
		{"acme-web *.x.io, globex-web a.x.io", "a.x.io", false},
		{"acme-web a.x.io, globex-web *.x.io", "a.x.io", false},
		{"acme-web a.x.io, globex-web *.x.io", "b.x.io", true},
		{"acme-web a.x.io, globex-web b.x.io", "*.x.io", true},
	} {
		inUse := newUses[*object]()
		for i, text := range strings.Split(c.stored, ", ") {
			words := append(strings.Fields(text), "ingresses")
			o := &object{namespace: words[0], resource: schema.GroupResource{Resource: words[2]}, created: int64(i)}
			inUse = inUse.with(words[1], fmt.Sprint(i), o)
		}
		if isUsedByOther(claim{Tenant: "acme", Namespace: "acme-web"}, c.host, inUse, snapshot) != c.wantTaken {
			t.Errorf("%+v: got the opposite", c)
		}
	}
}

// overlap is the oracle for uses.
func overlap(a, b string) bool {
	return a == b || a[0] == '*' && strings.HasSuffix(b, a[1:]) || b[0] == '*' && strings.HasSuffix(a, b[1:])
}

func randomHost(random *rand.Rand, labels ...string) string {
	host := "io"
	for range 1 + random.IntN(3) {
		host = labels[random.IntN(len(labels))] + "." + host
	}
	if random.IntN(4) == 0 {
		return "*." + host
	}
	return host
}

func TestUsesAgreeWithAScan(t *testing.T) {
	random, labels := rand.New(rand.NewPCG(1, 1)), []string{"a", "a-b", "ab", "b", "0", "c", "d", "e"}
	all, plain := newUses[int](), map[string]bool{}
	for step := range 6000 {
		// The set grows and then shrinks, so that the tree splits and loses nodes.
		if host := randomHost(random, labels...); step < 2000 || random.IntN(20) == 0 {
			all, plain[host] = all.with(host, "user", 0), true
		} else {
			all = all.without(host, "user")
			delete(plain, host)
		}
		var got, want []string
		asked := randomHost(random, labels...)
		for host := range all.overlapping(asked) {
			got = append(got, host)
		}
		for host := range plain {
			if overlap(host, asked) {
				want = append(want, host)
			}
		}
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) {
			t.Fatalf("step %d, %s: got %q, want %q", step, asked, got, want)
		}
	}
}
