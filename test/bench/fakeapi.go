//go:build e2e

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/tenantgate/tenantgate/internal/kinds"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
)

// fakeAPI streams a generated world of that many tenants, as an API server streams its first lists. etcd could not hold
// the huge world here. It refuses all writes, so a replica never leads.
type fakeAPI int

func (tenants fakeAPI) ServeHTTP(out http.ResponseWriter, in *http.Request) {
	at := slices.IndexFunc(kinds.All, func(kind kinds.Kind) bool { return kind.Resource == path.Base(in.URL.Path) })
	if at < 0 || in.Method != http.MethodGet {
		http.NotFound(out, in)
		return
	}
	kind := metav1.TypeMeta{APIVersion: kinds.All[at].GroupVersion().String(), Kind: kinds.All[at].Kind}
	out.Header().Set("Content-Type", runtime.ContentTypeJSON)
	if in.URL.Query().Get("sendInitialEvents") == "true" {
		tenants.stream(out, kind)
	} else if in.URL.Query().Get("watch") == "" {
		http.Error(out, "only streamed lists are served", http.StatusNotImplemented)
		return
	}
	_ = http.NewResponseController(out).Flush()
	<-in.Context().Done()
}

func (tenants fakeAPI) stream(out http.ResponseWriter, kind metav1.TypeMeta) {
	buffered := bufio.NewWriterSize(out, 64<<10)
	defer func() { _ = buffered.Flush() }()
	events := json.NewEncoder(buffered)
	send := func(what string, object metav1.Object) {
		object.SetResourceVersion("1234567")
		_ = events.Encode(struct { // fails only if the replica has left
			Type   string        `json:"type"`
			Object metav1.Object `json:"object"`
		}{what, object})
	}
	isOtherKind := func(object metav1.Object) bool { return state.KeyOf(object).Kind != kind.Kind }
	for _, role := range slices.DeleteFunc(testworld.Roles(), isOtherKind) {
		send("ADDED", role)
	}
	isGenerated := len(slices.DeleteFunc(testworld.Generated(0), isOtherKind)) > 0
	for i := 0; isGenerated && i < int(tenants); i++ {
		for n, object := range slices.DeleteFunc(testworld.Generated(i), isOtherKind) {
			object.SetUID(types.UID(fmt.Sprintf("%027d-%08d", i, n)))
			object.SetCreationTimestamp(metav1.NewTime(time.Unix(1e9, 0)))
			send("ADDED", object)
		}
	}
	send("BOOKMARK", &metav1.PartialObjectMetadata{
		TypeMeta:   kind,
		ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{metav1.InitialEventsAnnotationKey: "true"}},
	})
}

// streamedWorld starts a replica that reads a fakeAPI. It also returns the time until that is ready.
func (b *bench) streamedWorld(ctx context.Context, tenants int) (*server, time.Duration, error) {
	api, name := httptest.NewServer(fakeAPI(tenants)), fmt.Sprint("streamed-", tenants)
	kubeconfig := strings.Join([]string{
		"apiVersion: v1",
		"kind: Config",
		"current-context: fake",
		"clusters: [{name: fake, cluster: {server: " + api.URL + "}}]",
		"contexts: [{name: fake, context: {cluster: fake}}]",
	}, "\n")
	if err := os.WriteFile(filepath.Join(b.Dir, name), []byte(kubeconfig), 0o600); err != nil {
		return nil, 0, err
	}
	gate, err := b.newGate(name, "--kubeconfig="+name)
	if err != nil {
		return nil, 0, err
	}
	gate.Pause, gate.Patience = 10*time.Millisecond, 10*time.Minute
	began := time.Now()
	started, err := b.start(ctx, gate.Process, gate.URL)
	if ready := time.Since(began); err == nil {
		return started, ready, untilQuiet(ctx, gate.Process)
	}
	return nil, 0, err
}
