package state

import (
	"fmt"
	"strings"

	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// FaultLines describes the first faults of a snapshot, each on one line.
func FaultLines(snapshot *tenancy.Snapshot) (lines []string) {
	const shown = 100
	faults := snapshot.Faults()
	for _, fault := range faults[:min(len(faults), shown)] {
		lines = append(lines, fmt.Sprintf("%.1000s", strings.Join(strings.Fields(fault.String()), " ")))
	}
	if len(faults) > shown {
		lines = append(lines, fmt.Sprintf("and %d more", len(faults)-shown))
	}
	return lines
}
