// Package credfile decides what the rows of a credential file mean:
//
//	secret,user,uid,"groups",other...,,tenant
//
// A row without a tenant belongs to the system tenant, so a row that looks like it has a mistyped tenant is rejected.
// Errors never quote a cell, because any cell may be a misplaced secret.
package credfile

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/providers"
)

// Row is one credential.
type Row struct {
	Line     int
	Secret   string
	identity providers.Identity
	// possibleTenant is the last cell of a row that names no tenant, if that cell comes after the uid. The author may
	// have meant it as the tenant and forgotten the ",," before it.
	possibleTenant string
	// hasExtraCells is true if possibleTenant also comes after the groups.
	hasExtraCells bool
}

type fault struct {
	line  int
	cause string
}

const (
	groupsColumn = 3
	otherColumn  = 4

	possibleTenantCause = `ends in what may be a tenant, with no ",," before it: ` +
		`write ",,tenant" (",,system" for the system), and quote a list of groups`
)

// Read parses the input of a provider.
func Read(config providers.Config, input *v1alpha1.Input) ([]Row, error) {
	content, err := config.Read(input)
	if err != nil {
		return nil, err
	}
	rows, fault := parse(content, config)
	if fault != nil {
		return nil, &providers.InputError{Input: input, Line: fault.line, Cause: fault.cause}
	}
	return rows, nil
}

// User returns the row's user name.
func (r *Row) User() string { return r.identity.Name }

// Tenant is "system" if the row names none.
func (r *Row) Tenant() string { return r.identity.Tenant }

// Identity returns the row's user. It checks possibleTenant again, because a tenant with that name may have been
// created after the file was read.
func (r *Row) Identity(isTenant func(string) bool) (providers.Identity, error) {
	if r.possibleTenant != "" && isTenant(r.possibleTenant) {
		return providers.Identity{}, providers.Refuse("line %d %s", r.Line, possibleTenantCause)
	}
	return r.identity, nil
}

func parse(content []byte, config providers.Config) ([]Row, *fault) {
	table, err := readTable(content)
	if err != nil {
		return nil, err
	}
	hasTenants := false
	if len(table) > 0 && isHeader(table[0].cells) {
		if hasTenants, err = readHeader(table[0]); err != nil {
			return nil, err
		}
		table = table[1:]
	}
	rows := make([]Row, len(table))
	for i, record := range table {
		if rows[i], err = parseRow(record, config.Spec.Tenant); err != nil {
			return nil, err
		}
		hasTenants = hasTenants || tenantCell(record.cells) != ""
	}
	for _, row := range rows {
		if row.possibleTenant != "" && (row.hasExtraCells && hasTenants || config.IsTenant(row.possibleTenant)) {
			return nil, &fault{row.Line, possibleTenantCause}
		}
	}
	return rows, nil
}

// tenantCell returns the tenant that a row names in its last cell, after an empty cell, or "".
func tenantCell(cells []string) string {
	if last := len(cells) - 1; last >= otherColumn && cells[last-1] == "" {
		return v1alpha1.FoldTenantName(cells[last])
	}
	return ""
}

func parseRow(record record, fixedTenant string) (Row, *fault) {
	cells, written := record.cells, tenantCell(record.cells)
	row := Row{Line: record.line, Secret: cells[0], identity: providers.Identity{
		Name: cells[1], UID: cells[2], Tenant: cmp.Or(written, fixedTenant, v1alpha1.SystemTenant),
	}}
	if len(cells) > groupsColumn {
		for group := range strings.SplitSeq(cells[groupsColumn], ",") {
			if group = strings.TrimSpace(group); group != "" {
				row.identity.Groups = append(row.identity.Groups, group)
			}
		}
	}
	if written == "" && len(cells) > groupsColumn && fixedTenant == "" {
		row.possibleTenant = v1alpha1.FoldTenantName(cells[len(cells)-1])
		row.hasExtraCells = len(cells) > otherColumn
	}

	names := append([]string{row.identity.Name}, row.identity.Groups...)
	var cause string
	switch {
	case isHeader(cells):
		cause = "repeats the header"
	case row.Secret == "" || row.identity.Name == "":
		cause = "has an empty secret or user"
	case len(cells) == otherColumn && row.identity.UID == "":
		cause = `has an empty uid before its last cell, which could be groups or a tenant: ` +
			`write "secret,user,uid,,tenant", or fill in the uid`
	case written == "" && slices.ContainsFunc(cells[2:], containsTenantMarker):
		cause = "has two separators inside a cell: check its quotes, and use one separator throughout"
	case v1alpha1.ValidateTenantName(row.identity.Tenant) != nil:
		cause = "ends in a cell that is not a tenant's name"
	case fixedTenant != "" && row.identity.Tenant != fixedTenant:
		cause = "names another tenant than the provider's spec.tenant"
	case slices.ContainsFunc(names, hasControl):
		cause = "has a control character in a name"
	case row.identity.Tenant != v1alpha1.SystemTenant && slices.ContainsFunc(names, isReserved):
		cause = `gives a tenant's user a name or group that starts with "system:" or "tenant:"`
	default:
		return row, nil
	}
	return Row{}, &fault{record.line, cause}
}

// containsTenantMarker reports whether a cell contains the doubled separator that should come before a tenant.
func containsTenantMarker(cell string) bool {
	return strings.Contains(cell, ",,") || strings.Contains(cell, ";;") || strings.Contains(cell, "\t\t")
}

func hasControl(name string) bool { return strings.ContainsFunc(name, unicode.IsControl) }

func isReserved(name string) bool {
	return strings.HasPrefix(name, "system:") || strings.HasPrefix(name, v1alpha1.TenantGroupPrefix)
}
