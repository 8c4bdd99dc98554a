package files

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"go.yaml.in/yaml/v3"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/tenantgate/tenantgate/api/jsonfault"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

type kind struct {
	apiVersion string
	namespaced bool
	empty      func() metav1.Object
}

var (
	ourVersion  = v1alpha1.GroupVersion.String()
	rbacVersion = rbacv1.SchemeGroupVersion.String()
)

var kinds = map[string]kind{
	"Tenant":                   {ourVersion, false, func() metav1.Object { return &v1alpha1.Tenant{} }},
	"IdentityProvider":         {ourVersion, false, func() metav1.Object { return &v1alpha1.IdentityProvider{} }},
	"AccessPolicy":             {ourVersion, true, func() metav1.Object { return &v1alpha1.AccessPolicy{} }},
	"CustomResourceDefinition": {"apiextensions.k8s.io/v1", false, func() metav1.Object { return &apiextensionsv1.CustomResourceDefinition{} }},
	"PersistentVolumeClaim":    {"v1", true, func() metav1.Object { return &corev1.PersistentVolumeClaim{} }},
	"Pod":                      {"v1", true, func() metav1.Object { return &corev1.Pod{} }},
	"Service":                  {"v1", true, func() metav1.Object { return &corev1.Service{} }},
	"PriorityClass":            {"scheduling.k8s.io/v1", false, func() metav1.Object { return &schedulingv1.PriorityClass{} }},
	"RuntimeClass":             {"node.k8s.io/v1", false, func() metav1.Object { return &nodev1.RuntimeClass{} }},
	"Namespace":                {"v1", false, func() metav1.Object { return &corev1.Namespace{} }},
	"Role":                     {rbacVersion, true, func() metav1.Object { return &rbacv1.Role{} }},
	"RoleBinding":              {rbacVersion, true, func() metav1.Object { return &rbacv1.RoleBinding{} }},
	"ClusterRole":              {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRole{} }},
	"ClusterRoleBinding":       {rbacVersion, false, func() metav1.Object { return &rbacv1.ClusterRoleBinding{} }},
}

// decodeFile returns the objects that it could read, and the faults of the others.
func decodeFile(file string, content []byte) ([]*document, []error) {
	var d decoder
	stream := yaml.NewDecoder(bytes.NewReader(withoutInnerMarks(content)))
	for {
		var root yaml.Node
		if err := stream.Decode(&root); errors.Is(err, io.EOF) {
			return d.documents, d.errs
		} else if err != nil {
			return d.documents, append(d.errs, yamlFault(file, err))
		}
		if node := root.Content[0]; node.Tag != "!!null" {
			d.decode(&document{file: file, node: node})
		}
	}
}

// withoutInnerMarks drops the byte order marks that joining files leaves at
// the start of lines. The parser reads a leading one, UTF-16's too.
func withoutInnerMarks(content []byte) []byte {
	return bytes.ReplaceAll(content, []byte("\n\uFEFF"), []byte("\n"))
}

type decoder struct {
	documents []*document
	errs      []error
}

func (d *decoder) decode(doc *document) {
	if err := d.decodeObject(doc); err != nil {
		d.errs = append(d.errs, err)
	}
}

