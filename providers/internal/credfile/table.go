package credfile

import (
	"encoding/csv"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tenantgate/tenantgate/api/text"
)

// record is one line of the file, split and trimmed.
type record struct {
	line  int
	cells []string
}

type line struct {
	number int
	text   string
}

const separators = ",;\t"

// readTable splits a file into cells. It uses the separator that gives every line at least the three required cells,
// and fails unless exactly one separator does.
func readTable(content []byte) ([]record, *fault) {
	lines, candidates, err := readLines(content)
	if err != nil || len(lines) == 0 {
		return nil, err
	}
	var tables [][]record
	var furthest *fault
	for _, separator := range candidates {
		table, err := splitLines(lines, separator)
		if err == nil {
			tables = append(tables, table)
		} else if furthest == nil || err.line > furthest.line {
			furthest = err
		}
	}
	switch len(tables) {
	case 0:
		return nil, furthest
	case 1:
		return tables[0], nil
	}
	return nil, &fault{lines[0].number, `more than one of comma, semicolon and tab could be the separator: ` +
		`quote the cells that contain one, or start the file with a line such as "sep=;"`}
}

// readLines drops blank and comment lines, and honours a spreadsheet's "sep=" line.
func readLines(content []byte) (lines []line, candidates string, err *fault) {
	candidates = separators
	for i, raw := range strings.Split(string(text.Clean(content)), "\n") {
		trimmed := strings.TrimSpace(raw)
		hint, hinted := strings.CutPrefix(strings.TrimRight(raw, " "), "sep=")
		switch {
		case strings.Trim(trimmed, separators+` "`) == "" || strings.HasPrefix(strings.TrimPrefix(trimmed, `"`), "#"):
		case !utf8.ValidString(raw) || strings.ContainsRune(raw, 0):
			return nil, "", &fault{i + 1, "is not UTF-8: save the file as UTF-8"}
		case len(lines) == 0 && hinted && len(hint) == 1 && strings.Contains(separators, hint):
			candidates = hint
		default:
			lines = append(lines, line{i + 1, raw})
		}
	}
	return lines, candidates, nil
}

// splitLines parses each line separately, so that an unbalanced quote cannot swallow the next row.
func splitLines(lines []line, separator rune) ([]record, *fault) {
	table := make([]record, 0, len(lines))
	for _, line := range lines {
		reader := csv.NewReader(strings.NewReader(trimAroundCells(line.text, separator)))
		reader.Comma = separator
		cells, err := reader.Read()
		if err != nil {
			return nil, &fault{line.number, "has a quote that does not open or close a cell"}
		}
		if len(cells) < 3 {
			return nil, &fault{
				line.number,
				"has fewer than the three cells secret,user,uid, or another separator than the lines before",
			}
		}
		for i := range cells {
			cells[i] = strings.TrimSpace(cells[i])
		}
		for len(cells) > 3 && cells[len(cells)-1] == "" {
			cells = cells[:len(cells)-1]
		}
		table = append(table, record{line.number, slices.Clip(cells)})
	}
	return table, nil
}

// trimAroundCells removes the spaces beside quotes, which encoding/csv refuses.
func trimAroundCells(text string, separator rune) string {
	var cells []string
	quoted, start := false, 0
	for i, r := range text {
		if r == '"' {
			quoted = !quoted
		} else if r == separator && !quoted {
			cells, start = append(cells, strings.TrimSpace(text[start:i])), i+1
		}
	}
	return strings.Join(append(cells, strings.TrimSpace(text[start:])), string(separator))
}
