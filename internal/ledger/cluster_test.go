package ledger

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/admission/quota"
	watching "github.com/tenantgate/tenantgate/internal/state/cluster"
)

// A reservation expires if fetch finds no object, so fetch must not take a failure for absence.
func TestFetchTellsAbsenceFromFailure(t *testing.T) {
	const (
		groups    = `{"groups": [{"name": "x.io", "versions": [{"groupVersion": "x.io/v1", "version": "v1"}]}]}`
		resources = `{"resources": [{"name": "widgets"}]}`
		listStart = `{"apiVersion": "meta.k8s.io/v1", "kind": "PartialObjectMetadataList", "items": [`
	)
	for _, test := range []struct {
		name string
		// An empty answer is a 404.
		resources, list string
		want            quota.Object
		wantErr         bool
	}{
		{
			name: "the object exists", resources: resources,
			list: listStart + `{"metadata": {"uid": "u", "resourceVersion": "7"}}]}`,
			want: quota.Object{UID: "u", Version: 7},
		},
		{name: "the list is empty", resources: resources, list: listStart + "]}"},
		{name: "the resource is not served", resources: "{}"},
		{name: "the list answers 404", resources: resources, wantErr: true},
		{name: "discovery fails", wantErr: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			answers := map[string]string{
				"/api": "{}", "/apis": groups, "/apis/x.io/v1": test.resources,
				"/apis/x.io/v1/namespaces/acme-web/widgets": test.list,
			}
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if answers[r.URL.Path] == "" {
					http.NotFound(w, r)
					return
				}
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, answers[r.URL.Path])
			}))
			defer server.Close()
			ledgers, err := InCluster(&rest.Config{Host: server.URL}, &watching.Cluster{}, nil, nil)
			if err != nil {
				t.Fatal(err)
			}
			slot := quota.Slot{Resource: "widgets.x.io", Namespace: "acme-web", Name: "w"}
			got, err := ledgers.backend.fetch(t.Context(), slot)
			if got.UID != test.want.UID || got.Version != test.want.Version || (err != nil) != test.wantErr {
				t.Errorf("got %+v, %v", got, err)
			}
		})
	}
}
