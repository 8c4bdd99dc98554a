// Package compat checks that this tree keeps what the baseline release promised.
// docs/contributing/compatibility.md lists the promises.
//
// The files without a build tag hold the comparers and their unit tests, which "make test" runs.
// The files with the tag e2e build the baseline and compare with it. "make compat" runs them.
package compat

import (
	"testing"

	"github.com/tenantgate/tenantgate/internal/testworld"
)

var ok = testworld.OK

func must[T any](value T, err error) func(*testing.T) T { return testworld.Must(value, err) }
