//go:build e2e

// Command demo runs the end-to-end stack until it is interrupted.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/tenantgate/tenantgate/test/stack"
)

const tour = `
Try, in another terminal:

  export PATH="%s:$PATH"
  export KUBECONFIG=%[2]s/acme-alice.kubeconfig
  kubectl auth whoami
  kubectl create namespace acme-shop
  kubectl get ns -l tenantgate.io/tenant=acme
  kubectl get secrets -n globex-web
  kubectl tenantgate who-can list secrets -n acme-web --kubeconfig %[2]s/admin.kubeconfig

There are no nodes, so pods stay Pending. For examples/login, POST /login is at %[3]s, signed by pki/ca.crt.
Logs and certificates are in %[2]s.
Ctrl-C stops everything and removes that directory.
`

func main() {
	if err := demo(); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func demo() error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	binary, binaryErr := filepath.Abs("bin/tenantgate")
	kubectl, kubectlErr := exec.LookPath("kubectl")
	dir, dirErr := os.MkdirTemp("", "tenantgate-demo-")
	if err := errors.Join(binaryErr, kubectlErr, dirErr); err != nil {
		return err
	}
	fmt.Println("Starting etcd, kube-apiserver, kube-controller-manager, Keystone, an OIDC issuer and tenantgate...")
	s := &stack.Stack{Dir: dir, Binary: binary, Chart: filepath.Join(binary, "../../deploy/helm/tenantgate")}
	defer func() { _ = os.RemoveAll(dir) }()
	defer s.Down()
	if err := s.Up(ctx); err != nil {
		return err
	}
	if err := s.RegisterViews(ctx); err != nil {
		return err
	}
	people, err := s.People(ctx)
	if err != nil {
		return err
	}
	for _, person := range people {
		fmt.Printf("\n%s: %s\n  export KUBECONFIG=%s\n", person.Name, person.About, person.Kubeconfig)
	}
	fmt.Printf(
		"\nKeystone is at %s. The password of NAME in DOMAIN is domain-name-pw, as in %s for its administrator.\n",
		s.Keystone.URL, stack.Password("Default/admin"))
	fmt.Printf(tour, filepath.Dir(binary)+":"+filepath.Dir(kubectl), dir, s.Gate.LoginURL)
	<-ctx.Done()
	return nil
}