func (d *decoder) decodeObject(doc *document) error {
	if doc.node.Kind != yaml.MappingNode {
		return doc.fault(nil, "expected an object with apiVersion and kind")
	}
	encoded, err := toJSON(doc.node)
	if err != nil {
		return yamlFault(doc.file, err)
	}
	var header metav1.TypeMeta
	if err := json.Unmarshal(encoded, &header); err != nil {
		return doc.jsonFault(err)
	}
	if header.Kind == "List" {
		return d.decodeList(doc, encoded)
	}
	kind, known := kinds[header.Kind]
	switch {
	case !known && isOnlyCounted(header):
		other := &unstructured.Unstructured{}
		if err := other.UnmarshalJSON(encoded); err != nil || other.GetName() == "" {
			return doc.fault([]string{"metadata"}, "metadata.name: a %s needs one", header.Kind)
		}
		doc.object, d.documents = other, append(d.documents, doc)
		return nil
	case !known:
		return doc.fault([]string{"kind"}, "kind %q is not one of %s", header.Kind, strings.Join(slices.Sorted(maps.Keys(kinds)), ", "))
	case header.APIVersion != kind.apiVersion:
		return doc.fault([]string{"apiVersion"}, "the apiVersion of a %s is %s", header.Kind, kind.apiVersion)
	}
	// Kubernetes' kinds are read strictly too: a misspelt resourceNames would widen a role.
	doc.object = kind.empty()
	if err := json.Unmarshal(encoded, doc.object, json.RejectUnknownMembers(true)); err != nil {
		return doc.jsonFault(err)
	}
	switch namespace := doc.object.GetNamespace(); {
	case doc.object.GetName() == "":
		return doc.fault([]string{"metadata", "name"}, "metadata.name: a %s needs one", header.Kind)
	case kind.namespaced && namespace == "":
		return doc.fault([]string{"metadata", "namespace"}, "metadata.namespace: a %s needs one", header.Kind)
	case !kind.namespaced && namespace != "":
		return doc.fault([]string{"metadata", "namespace"}, "metadata.namespace: a %s has none", header.Kind)
	}
	d.documents = append(d.documents, doc)
	return nil
}

// isOnlyCounted reports whether an unknown kind can be taken for an object that
// quota counts or a guard looks up, and not for a misspelt piece of policy.
func isOnlyCounted(header metav1.TypeMeta) bool {
	gvk := header.GroupVersionKind()
	if gvk.Group == "" || tenancy.IsBuiltIn(gvk.Group) {
		return gvk.Group != rbacv1.GroupName && !strings.HasSuffix(gvk.Kind, "List") && scheme.Scheme.Recognizes(gvk)
	}
	return gvk.Kind != "" && !strings.Contains(gvk.Group, "tenantgate") && !strings.Contains(gvk.Group, "rbac")
}

func (d *decoder) decodeList(doc *document, encoded []byte) error {
	var list metav1.List
	if err := json.Unmarshal(encoded, &list, json.RejectUnknownMembers(true)); err != nil {
		return doc.jsonFault(err)
	}
	for i := range list.Items {
		item, _ := child(doc.node, "items")
		if item, _ = child(item, strconv.Itoa(i)); item == nil {
			return doc.fault(nil, "the items of a List must be written in it, not merged in")
		}
		d.decode(&document{file: doc.file, node: item})
	}
	return nil
}

// toJSON refuses duplicate keys and runaway aliases, as the YAML library does.
func toJSON(node *yaml.Node) ([]byte, error) {
	keepText(node)
	var value any
	if err := node.Decode(&value); err != nil {
		return nil, err
	}
	encoded, err := stdjson.Marshal(value)
	if err != nil {
		return nil, fmt.Errorf("line %d: this object has a key or a number that JSON cannot hold", node.Line)
	}
	return encoded, nil
}

// keepText stops the library from rewriting dates, and keys that look like numbers.
func keepText(node *yaml.Node) {
	for i, inner := range node.Content {
		isKey := node.Kind == yaml.MappingNode && i%2 == 0
		if inner.Kind == yaml.ScalarNode && (inner.Tag == "!!timestamp" || isKey && inner.Tag != "!!merge") {
			inner.Tag = "!!str"
		}
		keepText(inner)
	}
}

var yamlMessage = regexp.MustCompile(`(?s)^(?:yaml: )?(?:unmarshal errors:\s+)?(?:line (\d+): )?([^\n]*)`)

// The library leaves out the line when it is the first.
func yamlFault(file string, err error) error {
	parts := yamlMessage.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1])
	return fmt.Errorf("%s:%d: %s", file, max(line, 1), parts[2])
}

func (d *document) jsonFault(err error) error {
	fault := jsonfault.Of(err)
	return d.fault(fault.Path, "%s", fault)
}
