package views

import (
	"encoding/json"
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/endpoints/handlers/negotiation"

	"github.com/tenantgate/tenantgate/api/wire"
)

var onlyJSON = []runtime.SerializerInfo{
	{MediaType: runtime.ContentTypeJSON, MediaTypeType: "application", MediaTypeSubType: "json"},
}

// tableOrPlain tells the negotiation that Table is the only conversion that the views offer.
type tableOrPlain struct{}

func (tableOrPlain) AllowsMediaTypeTransform(_, _ string, target *schema.GroupVersionKind) bool {
	return target == nil || target.Kind == "Table"
}

func (tableOrPlain) AllowsServerVersion(string) bool { return false }

func (tableOrPlain) AllowsStreamSchema(string) bool { return false }

// wantsTable reports whether the Accept header prefers a Table, as kubectl's does. A client that accepts nothing that
// the views offer gets plain JSON, not a 406.
func wantsTable(in *http.Request) bool {
	options, ok := negotiation.NegotiateMediaTypeOptions(in.Header.Get("Accept"), onlyJSON, tableOrPlain{})
	return ok && options.Convert != nil
}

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
		row.Object.Raw, _ = json.Marshal(item) // cannot fail: a View has only strings and numbers
		for _, cell := range rows[i+1] {
			row.Cells = append(row.Cells, cell)
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}
