//go:build e2e

// Command demo runs the end-to-end stack until it is interrupted.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/tenantgate/tenantgate/test/stack"
)

const instructions = `
The gateway is at %[5]s. With the kubeconfig of a user that has a token, this prints one for it:
  tenantgate kubeconfig --server %[5]s --certificate-authority %[3]s/pki/ca.crt
For examples/login, POST /login is at %[4]s. The CA of its certificate is pki/ca.crt.
Logs and certificates are in %[3]s.
There are no nodes, so pods stay Pending. Ctrl-C stops everything and removes that directory.

The demo is ready. For the tutorial (docs/tutorial.md), paste these two lines into another terminal:

  export PATH="%[1]s:$PATH"
  export KUBECONFIG="%[2]s"

`

const consoleNote = `
The console is at %s. Your browser will warn about its certificate. Sign in as one of these:
%s  Keystone: alice in the domain acme, password %s, with the domain as the scope: an owner of acme
  OIDC: "Continue with corp", and then dana or gina
`

const managedNote = `
This is a managed cluster: the API server has only Node and RBAC, and tenantgate came from "helm install" alone.
The kubeconfig of admin is for the API server. Every other one is for the gateway already, so the tutorial's
"kubectl get namespaces" works at once.
`

var managed = flag.Bool("managed", false, "give the API server none of tenantgate's flags, as on EKS, GKE or AKS")

func main() {
	flag.Parse()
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
	s := &stack.Stack{
		Dir: dir, Binary: binary, Chart: filepath.Join(binary, "../../deploy/helm/tenantgate"), Managed: *managed,
	}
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
	reader, err := s.TutorialUser(ctx)
	if err != nil {
		return err
	}
	if err := s.AddConsoleExample(ctx); err != nil {
		return err
	}
	fmt.Println("\nBesides the tutorial's users, the demo has these:")
	for _, person := range people {
		fmt.Printf("\n%s: %s\n  export KUBECONFIG=%s\n", person.Name, person.About, person.Kubeconfig)
	}
	fmt.Printf(
		"\nKeystone is at %s. The password of NAME in DOMAIN is domain-name-pw, as in %s for its administrator.\n",
		s.Keystone.URL, stack.Password("Default/admin"))
	fmt.Printf(consoleNote, s.ConsoleURL(), stack.ConsoleSignIns, stack.Password("acme/alice"))
	if *managed {
		fmt.Print(managedNote)
	}
	fmt.Printf(instructions, filepath.Dir(binary)+":"+filepath.Dir(kubectl), reader.Kubeconfig, dir, s.Gate.LoginURL,
		s.GatewayURL)
	<-ctx.Done()
	return nil
}
