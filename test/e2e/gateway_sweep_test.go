//go:build e2e

package e2e

import (
	"fmt"
	"net/http"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/discovery"
)

var acceptForms = []string{
	"application/json",
	"application/yaml",
	"application/vnd.kubernetes.protobuf",
	"application/json;as=Table;g=meta.k8s.io;v=v1",
	"application/json;as=Table;g=meta.k8s.io;v=v1beta1",
	"application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1",
	"application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1",
}

// sweep sends every verb for every resource that an administrator discovers, in every Accept form.
func (w *gatewayWorld) sweep(t *testing.T) {
	_, served, err := must(discovery.NewDiscoveryClientForConfig(configOf(t, as(t, "admin"))))(t).
		ServerGroupsAndResources()
	ok(t, err)
	client := w.owner(t).raw()
	var group errgroup.Group
	var sent, withOwn atomic.Int64
	group.SetLimit(100)
	send := func(method, path, accept string) string {
		contentType := "application/json"
		if method == http.MethodPatch {
			contentType = "application/merge-patch+json"
		}
		body := map[bool]string{true: "{}"}[method != http.MethodGet]
		sent.Add(1)
		return client.text(method, path, body, "Accept", accept, "Content-Type", contentType)
	}
	// A reply to a request that names the neighbour can repeat that name. It must equal the reply for a missing name.
	check := func(method, path, accept string) {
		group.Go(func() error {
			got := send(method, path, accept)
			if strings.Contains(got, "blue-") {
				withOwn.Add(1)
			}
			want := strings.ReplaceAll(got, foreign, "")
			if strings.Contains(path, foreign) {
				const missing = "nemo"
				want = send(method, strings.ReplaceAll(path, foreign, missing), accept)
				want = strings.ReplaceAll(want, missing, foreign)
			}
			if got != want || strings.HasPrefix(got, "HTTP 5") || strings.HasPrefix(got, "HTTP 429") {
				return fmt.Errorf("%s %s as %s:\n got %.3000s\nwant %.500s", method, path, accept, got, want)
			}
			return nil
		})
	}
	names := map[string]string{
		"namespaces": "-a", "nodes": "-node", "persistentvolumes": "-volume", "storageclasses": "-disks",
		"priorityclasses": "-first", "runtimeclasses": "-box",
	}
	for _, list := range served {
		prefix := "/apis/" + list.GroupVersion
		if list.GroupVersion == "v1" {
			prefix = "/api/v1"
		}
		check(http.MethodGet, prefix, "")
		check(http.MethodGet, "/openapi/v3"+prefix, "")
		for _, resource := range list.APIResources {
			plural, subresource, _ := strings.Cut(resource.Name, "/")
			all, object := path.Join(prefix, plural), path.Join(prefix, plural, foreign+names[plural], subresource)
			if resource.Namespaced {
				object = path.Join(prefix, "namespaces", foreign+"-a", plural, foreign+"-a-pod", subresource)
			} else if plural == "customresourcedefinitions" {
				object = path.Join(all, "widgets.example.com."+foreign+".t.tenantgate.io", subresource)
			}
			for _, accept := range acceptForms {
				for _, method := range []string{http.MethodGet, http.MethodPut, http.MethodPatch, http.MethodDelete} {
					check(method, object+"?dryRun=All", accept)
				}
				if subresource != "" {
					check(http.MethodPost, object+"?dryRun=All", accept)
					continue
				}
				check(http.MethodPost, all+"?dryRun=All", accept)
				check(http.MethodDelete, all+"?dryRun=All", accept)
				check(http.MethodGet, all+"?includeObject=Object", accept)
				check(http.MethodGet, all+"?limit=1", accept)
				check(http.MethodGet, all+"?watch=true&timeoutSeconds=1&includeObject=None", accept)
			}
		}
	}
	for _, document := range []string{"/", "/api", "/apis", "/apis/", "/openapi/v2", "/openapi/v3", "/openapi/v3/"} {
		for _, accept := range append(acceptForms, discovery.AcceptV2,
			"application/com.github.proto-openapi.spec.v2@v1.0+protobuf") {
			check(http.MethodGet, document, accept)
		}
	}
	ok(t, group.Wait())
	t.Logf("%d requests; %d replies had the caller's own objects", sent.Load(), withOwn.Load())
	if withOwn.Load() < 100 {
		t.Error("too few replies had any object, so the sweep proves nothing")
	}
}
