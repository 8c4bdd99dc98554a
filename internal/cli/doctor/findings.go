package doctor

import "slices"

// Level says how much a finding matters.
type Level string

// The levels.
const (
	OK      Level = "ok"
	Warning Level = "warning"
	Failure Level = "FAILURE"
)

// Finding is the result of one check, or one thing that it found.
type Finding struct {
	Level Level  `json:"level"`
	Check string `json:"check"`
	What  string `json:"what"`
	Fix   string `json:"fix,omitempty"`
}

// Findings are in the order of the checks.
type Findings []Finding

// Rows implements inspect.Report. Consecutive findings with the same fix show it once.
func (list Findings) Rows() (rows [][]string) {
	for i, f := range list {
		rows = append(rows, []string{string(f.Level), f.Check, f.What})
		if f.Fix != "" && (i+1 == len(list) || list[i+1].Fix != f.Fix) {
			rows = append(rows, []string{"", "", "-> " + f.Fix})
		}
	}
	return rows
}

// Failures counts the findings of level Failure.
func (list Findings) Failures() int {
	return len(slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return f.Level != Failure }))
}
