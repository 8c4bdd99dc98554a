//go:build e2e

// Package e2e tests tenantgate with real programs. All tests share one stack,
// and each leaves it working.
package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/go-logr/logr"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	lab    *stack.Stack
	people = map[string]stack.User{}
)

var (
	long       = flag.Bool("long", false, "run the faults and the soak at full length")
	managed    = flag.Bool("managed", false, "give the API server none of tenantgate's flags, as on a managed cluster")
	patience   = flag.Duration("patience", 2*time.Minute, "how long a test waits for something that is due soon")
	raceBinary = flag.String("race-binary", "", "run this tenantgate, built with -race, and fail if it reports a race")
)

func TestMain(m *testing.M) {
	flag.Parse()
	ctrllog.SetLogger(logr.Discard())
	if err := runInTempDir(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runInTempDir keeps the directory if the run fails, because the logs are in it.
func runInTempDir(m *testing.M) error {
	root, err := filepath.Abs("../..")
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "tenantgate-e2e-")
	if err != nil {
		return err
	}
	lab = &stack.Stack{
		Dir: dir, Binary: filepath.Join(root, "bin/tenantgate"), Chart: filepath.Join(root, "deploy/helm/tenantgate"),
		Managed: *managed,
	}
	if *raceBinary != "" {
		if err := useRaceBinary(*raceBinary); err != nil {
			return errors.Join(err, os.Remove(dir))
		}
	}
	// A race can be the reason for a failure, so the reports are read after a failed run too.
	if err := errors.Join(runOnStack(m), reportedRaces(dir)); err != nil {
		return fmt.Errorf("%w\nthe logs are in %s", err, dir)
	}
	return os.RemoveAll(dir)
}

func runOnStack(m *testing.M) error {
	defer lab.Down()
	if err := lab.Up(context.Background()); err != nil {
		return err
	}
	signedIn, err := lab.People(context.Background())
	if err != nil {
		return err
	}
	for _, person := range signedIn {
		people[person.Name] = person.User
	}
	if m.Run() != 0 {
		return errors.New("tests failed")
	}
	return nil
}

// actor runs kubectl as one user. Command lines are split at spaces; further arguments are not.
type actor struct {
	t *testing.T
	stack.User
	stdin string
}

func as(t *testing.T, person string) actor {
	t.Helper()
	user, ok := people[person]
	if !ok {
		t.Fatalf("there is no person %q", person)
	}
	return actor{t: t, User: user}
}

func withToken(t *testing.T, token string) actor {
	t.Helper()
	return actor{t: t, User: must(lab.TokenUser(uniqueName(), strings.TrimSpace(token)))(t)}
}

func withCertificate(t *testing.T, commonName string, organizations ...string) actor {
	t.Helper()
	return actor{t: t, User: must(lab.CertificateUser(uniqueName(), commonName, organizations...))(t)}
}

func keystoneToken(t *testing.T, user, scope string) string {
	t.Helper()
	return must(lab.Keystone.Token(t.Context(), user, scope))(t)
}

func uniqueName() string { return fmt.Sprint("user-", time.Now().UnixNano()) }

func (a actor) sending(manifest string) actor {
	// Before 1.33, kubectl takes all that starts with a brace for JSON.
	if a.stdin = manifest; strings.HasPrefix(manifest, "{apiVersion") {
		a.stdin = "---\n" + manifest
	}
	return a
}

// try does not use the test's context, which has ended when clean-ups run.
func (a actor) try(line string, more ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), *patience+time.Minute)
	defer cancel()
	return a.Run(ctx, a.stdin, append(strings.Fields("kubectl "+line), more...)...)
}

func (a actor) can(line string, more ...string) string {
	a.t.Helper()
	return must(a.try(line, more...))(a.t)
}

func (a actor) apply(manifest string) {
	a.t.Helper()
	a.sending(manifest).can("apply -f -")
}

// refusal returns nil if the command fails and says why in the given words.
func (a actor) refusal(why, line string, more ...string) error {
	out, err := a.try(line, more...)
	if err == nil {
		return fmt.Errorf("kubectl %s %s succeeded, want %q:\n%s", line, more, why, out)
	}
	if !strings.Contains(err.Error(), why) {
		return fmt.Errorf("want %q, got %w", why, err)
	}
	return nil
}

func (a actor) cannot(why, line string, more ...string) {
	a.t.Helper()
	if err := a.refusal(why, line, more...); err != nil {
		a.t.Error(err)
	}
}

func (a actor) soonCannot(why, line string, more ...string) {
	a.t.Helper()
	soon(a.t, func() error { return a.refusal(why, line, more...) })
}

func (a actor) soonCan(line string) {
	a.t.Helper()
	a.soonSees("", line)
}

func (a actor) output(want, line string, more ...string) error {
	out, err := a.try(line, more...)
	if err == nil && !strings.Contains(out, want) {
		return fmt.Errorf("kubectl %s %s: want %q in:\n%s", line, more, want, out)
	}
	return err
}

func (a actor) sees(want, line string, more ...string) {
	a.t.Helper()
	if err := a.output(want, line, more...); err != nil {
		a.t.Error(err)
	}
}

func (a actor) soonSees(want, line string, more ...string) {
	a.t.Helper()
	soon(a.t, func() error { return a.output(want, line, more...) })
}

func soon(t *testing.T, check func() error) {
	t.Helper()
	ok(t, stack.Eventually(context.Background(), *patience, check))
}

var ok = testworld.OK

func must[T any](value T, err error) func(*testing.T) T { return testworld.Must(value, err) }

func startReplica(t *testing.T, flags ...string) *stack.Gate {
	t.Helper()
	if !strings.HasPrefix(flags[0], "--kubeconfig") {
		flags = append(flags, "--login-listen=")
	}
	replica := must(lab.NewGate(strings.ReplaceAll(t.Name(), "/", "-")+uniqueName(), flags...))(t)
	t.Cleanup(replica.Kill)
	ok(t, replica.Up(t.Context()))
	return replica
}

// policyDir writes files, given as name and content in turn, and returns the flag for them.
func policyDir(t *testing.T, files ...string) string {
	t.Helper()
	return "--policy-dir=" + testworld.Dir(t, files...)
}

func ours(kind, name, spec string) string {
	return "---\n" + testworld.Ours(kind, name, spec)
}

func namespace(name, labels string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, labels: {%s}}\n", name, labels)
}

const (
	readyReason = `-o=jsonpath={.status.conditions[?(@.type=="Ready")].reason}`
	labels      = "-o=jsonpath={.metadata.labels}"
)
