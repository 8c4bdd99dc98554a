package rego

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/open-policy-agent/opa/v1/ast"
)

// Policies that follow OPA's Kubernetes tutorial read the whole AdmissionReview as their input. They also read the
// objects that kube-mgmt copies to data.kubernetes. This file provides both.

var (
	tutorialMain = ast.MustParseRef("data.system.main")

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
	// In these two cases Gatekeeper changes the request. The tutorial expects it as the API server sends it.
	isDeletion := deletion.Equal(review.Get(operationKey))
	isNamespace := namespaceGVK.Equal(review.Get(ast.InternedTerm("kind")))
	request := review
	if isDeletion || isNamespace {
		request = review.Copy()
	}
	if isDeletion {
		request.Insert(ast.InternedTerm("object"), ast.NullTerm())
	}
	name := review.Get(ast.InternedTerm("name"))
	if isNamespace && name != nil {
		request.Insert(ast.InternedTerm("namespace"), name)
	}
	fields.Insert(ast.InternedTerm("request"), ast.NewTerm(request))
	fields.Insert(ast.InternedTerm("apiVersion"), ast.InternedTerm("admission.k8s.io/v1"))
	fields.Insert(ast.InternedTerm("kind"), ast.InternedTerm("AdmissionReview"))
	return input, nil
}

const replicatedModule = "data.kubernetes"

// replicatedKinds maps each resource that data.kubernetes can hold to its kind. The objects come from the inventory.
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

// These search the source text, because the server process never parses a tenant's code.
var (
	readsReplicated   = regexp.MustCompile(`\bdata\.kubernetes(?:\.|\[")(\w+)`)
	importsReplicated = regexp.MustCompile(`(?m)^\s*import\s+data\.(kubernetes)(?:[ \t]+as[ \t]+(\w+))?\s*(?:#|$)`)
	definesReplicated = regexp.MustCompile(`(?m)^\s*package\s+kubernetes\b(?:\.(\w+))?`)
)

// replicatedData returns a module that defines the resources of data.kubernetes that the code reads. It leaves out
// those that the code defines itself, and returns "" if none remain.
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
		case resource == "namespaces":
			// The review's own namespace is always present, and may be newer than the copy in the inventory.
			rules = append(rules, `namespaces[own.metadata.name] := own if own := input.review.namespaceObject`,
				`namespaces[name] := object if {
					object := data.inventory.cluster.v1.Namespace[name]
					not input.review.namespaceObject.metadata.name == name
				}`)
		case replicated.isClusterScoped:
			const rule = `%s[name] := object if object := data.inventory.cluster[_].%s[name]`
			rules = append(rules, fmt.Sprintf(rule, resource, replicated.kind))
		default:
			const rule = `%s[space][name] := object if object := data.inventory.namespace[space][_].%s[name]`
			rules = append(rules, fmt.Sprintf(rule, resource, replicated.kind))
		}
	}
	if rules == nil {
		return ""
	}
	return "package kubernetes\nimport rego.v1\n" + strings.Join(rules, "\n")
}
