package views

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// Rows returns the header, and then the cells of each item.
func Rows(kind string, items []Item) [][]string {
	rows := [][]string{{"Name", "Organization", "Phase", "Owners", "Members", "Age"}}
	for _, item := range items {
		status, age := item.Status, "<unknown>"
		if !item.CreationTimestamp.IsZero() {
			age = duration.HumanDuration(time.Since(item.CreationTimestamp.Time))
		}
		rows = append(rows, []string{item.Name, status.Organization, status.Phase, some(status.Owners, len(status.Owners)), some(status.Members, status.MemberCount), age})
	}
	for i := 0; kind == "Organization" && i < len(rows); i++ {
		rows[i] = slices.Delete(rows[i], 1, 2)
	}
	return rows
}

func some(subjects []v1alpha1.Subject, count int) string {
	const shown = 3
	var names []string
	for _, subject := range subjects[:min(len(subjects), shown)] {
		names = append(names, subject.Name)
	}
	if count > shown {
		names = append(names, fmt.Sprint("+", count-shown))
	}
	return cmp.Or(strings.Join(names, ","), "<none>")
}

func tableOf(kind, version string, items []Item) *metav1.Table {
	table := &metav1.Table{TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "Table"}, ListMeta: metav1.ListMeta{ResourceVersion: version}, Rows: []metav1.TableRow{}}
	rows := Rows(kind, items)
	for _, name := range rows[0] {
		table.ColumnDefinitions = append(table.ColumnDefinitions, metav1.TableColumnDefinition{Name: name, Type: "string"})
	}
	table.ColumnDefinitions[0].Format = "name"
	for i, item := range items {
		var row metav1.TableRow
		row.Object.Raw, _ = json.Marshal(item) // it has only strings and numbers
		for _, cell := range rows[i+1] {
			row.Cells = append(row.Cells, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
