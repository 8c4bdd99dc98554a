//go:build e2e

package compat

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/test/stack"
)

var baselineCommit = flag.String("baseline", "", "commit of the release to compare with")

// version is one of the two source trees, with its binary.
type version struct{ name, source, binary string }

var baseline, current version

func TestMain(m *testing.M) {
	flag.Parse()
	if err := runWithBaseline(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runWithBaseline(m *testing.M) error {
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenantgate-baseline-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	current = version{"current", root, filepath.Join(root, "bin", "tenantgate")}
	baseline = version{"baseline", dir, filepath.Join(dir, "bin", "tenantgate")}
	if err := buildBaseline(*baselineCommit); err != nil {
		return err
	}
	m.Run()
	return nil
}

// buildBaseline inherits GOFLAGS. With -trimpath, the two trees share the build cache for their dependencies.
func buildBaseline(commit string) error {
	if commit == "" {
		return errors.New(`the flag -baseline is missing: run "make compat"`)
	}
	if _, err := run(current.source, "git", "cat-file", "-e", commit+"^{commit}"); err != nil {
		return fmt.Errorf("the baseline commit %s is not in this clone; "+
			`if the clone is shallow, run "git fetch --unshallow": %w`, commit, err)
	}
	archive := filepath.Join(baseline.source, "source.tar")
	if _, err := run(current.source, "git", "archive", "--output", archive, commit); err != nil {
		return err
	}
	if _, err := run(baseline.source, "tar", "-xf", archive); err != nil {
		return err
	}
	// Leaving out the debug information shortens the link.
	_, err := run(baseline.source, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", baseline.binary,
		"./cmd/tenantgate")
	return err
}

// run returns a program's standard output. An error holds its standard error.
func run(dir, program string, args ...string) (string, error) {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Dir, command.Stderr = dir, &stderr
	out, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w: %s", command, err, &stderr)
	}
	return string(out), nil
}

// checkKept fails for each break that is not accepted, and for each accepted break that does not exist.
func checkKept(t *testing.T, before, after surface, accepted ...string) {
	t.Helper()
	if len(before) == 0 {
		t.Fatal("found nothing in the baseline to compare")
	}
	t.Logf("the baseline has %d names, and this tree %d", len(before), len(after))
	found := breaks(before, after)
	for _, change := range found {
		if !slices.Contains(accepted, change) {
			t.Error(change)
		}
	}
	for _, change := range accepted {
		if !slices.Contains(found, change) {
			t.Errorf("this accepted change was not found, so remove it from the list: %s", change)
		}
	}
}

func soon(t *testing.T, check func() error) {
	t.Helper()
	ok(t, stack.Eventually(context.Background(), time.Minute, check))
}
