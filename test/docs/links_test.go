// Package docs tests the manual's links. It reads only the repository, and does not follow links to other sites.
package docs

import (
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"
)

var repository = os.DirFS("../..")

func TestLinks(t *testing.T) {
	for _, problem := range brokenLinks(t, repository) {
		t.Error(problem)
	}
}

func TestReadmeLinksToEveryPage(t *testing.T) {
	links := parse(read(t, repository, "README.md")).links
	for _, name := range filesIn(t, repository) {
		linksToPage := func(l link) bool { return l.target == name }
		if strings.HasPrefix(name, "docs/") && path.Ext(name) == ".md" && !slices.ContainsFunc(links, linksToPage) {
			t.Errorf("README.md has no link to %s", name)
		}
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	file := func(lines ...string) *fstest.MapFile { return &fstest.MapFile{Data: []byte(strings.Join(lines, "\n"))} }
	got := brokenLinks(t, fstest.MapFS{
		"docs/a.md": file("# 1. The `/login` route", "## Undo", "## Undo", "```", "# Code", "[x](code.md)", "```"),
		"README.md": file(
			"[fine](docs/a.md#1-the-login-route) [fine](docs/a.md#undo-1) [fine](docs/) [fine](https://example.com)",
			"[wrong](docs/a.md#code)",
			"![wrong](gone.svg)",
			"",
			"| table |", "|---|", "| [wrong](#nowhere) |",
		),
		"alerts.yaml": file("fine: docs/a.md#undo", "fine: https://example.com/docs/b.md", "wrong: ../docs/b.md"),
	})
	want := []string{
		`README.md:2: docs/a.md has no heading with the anchor "code"`,
		`README.md:3: gone.svg does not exist`,
		`README.md:7: README.md has no heading with the anchor "nowhere"`,
		`alerts.yaml:3: docs/b.md does not exist`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

// brokenLinks checks the links in Markdown files, and the paths of the manual that any file names.
func brokenLinks(t *testing.T, root fs.FS) (problems []string) {
	t.Helper()
	for _, name := range filesIn(t, root) {
		content := read(t, root, name)
		report := func(base string, links []link) {
			for _, l := range links {
				if err := follow(root, base, l.target); err != nil {
					problems = append(problems, fmt.Sprintf("%s:%d: %v", name, lineAt(content, l.offset), err))
				}
			}
		}
		if path.Ext(name) == ".md" {
			report(name, parse(content).links)
		} else {
			report(".", namedPaths(content))
		}
	}
	return problems
}

// follow checks a link that is relative to the file base.
func follow(root fs.FS, base, target string) error {
	address, err := url.Parse(target)
	if err != nil || address.IsAbs() {
		return err
	}
	name := base
	if address.Path != "" {
		name = path.Join(path.Dir(base), address.Path)
	}
	if _, err := fs.Stat(root, name); err != nil {
		return fmt.Errorf("%s does not exist", name)
	}
	if address.Fragment == "" {
		return nil
	}
	content, err := fs.ReadFile(root, name)
	if err != nil {
		return err
	}
	if !parse(content).anchors[address.Fragment] {
		return fmt.Errorf("%s has no heading with the anchor %q", name, address.Fragment)
	}
	return nil
}

type link struct {
	target string
	// offset is the link's position in its file, in bytes.
	offset int
}

type page struct {
	links   []link
	anchors map[string]bool
}

func parse(source []byte) page {
	p := page{anchors: map[string]bool{}}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	for _, node := range descendants(document) {
		switch node := node.(type) {
		case *ast.Link:
			p.links = append(p.links, link{string(node.Destination), node.Pos()})
		case *ast.Image:
			p.links = append(p.links, link{string(node.Destination), node.Pos()})
		case *ast.Heading:
			// GitHub numbers the anchors of repeated headings.
			first := anchorOf(node, source)
			anchor := first
			for i := 1; p.anchors[anchor]; i++ {
				anchor = fmt.Sprintf("%s-%d", first, i)
			}
			p.anchors[anchor] = true
		}
	}
	return p
}

// anchorOf follows GitHub's rule, which differs from goldmark's: lower case, hyphens for spaces, and no punctuation.
func anchorOf(heading *ast.Heading, source []byte) string {
	var title strings.Builder
	for _, node := range descendants(heading) {
		if words, ok := node.(*ast.Text); ok {
			title.Write(words.Value(source))
		}
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == ' ':
			return '-'
		case r == '-' || r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r):
			return unicode.ToLower(r)
		}
		return -1
	}, title.String())
}

func descendants(root ast.Node) []ast.Node {
	var nodes []ast.Node
	for child := root.FirstChild(); child != nil; child = child.NextSibling() {
		nodes = append(append(nodes, child), descendants(child)...)
	}
	return nodes
}

// manualPath matches the path of a page, with any leading "../". It does not match inside a URL or a longer path.
var manualPath = regexp.MustCompile(`(?m)(?:^|[^\w/.-])(?:\.\./)*(docs/[\w/-]+\.(?:md|svg)(?:#[\w-]+)?)`)

func namedPaths(content []byte) (links []link) {
	for _, match := range manualPath.FindAllSubmatchIndex(content, -1) {
		links = append(links, link{string(content[match[2]:match[3]]), match[2]})
	}
	return links
}

// filesIn leaves out git's files, build output, and this directory, whose examples are broken on purpose.
func filesIn(t *testing.T, root fs.FS) (names []string) {
	t.Helper()
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && slices.Contains([]string{".git", "bin", "dist", "test/docs"}, name),
			entry.Name() == "node_modules":
			return fs.SkipDir
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

func read(t *testing.T, root fs.FS, name string) []byte {
	t.Helper()
	content, err := fs.ReadFile(root, name)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func lineAt(content []byte, offset int) int { return 1 + strings.Count(string(content[:offset]), "\n") }
