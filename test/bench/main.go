//go:build e2e

// Command bench compares the cost of tenantgate with that of a handler that does nothing, an OPA server and
// k8s-keystone-auth. It prints Markdown, and needs Linux.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/tenantgate/tenantgate/test/stack"
)

type part func(*bench, context.Context) error

// The parts from "cluster" on must come last, because they stop parts of the stack.
var parts = []struct {
	name string
	run  part
}{
	{"neighbour", onOwnStack((*bench).neighbour)}, {"counted-pods", onOwnStack((*bench).countedPods)},
	{"access", (*bench).access}, {"shapes", (*bench).shapes}, {"tokens", (*bench).tokens}, {"pods", (*bench).pods},
	{"classes", (*bench).classes},
	{"keystone-auth", (*bench).keystoneAuth}, {"changes", (*bench).changes}, {"apiserver", (*bench).apiServer},
	{"gateway", (*bench).gatewayPart}, {"cluster", (*bench).cluster}, {"leader", (*bench).leader},
	{"console", (*bench).console},
}

type bench struct {
	*stack.Stack
	null *server
	// worlds holds a running replica for each number of tenants that has been requested.
	worlds    map[int]*server
	processes []*stack.Process
	targets   *targets
	// filled is how many generated tenants the API server has.
	filled int
}

// onOwnStack gives a part a cluster that no other part sees.
func onOwnStack(run part) part {
	return func(b *bench, ctx context.Context) error {
		dir, err := os.MkdirTemp(b.Dir, "own-")
		if err != nil {
			return err
		}
		own := &bench{Stack: &stack.Stack{Dir: dir, Binary: b.Binary, Chart: b.Chart}, targets: b.targets}
		defer own.Down()
		if err := own.Up(ctx); err != nil {
			return err
		}
		defer own.stopServers()
		return run(own, ctx)
	}
}

func main() {
	var err error
	if len(os.Args) == 3 && os.Args[1] == "null" {
		err = serveNull(os.Args[2])
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		err = run(ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	chosen, settingsErr := configure(os.Args[1:])
	binary, pathErr := filepath.Abs("bin/tenantgate")
	if err := errors.Join(settingsErr, pathErr); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenantgate-bench-")
	if err != nil {
		return err
	}
	b := &bench{
		Stack:  &stack.Stack{Dir: dir, Binary: binary, Chart: filepath.Join(binary, "../../deploy/helm/tenantgate")},
		worlds: map[int]*server{}, targets: &targets{},
	}
	defer func() {
		b.stopServers()
		b.Down()
		err = errors.Join(err, os.RemoveAll(dir))
	}()
	if err := b.Up(ctx); err != nil {
		return err
	}
	b.ControllerManager.Kill() // it would only add noise, and fill 50,000 namespaces
	for _, part := range parts {
		if !slices.Contains(chosen, part.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", part.name)
		if err := part.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	b.targets.print()
	return nil
}
