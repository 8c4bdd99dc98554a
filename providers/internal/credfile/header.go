package credfile

import (
	"slices"
	"strings"
	"unicode"
)

// headings maps the usual names of a column to the column's position.
var headings = map[string]int{
	"token": 0, "bearertoken": 0, "secret": 0, "password": 0, "passwordhash": 0,
	"user": 1, "username": 1, "name": 1, "login": 1,
	"uid": 2, "id": 2, "userid": 2, "useruid": 2,
	"group": groupsColumn, "groups": groupsColumn,
}

func heading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}

// isHeader recognizes a header line. Read as a row, a header would create a system user whose token is "token".
func isHeader(cells []string) bool {
	known := 0
	for _, cell := range cells {
		if _, ok := headings[heading(cell)]; ok {
			known++
		}
	}
	_, first := headings[heading(cells[0])]
	return first && known >= 2 || known >= 3
}

// readHeader checks the order of the columns, and reports whether there is a tenant column.
func readHeader(header record) (hasTenants bool, err *fault) {
	for i, cell := range header.cells {
		position, known := headings[heading(cell)]
		isMisplaced := known && position != i || i <= groupsColumn && heading(cell) == "tenant"
		if isMisplaced {
			return false, &fault{
				header.line, "is a header with the columns in another order than secret,user,uid,groups,,tenant",
			}
		}
	}
	return slices.ContainsFunc(header.cells, func(cell string) bool { return heading(cell) == "tenant" }), nil
}
