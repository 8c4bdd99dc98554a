package inspect

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/tenantgate/tenantgate/admission/quota"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Amount is one line of a tenant's quota. Used is nil until it has been counted.
type Amount struct {
	Tenant   string             `json:"tenant"`
	Resource string             `json:"resource"`
	Used     *resource.Quantity `json:"used"`
	Limit    resource.Quantity  `json:"limit"`
}

// Amounts is a report that compares usage with limits.
type Amounts []Amount

// Usage reads what the leader has written into the Tenants' status.
func Usage(tenants []v1alpha1.Tenant) Amounts {
	amounts := Amounts{}
	for _, tenant := range tenants {
		for _, name := range slices.Sorted(maps.Keys(tenant.Status.Quota)) {
			amount := Amount{Tenant: tenant.Name, Resource: string(name), Limit: tenant.Status.Quota[name]}
			if used, counted := tenant.Status.Used[name]; counted {
				amount.Used = &used
			}
			amounts = append(amounts, amount)
		}
	}
	return amounts
}

// Rows implements Report.
func (amounts Amounts) Rows() [][]string {
	const width = 20
	rows := [][]string{{"TENANT", "RESOURCE", "USED", "LIMIT", ""}}
	for _, a := range amounts {
		used, bar := "?", "not counted: is there such a resource?"
		if a.Used != nil {
			share := quota.Share(*a.Used, a.Limit)
			filled := int(min(math.Ceil(share*width), width))
			used, bar = a.Used.String(),
				fmt.Sprintf("%s%s %3.0f%%", strings.Repeat("█", filled), strings.Repeat("░", width-filled),
					100*min(share, 1))
			if share > 1 {
				bar += " and over"
			}
		}
		rows = append(rows, []string{a.Tenant, a.Resource, used, a.Limit.String(), bar})
	}
	return rows
}

// PrintCSV writes plain numbers, in cores, bytes and counts, for a spreadsheet.
func (amounts Amounts) PrintCSV(out io.Writer) error {
	number := func(amount *resource.Quantity) string {
		if amount == nil {
			return ""
		}
		value, _ := strconv.ParseFloat(amount.AsDec().String(), 64) // a decimal always parses
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	// A spreadsheet would evaluate a cell that starts like a formula.
	text := func(cell string) string {
		if strings.IndexAny(cell, "=+-@\t\r") == 0 {
			return "'" + cell
		}
		return cell
	}
	records := [][]string{{"tenant", "resource", "used", "limit"}}
	for _, a := range amounts {
		records = append(records, []string{text(a.Tenant), text(a.Resource), number(a.Used), number(&a.Limit)})
	}
	return csv.NewWriter(out).WriteAll(records)
}
