package keystone_test

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/providers"
	"github.com/tenantgate/tenantgate/providers/keystone"
	"github.com/tenantgate/tenantgate/providers/providertest"
)

// pager lists as Keystone 27 and later do. Its database returns at most maxRows, and the reply says so only if a limit
// was asked for. A list that does not come from one query, such as a user's projects, obeys a limit and ignores the
// marker.
type pager struct{ rows, maxRows int }

func (p pager) serve(collection, fields string, takesMarker bool) http.HandlerFunc {
	return func(out http.ResponseWriter, in *http.Request) {
		var rows []string
		var last string
		asked, _ := strconv.Atoi(in.FormValue("limit"))
		limit := min(cmp.Or(asked, p.maxRows), p.maxRows)
		for i := 0; i < p.rows && (len(rows) < limit || asked == 0 && !takesMarker); i++ {
			if id := fmt.Sprintf("%04d", i); !takesMarker || id > in.FormValue("marker") {
				rows, last = append(rows, fmt.Sprintf(`{"id": %q, "name": "n", "enabled": true%s}`, id, fields)), id
			}
		}
		more := `"links": {"next": null}`
		if asked > 0 && len(rows) == limit && (takesMarker || p.rows > limit) {
			more = fmt.Sprintf(
				`"truncated": true, "links": {"next": "https://public.invalid/v3/%s?limit=%d&marker=%s"}`, collection,
				limit, last)
		}
		_, _ = fmt.Fprintf(out, `{%q: [%s], %s}`, collection, strings.Join(rows, ","), more)
	}
}

func TestLongListsAreReadWhole(t *testing.T) {
	for _, p := range []pager{{0, 1000}, {1000, 1000}, {1101, 1000}, {2500, 1000}, {250, 100}} {
		upstream := providertest.NewUpstream(t)
		f := newFake(upstream)
		f.Handle("GET /v3/domains", p.serve("domains", "", true))
		f.Handle("GET /v3/projects", p.serve("projects", `, "domain_id": "d"`, true))
		f.Handle("GET /v3/users/u/projects", p.serve("projects", `, "domain_id": "d"`, false))
		f.HandleFunc("GET /v3/role_assignments", func(out http.ResponseWriter, _ *http.Request) {
			_, _ = fmt.Fprint(out, `{"role_assignments": [{}]}`)
		})
		d, _ := build(t, upstream.URL, cloudsYAML).(providers.Directory)
		domains, domainsErr := d.Domains(t.Context())
		projects, projectsErr := d.Projects(t.Context(), []string{"d"})
		held, heldErr := d.Assignments(t.Context(), "u")
		if got := []int{
			len(domains), len(projects["d"]), len(held.Projects),
		}; !slices.Equal(got, slices.Repeat([]int{p.rows}, 3)) ||
			cmp.Or(domainsErr, projectsErr, heldErr) != nil {
			t.Errorf("%+v: got %v, %v", p, got, cmp.Or(domainsErr, projectsErr, heldErr))
		}
	}
}

func TestACensusHasEveryUser(t *testing.T) {
	upstream := providertest.NewUpstream(t)
	f := newFake(upstream)
	f.Handle("GET /v3/domains", pager{1, 10}.serve("domains", "", true))
	f.Handle("GET /v3/users", pager{25, 10}.serve("users", "", true))
	f.HandleFunc("GET /v3/{collection}", func(out http.ResponseWriter, in *http.Request) {
		_, _ = fmt.Fprintf(out, `{%q: []}`, in.PathValue("collection"))
	})
	if census, err := keystone.TakeCensus(t.Context(), config(upstream.URL, cloudsYAML)); err != nil ||
		len(census.Users["0000"]) != 25 {
		t.Errorf("got %+v, %v", census, err)
	}
}

func TestAListThatMayBeCutIsAnError(t *testing.T) {
	const first = `{"domains": [{"id": "a", "enabled": true}], "truncated": true, "links": {"next": "/?marker=a"}}`
	for name, replies := range map[string]map[string]string{
		"a later page fails":     {"domains": first},
		"the marker is ignored":  {"domains": first, "domains&marker=a": first},
		"there is no collection": {"domains": `{}`},
	} {
		d, _ := directory(t, replies)
		if got, err := d.Domains(t.Context()); err == nil {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
