package views

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/wire"
)

func tableOf(kind, version string, items []wire.View) *metav1.Table {
	table := &metav1.Table{
		TypeMeta: metav1.TypeMeta{APIVersion: "meta.k8s.io/v1", Kind: "Table"},
		ListMeta: metav1.ListMeta{ResourceVersion: version}, Rows: []metav1.TableRow{},
	}
	rows := wire.ViewRows(kind, items)
	for _, name := range rows[0] {
		table.ColumnDefinitions = append(table.ColumnDefinitions,
			metav1.TableColumnDefinition{Name: name, Type: "string"})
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
