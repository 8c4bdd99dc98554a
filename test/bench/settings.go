//go:build e2e

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The bench has its own flag set, because package testworld adds rapid's flags to the default one.
var (
	flags  = flag.NewFlagSet("bench", flag.ExitOnError)
	rounds = flags.Int("rounds", 6, "rounds in which the servers take turns")
	turn   = flags.Duration("turn", 1500*time.Millisecond, "length of one turn")
	large  = flags.Int("tenants", 10_000, "tenants in the large world")
	chart  = flags.String("chart", "", "write the chart of cost against tenants to this SVG file")
	// peer is the path of k8s-keystone-auth, or empty.
	peer = os.Getenv("KEYSTONE_AUTH")
)

// huge is the number of tenants in the huge world.
func huge() int { return 10 * *large }

// configure returns the names of the parts to run. It checks the settings first, so that none fails minutes later.
func configure(args []string) (chosen []string, err error) {
	var names []string
	for _, part := range parts {
		names = append(names, part.name)
	}
	only := flags.String("only", strings.Join(names, ","), "the parts to run")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if flags.NArg() > 0 || *rounds < 1 || *turn < 100*time.Millisecond || *large < 100 {
		return nil, errors.New("give only flags, and at least -rounds 1, -turn 100ms and -tenants 100")
	}
	chosen = strings.Split(*only, ",")
	for _, name := range chosen {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("-only: %q is not one of %s", name, strings.Join(names, ", "))
		}
	}
	if _, err := os.Stat(filepath.Dir(*chart)); err != nil {
		return nil, fmt.Errorf("-chart: %w", err)
	}
	if peer != "" {
		if peer, err = exec.LookPath(peer); err != nil {
			return nil, fmt.Errorf("KEYSTONE_AUTH: %w", err)
		}
		peer, err = filepath.Abs(peer) // it runs in another directory
	}
	return chosen, err
}
