package refusal

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"strings"
	"testing"
)

func TestMessagesAndArguments(t *testing.T) {
	long := strings.Repeat("é", maxQuotedLength)
	for _, c := range []struct {
		refusal       *Refusal
		wantMessage   string
		wantArguments map[string]string
	}{
		{PodBinding.With(), "tenants cannot bind pods to nodes: leave that to the scheduler", map[string]string{}},
		{
			NotInTenant.With("web", "acme"),
			`namespace "web" is not in tenant "acme": its namespaces are named "acme-..."; ` +
				"list them with kubectl get ns -l tenantgate.io/tenant=acme",
			map[string]string{"namespace": "web", "tenant": "acme"},
		},
		{
			NamespaceNameTaken.With("a\"\n{namespace}%s"),
			`the name "a\"\n{namespace}%s" is not available: choose another`,
			map[string]string{"namespace": "a\"\n{namespace}%s"},
		},
		{
			NamespaceNameTaken.With(long + "more"), `the name "` + long + `" is not available: choose another`,
			map[string]string{"namespace": long},
		},
		{ObjectInvalid.With(long + "more"), long + "more", map[string]string{"cause": long + "more"}},
	} {
		if got := c.refusal.Error(); got != c.wantMessage {
			t.Errorf("got  %s\nwant %s", got, c.wantMessage)
		}
		if got := maps.Collect(c.refusal.Arguments()); !maps.Equal(got, c.wantArguments) {
			t.Errorf("%s has the arguments %q", c.refusal.Code.Name, got)
		}
	}
}

// The compiler cannot count the values that With is given, so this test does.
func TestEachCodeIsUsedWithItsArguments(t *testing.T) {
	codes, used := map[string]*Code{}, map[string]bool{}
	for _, code := range All() {
		if codes[code.Name] != nil || code.Fix == "" {
			t.Errorf("%s is defined twice, or has no fix", code.Name)
		}
		codes[code.Name] = code
	}
	files := token.NewFileSet()
	check := func(node ast.Node) {
		if code := codes[codeNamedBy(node)]; code != nil {
			used[code.Name] = true
		}
		call, isCall := node.(*ast.CallExpr)
		if !isCall {
			return
		}
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "With" {
			if code := codes[codeNamedBy(method.X)]; code != nil && len(call.Args) != len(code.arguments) {
				t.Errorf("%s: %s takes %q", files.Position(call.Pos()), code.Name, code.arguments)
			}
		}
	}
	err := filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		file, err := parser.ParseFile(files, path, nil, parser.SkipObjectResolution)
		if err == nil {
			for node := range ast.Preorder(file) {
				check(node)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	for name := range codes {
		if !used[name] {
			t.Errorf("nothing uses the code %s, or its variable has another name", name)
		}
	}
}

// codeNamedBy returns X for the expression refusal.X.
func codeNamedBy(node ast.Node) string {
	if selector, ok := node.(*ast.SelectorExpr); ok {
		if qualifier, ok := selector.X.(*ast.Ident); ok && qualifier.Name == "refusal" {
			return selector.Sel.Name
		}
	}
	return ""
}
