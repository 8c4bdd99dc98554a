//go:build e2e

package compat

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/tenantgate/tenantgate/test/stack"
)

// TestUpgrade takes one cluster from the baseline to this tree. Each step starts where the last one ended.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	c := installBaseline(t)
	step := func(name string, check func(*testing.T)) {
		if !t.Run(name, check) {
			t.FailNow()
		}
	}
	var routes, metrics surface
	step("baseline", func(t *testing.T) {
		c.checkStored(t, c.Gate)
		routes, metrics = c.routes(t, baseline), metricsIn(must(c.Gate.Metrics(t.Context()))(t))
		checkAllMetricsSeen(t, metrics)
	})
	step("current with the baseline's manifests", func(t *testing.T) {
		c.replaceGate(t, current)
		c.checkStored(t, c.Gate)
	})
	t.Run("routes", func(t *testing.T) { checkKept(t, routes, c.routes(t, current)) })
	t.Run("metrics", func(t *testing.T) { checkKept(t, metrics, metricsIn(must(c.Gate.Metrics(t.Context()))(t))) })

	// The remaining steps follow the documented upgrade: the manifests, then the replicas, then the API server.
	step("baseline with the current manifests", func(t *testing.T) {
		c.replaceGate(t, baseline)
		c.Binary = current.binary
		ok(t, c.ApplyManifests(t.Context()))
		c.checkStored(t, c.Gate)
	})
	step("side by side", c.runSideBySide)
	step("current with the current manifests", func(t *testing.T) {
		c.replaceGate(t, current)
		c.checkStored(t, c.Gate)
	})
	step("current with the current API server files", func(t *testing.T) {
		c.reconfigureAPIServer(t)
		c.checkStored(t, c.Gate)
		must(c.Tenantgate(t.Context(), "doctor", "--kubeconfig="+c.Admin.Kubeconfig,
			"--exempt-namespace="+stack.ExemptNamespace))(t)
	})
}

// replaceGate restarts the only replica with another binary and the same flags.
func (c *cluster) replaceGate(t *testing.T, v version) {
	c.Gate.Terminate()
	c.Gate.Args[0] = v.binary
	ok(t, c.Gate.Up(t.Context()))
	waitUntilLeading(t, c.Gate)
	c.waitUntilServed(t)
}

// waitUntilServed waits until the API server has dropped its connections to a process that has gone.
func (c *cluster) waitUntilServed(t *testing.T) {
	t.Helper()
	owner := c.newUser(t, "acme", "owners")
	soon(t, func() error {
		return owner.CoreV1().RESTClient().Get().Namespace("acme-web").Resource("pods").Do(t.Context()).Error()
	})
}

// runSideBySide puts a replica of each version behind a balancer, and lets each lead in turn.
func (c *cluster) runSideBySide(t *testing.T) {
	c.Gate.Terminate()
	start := func(v version) *stack.Gate {
		// The delay gives the balancer time to notice that the replica is stopping.
		replica := must(c.NewGateOf(v.binary, v.name, "--shutdown-delay=1s"))(t)
		// SIGTERM releases the Lease, which the next step would otherwise wait for.
		t.Cleanup(func() { replica.Terminate() })
		ok(t, replica.Up(t.Context()))
		return replica
	}
	older := start(baseline)
	waitUntilLeading(t, older)
	newer := start(current)
	t.Cleanup(must(c.Balance([]*stack.Gate{older, newer}))(t))
	c.waitUntilServed(t)

	// From here on, checkStored also sends both versions a token that this tree issued.
	c.identities[c.logIn(t, baseline, newer)] = c.identities[c.loginToken]
	c.identities[c.logIn(t, current, older)] = c.identities[c.loginToken]

	leading := func(leader *stack.Gate) {
		c.raceForQuota(t, older, newer)
		c.checkStored(t, older, newer)
		ok(t, leader.HasMetric(t.Context(), "tenantgate_quota_limit{"))
	}
	leading(older)
	older.Terminate()
	waitUntilLeading(t, newer)
	checkFull(t, c.newUser(t, "globex", "owners"), "globex-web")
	ok(t, older.Up(t.Context()))
	leading(newer)
}

// reconfigureAPIServer runs apiserver-config again, and restarts the API server if that changed anything.
func (c *cluster) reconfigureAPIServer(t *testing.T) {
	before := c.apiServerFiles(t)
	changed := false
	for _, flag := range must(c.WriteAPIServerFiles(t.Context()))(t) {
		if name, _, _ := strings.Cut(flag, "="); !slices.Contains(c.APIServer.Args, flag) {
			changed = true
			c.APIServer.Args = append(slices.DeleteFunc(c.APIServer.Args, func(arg string) bool {
				return strings.HasPrefix(arg, name+"=")
			}), flag)
		}
	}
	if !changed && maps.Equal(before, c.apiServerFiles(t)) {
		t.Log("the API server's files and flags are the same as the baseline's, so it needs no restart")
		return
	}
	c.APIServer.Kill()
	ok(t, c.APIServer.Up(t.Context()))
	c.replaceGate(t, current)
}

func (c *cluster) apiServerFiles(t *testing.T) map[string]string {
	t.Helper()
	dir, files := filepath.Join(c.Dir, "apiserver"), map[string]string{}
	for _, entry := range must(os.ReadDir(dir))(t) {
		files[entry.Name()] = string(must(os.ReadFile(filepath.Join(dir, entry.Name())))(t))
	}
	return files
}

// checkAllMetricsSeen fails if the baseline's source has a metric that the scenario never made it export.
func checkAllMetricsSeen(t *testing.T, seen surface) {
	t.Helper()
	names := must(run(baseline.source, "grep", "-rhoE", "--include=*.go", "--exclude=*_test.go",
		"--exclude-dir=test", `"tenantgate_[a-z_]+"`, "."))(t)
	for name := range strings.FieldsSeq(strings.ReplaceAll(names, `"`, "")) {
		if _, found := seen[name]; !found {
			t.Errorf("the baseline did not export %s, so it cannot be compared: extend the scenario", name)
		}
	}
}
