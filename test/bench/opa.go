//go:build e2e

package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/test/stack"
)

//go:embed equivalent.rego
var equivalent []byte

// opaData is the generated world, indexed for equivalent.rego.
type opaData struct {
	Spaces map[string]string `json:"spaces"`
	// Owners is by tenant or namespace, and name.
	Owners map[string]map[string]bool `json:"owners"`
	// Bound is by namespace and subject, and Rights by role and "verb group resource".
	Bound  map[string]map[string][]string `json:"bound"`
	Rights map[string]map[string]bool     `json:"rights"`
}

func put[V any](into map[string]map[string]V, outer, inner string, value V) {
	if into[outer] == nil {
		into[outer] = map[string]V{}
	}
	into[outer][inner] = value
}

func (d *opaData) add(object metav1.Object) {
	switch o := object.(type) {
	case *v1alpha1.Tenant:
		put(d.Owners, o.Name, o.Spec.Owners[0].Name, true)
	case *corev1.Namespace:
		d.Spaces[o.Name] = o.Labels[v1alpha1.TenantKey]
		owners, _ := v1alpha1.ParseOwners(o.Annotations[v1alpha1.OwnersAnnotation])
		for _, owner := range owners {
			put(d.Owners, o.Name, owner.Name, true)
		}
	case *rbacv1.RoleBinding:
		put(d.Bound, o.Namespace, o.Subjects[0].Name, []string{o.RoleRef.Name})
	case *rbacv1.ClusterRole:
		for right := range rbac.Rules(o.Rules).Rights() {
			put(d.Rights, o.Name, right.Verb+" "+right.APIGroup+" "+right.Resource, true)
		}
	}
}

func (b *bench) opaServer(ctx context.Context) (*server, error) {
	data := opaData{
		map[string]string{}, map[string]map[string]bool{}, map[string]map[string][]string{},
		map[string]map[string]bool{},
	}
	for _, object := range generate(*large) {
		data.add(object)
	}
	encoded, err := json.Marshal(data)
	err = errors.Join(err,
		os.WriteFile(filepath.Join(b.Dir, "data.json"), encoded, 0o600),
		os.WriteFile(filepath.Join(b.Dir, "equivalent.rego"), equivalent, 0o600))
	if err != nil {
		return nil, err
	}
	address := stack.FreeAddress()
	process := b.Listener("opa", address, filepath.Join(filepath.Dir(b.Binary), "opa"), "run", "--server",
		"--addr="+address, "--log-level=error", "--skip-version-check",
		"--authentication=tls", "--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key",
		"--tls-ca-cert-file=pki/ca.crt", "data.json", "equivalent.rego")
	return b.start(ctx, process, "https://"+address+"/v0/data/gate")
}
