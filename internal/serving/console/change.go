package console

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// change is one write, and the same as a manifest.
type change struct {
	call
	manifest string
}

// reply is what the console needs of a saved object.
type reply = metav1.PartialObjectMetadata

// None of the console's objects can fail to be encoded.

func creating(collection string, object metav1.Object) change {
	body, _ := json.Marshal(object)
	return change{call{method: http.MethodPost, path: collection, body: body}, manifestOf(object)}
}

// editing patches only what differs. The server refuses that with a conflict if the object has changed since before.
func editing(collection string, before, after client.Object) change {
	body, _ := client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}).Data(after)
	return change{
		call{method: http.MethodPatch, path: collection + "/" + after.GetName(), body: body},
		manifestOf(after),
	}
}

// deleting takes the preconditions that the object must still meet, or nil.
func deleting(collection, kind, name string, preconditions *metav1.Preconditions) change {
	body, _ := json.Marshal(metav1.DeleteOptions{Preconditions: preconditions})
	return change{
		call{method: http.MethodDelete, path: collection + "/" + name, body: body},
		fmt.Sprintf("# Remove the %s %q.\n", kind, name),
	}
}

// apply stops at the first refusal. It returns the reply to the first change.
func (v *visit) apply(changes []change, isDryRun bool) (first *reply, warnings []string, _ error) {
	first = &reply{}
	for i, c := range changes {
		if isDryRun {
			c.call = c.asDryRun()
		}
		saved, more, err := send[reply](v, c.call)
		if err != nil {
			return nil, nil, err
		}
		if warnings = append(warnings, more...); i == 0 {
			first = saved
		}
	}
	return first, warnings, nil
}

func (c call) asDryRun() call {
	c.query = url.Values{"dryRun": {metav1.DryRunAll}}
	// The API server ignores the query of a DELETE that has a body.
	var options metav1.DeleteOptions
	if c.method == http.MethodDelete && json.Unmarshal(c.body, &options) == nil {
		options.DryRun = []string{metav1.DryRunAll}
		c.body, _ = json.Marshal(options)
	}
	return c
}

func manifestsOf(changes []change) string {
	var manifests []string
	for _, c := range changes {
		manifests = append(manifests, c.manifest)
	}
	return strings.Join(manifests, "---\n")
}

// manifestOf leaves out what the server has added, so that the result can go into Git.
func manifestOf(object metav1.Object) string {
	var manifest unstructured.Unstructured
	encoded, _ := json.Marshal(object)
	_ = json.Unmarshal(encoded, &manifest.Object)
	delete(manifest.Object, "status")
	for _, name := range []string{
		"uid", "resourceVersion", "generation", "creationTimestamp", "deletionTimestamp", "managedFields", "finalizers",
	} {
		unstructured.RemoveNestedField(manifest.Object, "metadata", name)
	}
	annotations := manifest.GetAnnotations()
	if delete(annotations, corev1.LastAppliedConfigAnnotation); len(annotations) == 0 {
		annotations = nil
	}
	manifest.SetAnnotations(annotations)
	encoded, _ = yaml.Marshal(manifest.Object)
	return string(encoded)
}
