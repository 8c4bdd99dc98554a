//go:build e2e

package e2e

import (
	"debug/buildinfo"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
)

// raceLog names the race detector's reports in the stack's directory. The detector appends ".PID".
const raceLog = "data-race"

// useRaceBinary makes the stack run the given binary, and makes each of its processes write races to a file.
// The detector writes a report as soon as it finds the race, so a server that a test kills leaves its reports too.
// Rego workers are not covered: they get none of the server's environment.
func useRaceBinary(path string) (err error) {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return fmt.Errorf("-race-binary: %w", err)
	}
	if !slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return fmt.Errorf("-race-binary: %s was not built with -race, so it cannot report a race", path)
	}
	if lab.Binary, err = filepath.Abs(path); err != nil {
		return err
	}
	// By default, the detector delays every exit by a second.
	return os.Setenv("GORACE", fmt.Sprintf("log_path=%q atexit_sleep_ms=0", filepath.Join(lab.Dir, raceLog)))
}

// reportedRaces returns an error that holds every report in dir.
func reportedRaces(dir string) error {
	paths, err := filepath.Glob(filepath.Join(dir, raceLog+".*"))
	errs := []error{err}
	for _, path := range paths {
		report, err := os.ReadFile(path)
		errs = append(errs, fmt.Errorf("the race detector wrote %s:\n%s", path, report), err)
	}
	return errors.Join(errs...)
}
