package space

import (
	"encoding/json"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// words make names that collide with the prefixes and the namespaces of the test's world.
var words = rapid.SampledFrom([]string{
	"fir", "web", "db", "app", "adopted", "shop", "x", "taken", "default", "kube", "system", "tenant", "acme",
	strings.Repeat("long", 4),
})

var labelNames = rapid.Custom(func(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(words, 1, 3).Draw(t, "words"), "-")
})

func TestAnOwnNameNeverLeavesTheTenant(t *testing.T) {
	snapshot := firSnapshot(t)
	testworld.Check(t, 3000, func(t *rapid.T) {
		own := labelNames.Draw(t, "own") + rapid.SampledFrom([]string{"", strings.Repeat("y", 12)}).Draw(t, "tail")
		if realName := New(optionsFor(snapshot)).RealNamespace(own); !isFirs(snapshot, realName) || !isLabel(realName) {
			t.Fatalf("%q is really %q", own, realName)
		}
	})
}

func isFirs(snapshot *tenancy.Snapshot, realName string) bool {
	if existing := snapshot.Namespace(realName); existing != nil {
		return existing.Space == "fir"
	}
	return snapshot.PrefixOf(realName) == "fir" || !isLabel(realName)
}

// fill returns a value that has a name at some of the places that the rules know, and other text beside them.
func fill(t *rapid.T, n *node, names *rapid.Generator[string]) any {
	switch {
	case n.elements != nil:
		return []any{fill(t, n.elements, names), fill(t, n.elements, names)}
	case n.text != nil:
		return names.Draw(t, "name")
	}
	object := map[string]any{"other": rapid.String().Draw(t, "other")}
	for _, member := range slices.Sorted(maps.Keys(n.members)) {
		// These hold JSON or prose.
		if member != "annotations" && member != "reason" && member != "kind" && rapid.Bool().Draw(t, member) {
			object[member] = fill(t, n.members[member], names)
		}
	}
	return object
}

func namesWith(formats ...string) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		return strings.ReplaceAll(rapid.SampledFrom(formats).Draw(t, "format"), "$", labelNames.Draw(t, "label"))
	})
}

func TestTranslatingThereAndBackGivesTheObject(t *testing.T) {
	options := optionsFor(firSnapshot(t))
	own := []string{"$", "$", "example.com", "example.com/v1", "example.org/v1", "system:serviceaccount:$:a", "$*", ""}
	generators := map[way]*rapid.Generator[string]{
		inward:  namesWith(own...),
		outward: namesWith(append(own, "$.real", "$"+ofFir, "example.com"+ofFir+"/v1", "$.acme.t.tenantgate.io")...),
	}
	resources := slices.DeleteFunc(slices.Sorted(maps.Keys(table)), func(resource string) bool {
		return strings.HasPrefix(resource, "clusterrole") // they lose metadata.namespace
	})
	testworld.Check(t, 2000, func(t *rapid.T) {
		resource := schema.ParseGroupResource(rapid.SampledFrom(resources).Draw(t, "resource"))
		path := strings.Replace("/apis/"+resource.Group+"/v1/"+resource.Resource, "/apis//", "/api/", 1)
		first := way(rapid.Bool().Draw(t, "inward"))
		there, _ := translatorAt(options, path)
		back, _ := translatorAt(options, path) // a later request, which remembers nothing
		before, _ := json.Marshal(fill(t, there.target.object, generators[first]))
		translated, err := there.going(first).rewrite(there.target.object, before)
		if err != nil {
			t.Fatal(err)
		}
		after, err := back.going(!first).rewrite(back.target.object, translated)
		if err != nil || !sameJSON(before, after) {
			t.Fatalf("%s\nbecomes\n%s\nand then\n%s, %v", before, translated, after, err)
		}
	})
}

func sameJSON(a, b []byte) bool {
	var first, second any
	return json.Unmarshal(a, &first) == nil && json.Unmarshal(b, &second) == nil && reflect.DeepEqual(first, second)
}

// FuzzRequest reads each translated NetworkPolicy with the API server's parser, and looks for a name that got through.
func FuzzRequest(f *testing.F) {
	snapshot := firSnapshot(f)
	contentTypes := []string{
		runtime.ContentTypeJSON,
		"application/apply-patch+yaml",
		jsonPatch,
		runtime.ContentTypeProtobuf,
	}
	for _, c := range oddBodies {
		if len(c.body) < 1000 {
			index := uint8(max(slices.Index(contentTypes, c.contentType), 0)) //nolint:gosec // it is below 4
			f.Add(index, []byte(c.body))
		}
	}
	f.Add(uint8(0), []byte(compact(f, dependentFields[0].own)))
	f.Fuzz(func(t *testing.T, contentType uint8, content []byte) {
		translator, _ := translatorAt(optionsFor(snapshot), policyAPI)
		body, _, err := translator.Request(
			http.MethodPatch,
			Body{content, contentTypes[int(contentType)%len(contentTypes)]},
		)
		if err != nil {
			return
		} else if !json.Valid(body.Content) {
			t.Fatalf("the result is not JSON: %s", body.Content)
		}
		var policy networkingv1.NetworkPolicy
		if body.ContentType == jsonPatch || kubejson.Unmarshal(body.Content, &policy) != nil {
			return
		}
		for _, realName := range namespacesIn(&policy) {
			if own := translator.used[name{namespaceNames, realName}]; !isFirs(snapshot, realName) &&
				own != realName+RealSuffix {
				t.Fatalf("%q got through in %s", realName, body.Content)
			}
		}
	})
}

func namespacesIn(policy *networkingv1.NetworkPolicy) []string {
	const label = "kubernetes.io/metadata.name"
	names := []string{policy.Namespace}
	var peers []networkingv1.NetworkPolicyPeer
	for _, rule := range policy.Spec.Ingress {
		peers = append(peers, rule.From...)
	}
	for _, rule := range policy.Spec.Egress {
		peers = append(peers, rule.To...)
	}
	for _, peer := range peers {
		if selector := peer.NamespaceSelector; selector != nil {
			names = append(names, selector.MatchLabels[label])
			for _, requirement := range selector.MatchExpressions {
				if requirement.Key == label {
					names = append(names, requirement.Values...)
				}
			}
		}
	}
	return names
}

// FuzzReply checks that no stored object can break a list.
func FuzzReply(f *testing.F) {
	options := optionsFor(firSnapshot(f))
	options.MarksTenant = true
	for i, c := range dependentFields {
		f.Add(uint(i), false, []byte(compact(f, c.real)))
	}
	f.Add(
		uint(3),
		true,
		[]byte(`{"cells":["a","Role/mine"],"object":{"metadata":{"name":"a","namespace":"tenant-fir"}}}`),
	)
	f.Fuzz(func(t *testing.T, resource uint, isRow bool, content []byte) {
		translator, _ := translatorAt(options, dependentFields[resource%uint(len(dependentFields))].url)
		if translated, err := translator.Item(content, isRow); json.Valid(content) && !json.Valid(translated) {
			t.Fatalf("%s becomes %s, %v", content, translated, err)
		}
	})
}
