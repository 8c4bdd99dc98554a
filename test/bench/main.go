//go:build e2e

// Command bench measures what tenantgate costs beside a handler that does
// nothing, an OPA server and k8s-keystone-auth, and prints Markdown. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"syscall"
	"time"

	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	rounds = flag.Int("rounds", 6, "rounds in which the servers take turns")
	turn   = flag.Duration("turn", 1500*time.Millisecond, "length of one turn")
	large  = flag.Int("tenants", 10_000, "tenants in the large world")
	only   = flag.String("only", "", "run only the parts that match this regular expression")
	chart  = flag.String("chart", "", "write the chart of cost against tenants to this SVG file")
)

// The cluster comes last, since it takes the stack apart.
var parts = []struct {
	name string
	run  func(*bench, context.Context) error
}{
	{"access", (*bench).access}, {"shapes", (*bench).shapes}, {"tokens", (*bench).tokens}, {"pods", (*bench).pods},
	{"keystone-auth", (*bench).keystoneAuth}, {"changes", (*bench).changes}, {"apiserver", (*bench).apiServer}, {"cluster", (*bench).cluster},
}

type bench struct {
	*stack.Stack
	null *server
	// worlds has a replica for each size of world that has been asked for.
	worlds    map[int]*server
	processes []*stack.Process
}

func main() {
	flag.Parse()
	var err error
	if flag.Arg(0) == "null" {
		err = serveNull(flag.Arg(1))
	} else {
		ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
		err = run(ctx)
		stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) (err error) {
	chosen, patternErr := regexp.Compile(*only)
	binary, pathErr := filepath.Abs("bin/tenantgate")
	dir, dirErr := os.MkdirTemp("", "tenantgate-bench-")
	if err := errors.Join(patternErr, pathErr, dirErr); err != nil {
		return err
	}
	b := &bench{Stack: &stack.Stack{Dir: dir, Binary: binary, Chart: filepath.Join(binary, "../../deploy/helm/tenantgate")}, worlds: map[int]*server{}}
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
		if !chosen.MatchString(part.name) {
			continue
		}
		fmt.Printf("\n## %s\n\n", part.name)
		if err := part.run(b, ctx); err != nil {
			return fmt.Errorf("%s: %w", part.name, err)
		}
	}
	return nil
}
