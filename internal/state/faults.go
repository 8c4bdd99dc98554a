package state

import (
	"fmt"
	"strings"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// FaultLines describes the first faults of a snapshot, each on one line.
func FaultLines(snapshot *tenancy.Snapshot) []string { return FirstLines(snapshot.Faults()) }

// FirstLines formats the first 100 items, one on each line, and says how many were left out.
func FirstLines[T any](items []T) (lines []string) {
	const shown = 100
	for _, item := range items[:min(len(items), shown)] {
		lines = append(lines, fmt.Sprintf("%.1000s", strings.Join(strings.Fields(fmt.Sprint(item)), " ")))
	}
	if len(items) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(items)-shown))
	}
	return lines
}
