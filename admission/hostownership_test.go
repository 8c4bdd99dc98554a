package admission_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"reflect"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/tenantgate/tenantgate/admission"
	"github.com/tenantgate/tenantgate/admission/hosts"
	"github.com/tenantgate/tenantgate/internal/hostclaims"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

const (
	acmeRoute   = "CREATE httproutes.gateway.networking.k8s.io in acme-web"
	acmeIngress = "CREATE ingresses.networking.k8s.io in acme-web"
	editRoute   = "UPDATE httproutes.gateway.networking.k8s.io in acme-web"
	globexRoute = "CREATE httproutes.gateway.networking.k8s.io in globex-web"
)

func route(names ...string) string {
	return withSpec("r", "{hostnames: ['"+strings.Join(names, "', '")+"']}")
}

func TestHostOwnership(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := testworld.New(t, tenancy.Options{}, `{apiVersion: networking.k8s.io/v1, kind: Ingress,
			metadata: {name: shop, namespace: globex-web}, spec: {rules: [{host: shop.example.com}]}}`)
		keeper := hostclaims.InMemory(w.Store, slog.New(slog.DiscardHandler))
		go func() { _ = keeper.Watch(t.Context()) }()
		go func() { _ = keeper.Sweep(t.Context()) }()
		gate := admission.New(w, admission.Options{Hosts: keeper})
		var many []string
		for i := range 101 {
			many = append(many, fmt.Sprintf("h%d.example.org", i))
		}
		const taken = "is not available"

		dryRun := scenario{who: ops, request: globexRoute, new: route("new.example.com")}.review(t)
		dryRun.DryRun = new(true)
		if response, err := gate.Validate(t.Context(), dryRun); !response.Allowed {
			t.Fatal(response, err)
		}
		checkWith(t, gate, []scenario{
			{alice, acmeIngress, "", withSpec("i", "{rules: [{host: shop.example.com}]}"), taken},
			{alice, acmeIngress, "", withSpec("i", "{tls: [{hosts: [SHOP.example.com]}]}"), taken},
			{ops, acmeRoute, "", route("shop.example.com"), `outside tenant "acme"`},
			{ops, globexRoute, "", route("shop.example.com"), ""},
			{ops, strings.Replace(acmeRoute, "acme-web", "monitoring", 1), "", route("shop.example.com", "*.com"), ""},
			{alice, acmeRoute, "", route("new.example.com"), ""},
			{ops, globexRoute, "", route("new.example.com"), taken},
			{alice, acmeRoute, "", withSpec("r", "{}"), ""},

			{alice, editRoute, route("shop.example.com", "*.com"), route("shop.example.com", "*.com", "a.io"), ""},
			{alice, editRoute, route("a.io"), route("a.io", "shop.example.com"), taken},
			{alice, editRoute, withSpec("r", "{hostnames: 3}"), route("shop.example.com"), taken},
			{ops, strings.Replace(editRoute, " in", "/status in", 1), route("a.io"), route("shop.example.com"), ""},

			{alice, acmeRoute, "", route("*.com"), "too wide"},
			{alice, acmeRoute, "", route("*.com."), "too wide"},
			{alice, acmeRoute, "", route("*"), "too wide"},
			{alice, acmeRoute, "", route("a.*.io"), "not a DNS name"},
			{alice, acmeRoute, "", route(strings.Repeat("a.", 200) + "io"), "not a DNS name"},
			{alice, acmeRoute, "", withSpec("r", "{hostnames: 3}"), "spec.hostnames: must be a list"},
			{alice, acmeRoute, "", route(many...), "100 hosts at most"},
			{alice, editRoute, route(many[0]), route(many...), ""},
		})

		response, _ := gate.Validate(t.Context(), scenario{alice, acmeRoute, "", route("*.example.com"), ""}.review(t))
		if text := fmt.Sprint(response); response.Allowed || strings.Contains(text, "globex") ||
			strings.Contains(text, "shop") {
			t.Errorf("want a refusal that tells nothing of the other tenant, got %s", text)
		}

		time.Sleep(50 * time.Second)
		checkWith(t, gate, []scenario{
			{ops, globexRoute, "", route("new.example.com"), ""},
			{alice, acmeRoute, "", route("shop.example.com"), taken},
		})
	})
	check(t, world(t), []scenario{{alice, acmeRoute, "", route("*.com"), ""}}) // without a Keeper
}

type keeperFunc func(hosts.Claim) error

func (f keeperFunc) Claim(_ context.Context, claim hosts.Claim, _ bool) error { return f(claim) }

func TestHostClaimAndItsFailures(t *testing.T) {
	const update = "{metadata: {name: r, uid: u, resourceVersion: '%d'}, spec: {hostnames: [%s]}}"
	review := scenario{alice, editRoute, fmt.Sprintf(update, 7, "a.io"), fmt.Sprintf(update, 9, "a.io, b.io"), ""}
	want := hosts.Claim{
		Tenant: "acme", Hosts: []string{"b.io"}, Namespace: "acme-web", Name: "r", UID: "u", Base: 7,
		Resource: schema.GroupResource{Group: "gateway.networking.k8s.io", Resource: "httproutes"},
	}
	w := world(t)
	for wantCode, answer := range map[int32]error{
		http.StatusForbidden:          &hosts.Taken{Host: "b.io"},
		http.StatusTooManyRequests:    hosts.ErrBusy,
		http.StatusServiceUnavailable: errors.New("broken"),
	} {
		gate := admission.New(w, admission.Options{Hosts: keeperFunc(func(got hosts.Claim) error {
			if !reflect.DeepEqual(got, want) {
				t.Errorf("got %+v, want %+v", got, want)
			}
			return answer
		})})
		if response, _ := gate.Validate(t.Context(), review.review(t)); response.Allowed ||
			response.Result.Code != wantCode {
			t.Errorf("%v: got %v, want %d", answer, response, wantCode)
		}
	}
}
