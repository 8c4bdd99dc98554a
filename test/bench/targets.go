//go:build e2e

package main

import (
	"fmt"
	"strings"
)

// targets collects the rows of the closing table.
type targets struct{ rows strings.Builder }

func (t *targets) add(measure, target string, measured ...float64) {
	figures := make([]string, len(measured))
	for i, figure := range measured {
		figures[i] = fmt.Sprintf("%.3g", figure)
	}
	fmt.Fprintf(&t.rows, "| %s | %s | %s |\n", measure, target, strings.Join(figures, ", "))
}

// addRatio adds one contender's figure over another's, for each protocol.
func (t *targets) addRatio(measure, target string, r results, figure func(*score) float64, of, over int) {
	t.add(measure, target, figure(r[0][of])/figure(r[0][over]), figure(r[1][of])/figure(r[1][over]))
}

func (t *targets) print() {
	fmt.Printf(
		"\n## targets\n\n| Measure | Target | Measured |\n|---|---|---|\n%s"+
			"\nTwo figures are for HTTP/2 and HTTP/1.1, unless the row names two measures.\n",
		&t.rows,
	)
}
