package kube

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	apidiscoveryv2 "k8s.io/api/apidiscovery/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"
)

const group = "example.com"

// servedVersion is a version of the group, with one resource.
type servedVersion struct {
	version, plural, kind string
	// unavailable makes it an aggregated API whose server is down.
	unavailable bool
}

// discoveryServer answers discovery requests for one group, as kube-apiserver does.
type discoveryServer struct {
	mu       sync.Mutex
	versions []servedVersion
}

func (s *discoveryServer) serve(versions ...servedVersion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions = versions
}

func (s *discoveryServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	isIndex := r.URL.Path == "/api" || r.URL.Path == "/apis"
	if isIndex && !strings.Contains(r.Header.Get("Accept"), discovery.AcceptV2) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(metav1.APIGroupList{Groups: []metav1.APIGroup{s.legacy()}})
		return
	}
	if isIndex {
		var list apidiscoveryv2.APIGroupDiscoveryList
		if r.URL.Path == "/apis" {
			list.Items = append(list.Items, s.aggregated())
		}
		w.Header().Set("Content-Type", discovery.AcceptV2)
		_ = json.NewEncoder(w).Encode(list)
		return
	}
	for _, v := range s.versions {
		if r.URL.Path != "/apis/"+group+"/"+v.version {
			continue
		}
		if v.unavailable {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(metav1.APIResourceList{APIResources: []metav1.APIResource{
			{Name: v.plural + "/status", Kind: v.kind}, {Name: v.plural, Kind: v.kind},
		}})
		return
	}
	http.NotFound(w, r)
}

func (s *discoveryServer) legacy() metav1.APIGroup {
	item := metav1.APIGroup{Name: group}
	for _, v := range s.versions {
		item.Versions = append(item.Versions,
			metav1.GroupVersionForDiscovery{GroupVersion: group + "/" + v.version, Version: v.version})
	}
	return item
}

func (s *discoveryServer) aggregated() apidiscoveryv2.APIGroupDiscovery {
	item := apidiscoveryv2.APIGroupDiscovery{ObjectMeta: metav1.ObjectMeta{Name: group}}
	for _, v := range s.versions {
		version := apidiscoveryv2.APIVersionDiscovery{
			Version: v.version, Resources: []apidiscoveryv2.APIResourceDiscovery{
				{Resource: v.plural, ResponseKind: &metav1.GroupVersionKind{Kind: v.kind}},
			},
		}
		if v.unavailable {
			version.Freshness = apidiscoveryv2.DiscoveryFreshnessStale
		}
		item.Versions = append(item.Versions, version)
	}
	return item
}

func newResolver(t *testing.T, versions ...servedVersion) (*Resolver, *discoveryServer) {
	api := &discoveryServer{versions: versions}
	server := httptest.NewServer(api)
	t.Cleanup(server.Close)
	return NewResolver(discovery.NewDiscoveryClientForConfigOrDie(&rest.Config{Host: server.URL, QPS: -1})), api
}

var (
	widgetKind = schema.GroupVersionKind{Group: group, Version: "v1", Kind: "Widget"}
	widgets    = schema.GroupResource{Group: group, Resource: "widgets"}
	widgetsV1  = servedVersion{version: "v1", plural: "widgets", kind: "Widget"}
	widgetsV2  = servedVersion{version: "v2", plural: "widgets", kind: "Widget"}
	notFound   = apierrors.NewNotFound(widgets, "")
)

func TestResolverFindsAKindThatIsInstalledLater(t *testing.T) {
	resolver, api := newResolver(t)
	if _, err := resolver.ForKind(t.Context(), widgetKind); !errors.Is(err, ErrNotServed) {
		t.Fatalf("before the CRD exists: got %v, want ErrNotServed", err)
	}
	api.serve(widgetsV1)
	if got, err := resolver.ForKind(t.Context(), widgetKind); err != nil || got != widgets.WithVersion("v1") {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestUnavailableAPIIsNotAbsent(t *testing.T) {
	resolver, _ := newResolver(t, servedVersion{version: "v1", unavailable: true})
	if _, err := resolver.ForKind(t.Context(), widgetKind); !apierrors.IsServiceUnavailable(err) || IsAbsent(err) {
		t.Errorf("ForKind: got %v, want a 503", err)
	}
	if _, err := resolver.ForResource(t.Context(), widgets); !apierrors.IsServiceUnavailable(err) || IsAbsent(err) {
		t.Errorf("ForResource: got %v, want a 503", err)
	}
}

func TestResolverFindsANewVersionOfAKnownGroup(t *testing.T) {
	gadgets := servedVersion{version: "v1", plural: "gadgets", kind: "Gadget"}
	resolver, api := newResolver(t, gadgets)
	if _, err := resolver.ForResource(t.Context(), widgets); !errors.Is(err, ErrNotServed) {
		t.Fatalf("before the CRD exists: got %v, want ErrNotServed", err)
	}
	api.serve(gadgets, widgetsV2)
	if got, err := resolver.ForResource(t.Context(), widgets); err != nil || got.Version != "v2" {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestResolverMatchesNamesExactly(t *testing.T) {
	resolver, _ := newResolver(t, widgetsV1)
	for _, name := range []string{"widgets.example", "widget.example.com"} {
		got, err := resolver.ForResource(t.Context(), schema.ParseGroupResource(name))
		if !errors.Is(err, ErrNotServed) {
			t.Errorf("%s: got %v, %v, want ErrNotServed", name, got, err)
		}
	}
}

func TestResolverCachesUntilA404(t *testing.T) {
	resolver, api := newResolver(t, widgetsV1)
	want := func(version string, kindErr error) {
		t.Helper()
		if got, err := resolver.ForResource(t.Context(), widgets); err != nil || got.Version != version {
			t.Errorf("ForResource: got %v, %v, want version %s", got, err, version)
		}
		if _, err := resolver.ForKind(t.Context(), widgetKind); !errors.Is(err, kindErr) {
			t.Errorf("ForKind: got %v, want %v", err, kindErr)
		}
	}
	want("v1", nil)
	api.serve(widgetsV2)
	resolver.ForgetIfNotFound(widgets.WithVersion("v1"), errors.New("timeout"))
	want("v1", nil)
	resolver.ForgetIfNotFound(widgets.WithVersion("v1"), notFound)
	want("v2", ErrNotServed)
}
