//go:build e2e

package main

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/go-chi/chi/v5"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/testworld"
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
	pair, pairErr := tls.LoadX509KeyPair(filepath.Join(b.Dir, "pki", own+".crt"),
		filepath.Join(b.Dir, "pki", own+".key"))
	ca, caErr := os.ReadFile(filepath.Join(b.Dir, "pki", "ca.crt"))
	pool := x509.NewCertPool()
	pool.AppendCertsFromPEM(ca)
	return &tls.Config{
		MinVersion: tls.VersionTLS12, Certificates: []tls.Certificate{pair}, RootCAs: pool, ClientCAs: pool,
		ClientAuth: tls.RequireAndVerifyClientCert,
	}, errors.Join(pairErr, caErr)
}

const nullReply = `{"apiVersion":"authorization.k8s.io/v1","kind":"SubjectAccessReview","status":{"allowed":true}}`

// serveNull is the baseline: it reads the body, and sends a constant reply.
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
	return (&http.Server{
		Addr: address, Handler: router, TLSConfig: config, ReadHeaderTimeout: time.Minute,
	}).ListenAndServeTLS("", "")
}

func (b *bench) nullServer(ctx context.Context) (_ *server, err error) {
	if b.null == nil {
		self, _ := os.Executable() // if this fails, starting the process reports it
		address := stack.FreeAddress()
		b.null, err = b.start(ctx, b.Listener("null", address, self, "null", address), "https://"+address)
	}
	return b.null, err
}

// newGate defines a replica with the default settings instead of the stack's. It raises the tenants' share of time,
// because all the load may come from one tenant. Reviews are still charged to their tenant.
func (b *bench) newGate(name string, flags ...string) (*stack.Gate, error) {
	return b.NewGate(name,
		append(flags, "--log-level=info", "--login-listen=", "--tenant-priority-level=", "--self-service=0",
			"--tenant-review-millis=100000")...)
}

func (b *bench) gate(ctx context.Context, name string, flags ...string) (*stack.Gate, *server, error) {
	gate, err := b.newGate(name, flags...)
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
		_ = json.NewEncoder(&content).Encode(object) // cannot fail for Kubernetes' types
	}
	dir := filepath.Join(b.Dir, name)
	err := errors.Join(os.MkdirAll(dir, 0o700), os.WriteFile(filepath.Join(dir, "world.yaml"), content.Bytes(), 0o600))
	return "--policy-dir=" + dir, err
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
	b.worlds[tenants] = started
	if err != nil {
		return nil, err
	}
	return started, untilQuiet(ctx, gate.Process)
}
