package console

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"

	"github.com/go-chi/chi/v5"
)

//go:embed templates assets
var files embed.FS

// site has the embedded templates and assets.
type site struct {
	pages map[string]*template.Template
	// version changes with the assets, so that a browser can keep them for ever.
	version string
}

func loadSite() (*site, error) {
	layout, err := template.New("layout.html").Funcs(templateFuncs).
		ParseFS(files, "templates/layout.html", "templates/parts.html")
	if err != nil {
		return nil, err
	}
	s, digest := &site{pages: map[string]*template.Template{}}, sha256.New()
	names, _ := fs.Glob(files, "templates/pages/*.html") // the patterns are valid
	for _, name := range names {
		page, err := layout.Clone()
		if err == nil {
			s.pages[strings.TrimSuffix(path.Base(name), ".html")], err = page.ParseFS(files, name)
		}
		if err != nil {
			return nil, err
		}
	}
	names, _ = fs.Glob(files, "assets/*")
	for _, name := range names {
		content, _ := files.ReadFile(name) // it is embedded
		digest.Write(content)
	}
	s.version = fmt.Sprintf("%.6x", digest.Sum(nil))
	return s, nil
}

func (s *site) serveAsset(out http.ResponseWriter, in *http.Request) {
	// During an upgrade, a page of another version can ask this replica.
	if chi.URLParam(in, "version") == s.version {
		out.Header().Set("Cache-Control", "public, max-age=31536000, immutable")
	}
	http.ServeFileFS(out, in, files, "assets/"+chi.URLParam(in, "file")) //nolint:gosec // the files are embedded
}

// page is what a template gets.
type page[T any] struct {
	*visit
	Template, Title string
	Data            T
}

// notices are chosen by key, so that a link cannot put its own text on a page.
var notices = map[string]string{
	"created":    "Created.",
	"saved":      "Saved.",
	"removed":    "Removed.",
	"deleted":    "Deleted. It can take a moment to disappear.",
	"ended":      "Your sign-in has ended. Sign in again to go on.",
	"signed-out": "You are signed out.",
}

// Notice says what the last request did.
func (v *visit) Notice() string { return notices[v.query("notice")] }

// Asset returns the address of a file in assets.
func (v *visit) Asset(name string) string {
	return path.Join(root, "assets", v.console.site.version, name)
}

func render[T any](v *visit, name, title string, data T) error {
	return renderWith(v, http.StatusOK, name, title, data)
}

func renderWith[T any](v *visit, code int, name, title string, data T) error {
	var html bytes.Buffer
	if err := v.console.site.pages[name].Execute(&html, page[T]{v, name, title, data}); err != nil {
		return err
	}
	v.out.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.out.WriteHeader(code)
	_, _ = html.WriteTo(v.out) // fails only if the browser has left
	return nil
}
