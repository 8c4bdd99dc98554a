//go:build e2e

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-chi/chi/v5"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/rbac"
	"github.com/tenantgate/tenantgate/test/stack"
)

// server is a process that answers reviews at a URL, to which a route is added.
type server struct {
	*stack.Process
	url string
	// onlyHTTP1 is for OPA, which offers no HTTP/2 with client certificates.
	onlyHTTP1 bool
}

func (b *bench) start(ctx context.Context, process *stack.Process, url string) (*server, error) {
	b.processes = append(b.processes, process)
	return &server{Process: process, url: url}, process.Up(ctx)
}

func (b *bench) stopServers() {
	for _, process := range b.processes {
		process.Kill()
	}
	b.null, b.processes = nil, nil
	clear(b.worlds)
}

func (b *bench) tlsConfig(own string) (*tls.Config, error) {
	pair, pairErr := tls.LoadX509KeyPair(filepath.Join(b.Dir, "pki", own+".crt"), filepath.Join(b.Dir, "pki", own+".key"))
	ca, caErr := os.ReadFile(filepath.Join(b.Dir, "pki", "ca.crt"))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(ca)
	return &tls.Config{MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool, ClientAuth: tls.RequireAndVerifyClientCert}, errors.Join(pairErr, caErr)
}

const nullReply = `{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","status":{"allowed":true}}`

// serveNull is the floor: it reads the body, and answers a constant.
func serveNull(address string) error {
	config, err := (&bench{Stack: &stack.Stack{}}).tlsConfig("server")
	if err != nil {
		return err
	}
	router := chi.NewRouter()
	router.Post("/{route}", func(out http.ResponseWriter, in *http.Request) {
		_, _ = io.Copy(io.Discard, in.Body)
		out.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(out, nullReply)
	})
	return (&http.Server{Addr: address, Handler: router, TLSConfig: config, ReadHeaderTimeout: time.Minute}).ListenAndServeTLS("", "")
}

func (b *bench) nullServer(ctx context.Context) (_ *server, err error) {
	if b.null == nil {
		self, _ := os.Executable() // starting it reports the failure
		address := stack.FreeAddress()
		b.null, err = b.start(ctx, b.Listener("null", address, self, "null", address), "https://"+address)
	}
	return b.null, err
}

// gate starts tenantgate with its default settings.
func (b *bench) gate(ctx context.Context, name string, flags ...string) (*stack.Gate, *server, error) {
	gate, err := b.NewGate(name, append(flags, "--log-level=info", "--login-listen=", "--tenant-priority-level=", "--self-service=0")...)
	if err != nil {
		return nil, nil, err
	}
	started, err := b.start(ctx, gate.Process, gate.URL)
	return gate, started, err
}

func (b *bench) policyDir(name string, objects []metav1.Object) (flag string, _ error) {
	var content bytes.Buffer
	for _, object := range objects {
		content.WriteString("---\n")
		_ = json.NewEncoder(&content).Encode(object) // Kubernetes' types encode
	}
	dir := filepath.Join(b.Dir, name)
	return "--policy-dir=" + dir, errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "world.yaml"), content.Bytes(), 0o600))
}

func generate(tenants int) []metav1.Object {
	objects := testworld.Roles()
	for i := range tenants {
		objects = append(objects, testworld.Generated(i)...)
	}
	return objects
}

func (b *bench) world(ctx context.Context, tenants int) (*server, error) {
	if b.worlds[tenants] != nil {
		return b.worlds[tenants], nil
	}
	name := fmt.Sprint("world-", tenants)
	flag, err := b.policyDir(name, generate(tenants))
	if err != nil {
		return nil, err
	}
	gate, started, err := b.gate(ctx, name, flag)
	if b.worlds[tenants] = started; err != nil {
		return nil, err
	}
	return started, untilQuiet(ctx, gate.Process)
}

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
	data := opaData{map[string]string{}, map[string]map[string]bool{}, map[string]map[string][]string{}, map[string]map[string]bool{}}
	for _, object := range generate(*large) {
		data.add(object)
	}
	encoded, err := json.Marshal(data)
	if err = errors.Join(err, os.WriteFile(filepath.Join(b.Dir, "data.json"), encoded, 0o600), os.WriteFile(filepath.Join(b.Dir, "equivalent.rego"), equivalent, 0o600)); err != nil {
		return nil, err
	}
	address := stack.FreeAddress()
	return b.start(ctx, b.Listener("opa", address, filepath.Join(filepath.Dir(b.Binary), "opa"), "run", "--server", "--addr="+address, "--log-level=error", "--skip-version-check",
		"--authentication=tls", "--tls-cert-file=pki/server.crt", "--tls-private-key-file=pki/server.key", "--tls-ca-cert-file=pki/ca.crt", "data.json", "equivalent.rego"), "https://"+address+"/v0/data/gate")
}
