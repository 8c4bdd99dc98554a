package rego

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// OPA's Kubernetes tutorial has a policy read the whole AdmissionReview, and the objects that kube-mgmt copies to
// data.kubernetes. This file gives policies both.

var (
	tutorialsMain = ast.MustParseRef("data.system.main")

	reviewKey    = ast.StringTerm("review")
	operationKey = ast.StringTerm("operation")
	deletion     = ast.StringTerm("DELETE")
	namespaceGVK = ast.MustParseTerm(`{"group": "", "version": "v1", "kind": "Namespace"}`)
)

// parseInput adds input.request to an admission review's input. It shares the values of input.review.
func parseInput(document []byte) (*ast.Term, error) {
	input, err := parse(document)
	if err != nil || input.Get(reviewKey) == nil || input.Get(reviewKey).Get(operationKey) == nil {
		return input, err
	}
	fields, _ := input.Value.(ast.Object)
	review, _ := input.Get(reviewKey).Value.(ast.Object)
	// Gatekeeper changes these two. The tutorial has them as the API server sends them.
	isDeletion := deletion.Equal(review.Get(operationKey))
	isNamespace := namespaceGVK.Equal(review.Get(ast.InternedTerm("kind")))
	request := review
	if isDeletion || isNamespace {
		request = review.Copy()
	}
	if isDeletion {
		request.Insert(ast.InternedTerm("object"), ast.NullTerm())
	}
	if name := review.Get(ast.InternedTerm("name")); isNamespace && name != nil {
		request.Insert(ast.InternedTerm("namespace"), name)
	}
	fields.Insert(ast.InternedTerm("request"), ast.NewTerm(request))
	fields.Insert(ast.InternedTerm("apiVersion"), ast.InternedTerm("admission.k8s.io/v1"))
	fields.Insert(ast.InternedTerm("kind"), ast.InternedTerm("AdmissionReview"))
	return input, nil
}

const replicatedModule = "data.kubernetes"

// replicatedKinds are those that data.kubernetes can have, by resource. They come from the inventory.
var replicatedKinds = map[string]struct {
	kind            string
	isClusterScoped bool
}{
	"configmaps": {kind: "ConfigMap"}, "cronjobs": {kind: "CronJob"}, "daemonsets": {kind: "DaemonSet"},
	"deployments": {kind: "Deployment"}, "ingresses": {kind: "Ingress"}, "jobs": {kind: "Job"},
	"limitranges": {kind: "LimitRange"}, "networkpolicies": {kind: "NetworkPolicy"},
	"persistentvolumeclaims": {kind: "PersistentVolumeClaim"}, "pods": {kind: "Pod"},
	"resourcequotas": {kind: "ResourceQuota"}, "serviceaccounts": {kind: "ServiceAccount"},
	"services": {kind: "Service"}, "statefulsets": {kind: "StatefulSet"},
	"namespaces": {"Namespace", true}, "nodes": {"Node", true}, "storageclasses": {"StorageClass", true},
}

// These go by the text, because a tenant's code is never parsed in the server.
var (
	readsReplicated   = regexp.MustCompile(`\bdata\.kubernetes(?:\.|\[")(\w+)`)
	importsReplicated = regexp.MustCompile(`(?m)^\s*import\s+data\.(kubernetes)(?:[ \t]+as[ \t]+(\w+))?\s*(?:#|$)`)
	definesReplicated = regexp.MustCompile(`(?m)^\s*package\s+kubernetes\b(?:\.(\w+))?`)
)

// replicatedData returns a module that defines what the code reads of data.kubernetes and does not define itself, or
// "".
func (c Code) replicatedData() string {
	named := func(pattern *regexp.Regexp) (resources []string) {
		for _, module := range c.Modules {
			if strings.Contains(module, "kubernetes") {
				for _, match := range pattern.FindAllStringSubmatch(module, -1) {
					resources = append(resources, match[1])
				}
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(resources)))
	}
	var rules []string
	defined := named(definesReplicated)
	read := named(readsReplicated)
	for _, module := range c.Modules {
		if match := importsReplicated.FindStringSubmatch(module); match != nil {
			read = append(read, named(regexp.MustCompile(`\b`+cmp.Or(match[2], match[1])+`(?:\.|\[")(\w+)`))...)
		}
	}
	for _, resource := range slices.Compact(slices.Sorted(slices.Values(read))) {
		switch replicated, known := replicatedKinds[resource]; {
		case !known || slices.Contains(defined, resource) || slices.Contains(defined, ""):
		case resource == "namespaces": // the review's own is always there, and may be newer than the inventory's
			rules = append(rules, `namespaces[own.metadata.name] := own if own := input.review.namespaceObject`,
				`namespaces[name] := object if {
					object := data.inventory.cluster.v1.Namespace[name]
					not input.review.namespaceObject.metadata.name == name
				}`)
		case replicated.isClusterScoped:
			rules = append(
				rules, fmt.Sprintf(`%s[name] := object if object := data.inventory.cluster[_].%s[name]`, resource,
					replicated.kind))
		default:
			rules = append(
				rules, fmt.Sprintf(`%s[space][name] := object if object := data.inventory.namespace[space][_].%s[name]`,
					resource, replicated.kind))
		}
	}
	if rules == nil {
		return ""
	}
	return "package kubernetes\nimport rego.v1\n" + strings.Join(rules, "\n")
}
