package inspect

import (
	"encoding/json"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Report is an answer that can be laid out as a table.
type Report interface{ Rows() [][]string }

// PrintJSON writes a report as JSON.
func PrintJSON(out io.Writer, report Report) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(report)
}

// PrintTable writes a report as a table. It quotes a cell with control characters, because tenants choose many of the
// names and could otherwise forge a row or move the cursor.
func PrintTable(out io.Writer, report Report) error {
	table := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	for _, row := range report.Rows() {
		for i, cell := range row {
			if strings.ContainsFunc(cell, func(r rune) bool { return !strconv.IsPrint(r) || r == '\uFFFD' }) {
				row[i] = strconv.Quote(cell)
			}
		}
		if _, err := io.WriteString(table, strings.Join(row, "\t")+"\n"); err != nil {
			return err
		}
	}
	return table.Flush()
}
