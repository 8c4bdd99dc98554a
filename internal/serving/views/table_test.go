package views

import (
	"encoding/json"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAcceptChoosesTableOrList(t *testing.T) {
	const (
		table    = "application/json;as=Table;v=v1;g=meta.k8s.io"
		oldTable = "application/json;as=Table;v=v1beta1;g=meta.k8s.io"
		metadata = "application/json;as=PartialObjectMetadataList;v=v1;g=meta.k8s.io"
	)
	front := newCA(t, time.Hour)
	proxy := proxyFor(t, map[string]any{caKey: string(front.Cert), namesKey: `["proxy"]`})
	connection := clientOf(t, front, "proxy")
	for _, c := range []struct{ name, accept, wantKind string }{
		{"kubectl get", table + "," + oldTable + ",application/json", "Table"},
		{"an old kubectl", oldTable + ", application/json", "Table"},
		{"no header", "", "ProjectList"},
		{"anything", "*/*", "ProjectList"},
		{"the list comes first", "application/json," + table, "ProjectList"},
		{"the table has a lower weight", table + ";q=0.5,application/json", "ProjectList"},
		{"another conversion comes first", metadata + "," + table, "Table"},
		{"a metadata client", metadata + ",application/json", "ProjectList"},
		{"a kind that only starts with Table", "application/json;as=TableOptions", "ProjectList"},
		{"no supported type", "application/vnd.kubernetes.protobuf", "ProjectList"},
		{"a broken header", ";;=,/", "ProjectList"},
	} {
		t.Run(c.name, func(t *testing.T) {
			in := listProjects(connection)
			in.Header.Set("Accept", c.accept)
			out := serve(t, proxy, in)
			var got metav1.TypeMeta
			if err := json.Unmarshal(out.Body.Bytes(), &got); err != nil || got.Kind != c.wantKind {
				t.Errorf("got %s, %v; want a %s", out.Body, err, c.wantKind)
			}
		})
	}
}
