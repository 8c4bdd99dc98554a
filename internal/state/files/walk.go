package files

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/internal/document"
)

// ReadAll reads the documents of each path. A path is a file, a directory to read recursively, or "-" for stdin.
func ReadAll(paths []string, stdin io.Reader) (all []*document.Document, _ error) {
	var errs []error
	for _, root := range paths {
		if root == "-" {
			content, err := io.ReadAll(stdin)
			documents, faults := document.Parse("standard input", content)
			all, errs = append(all, documents...), append(append(errs, err), faults...)
			continue
		}
		errs = append(errs, Walk(root, func(path string) {
			documents, err := document.Read(path)
			all, errs = append(all, documents...), append(errs, err)
		}))
	}
	return all, errors.Join(errs...)
}

// Walk visits root if it is a file, and otherwise the YAML and JSON files below it that are not hidden.
func Walk(root string, visit func(path string)) error {
	if info, err := os.Stat(root); err != nil {
		return err
	} else if !info.IsDir() {
		visit(root)
		return nil
	}
	return fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case path != "." && entry.IsDir() && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case isPolicyFile(entry) && !isRego(path):
			visit(filepath.Join(root, path))
		}
		return nil
	})
}

func (s *Source) list() (paths []string, err error) {
	if s.Paths == nil {
		return listDir(s.Dir)
	}
	for _, path := range s.Paths {
		found := []string{path}
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			if found, err = listDir(path); err != nil {
				return nil, err
			}
		}
		paths = append(paths, found...)
	}
	return paths, nil
}

// listDir skips hidden files, such as an editor's backups and the "..data" link of a mounted ConfigMap.
func listDir(dir string) ([]string, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, fmt.Errorf("reading the policy directory: %w", err)
	}
	var paths []string
	for _, entry := range entries {
		if isPolicyFile(entry) {
			paths = append(paths, filepath.Join(dir, entry.Name()))
		}
	}
	return paths, nil
}

func isPolicyFile(entry fs.DirEntry) bool {
	extension := strings.ToLower(filepath.Ext(entry.Name()))
	return !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") && !strings.HasSuffix(entry.Name(), "_test.rego") &&
		slices.Contains([]string{".yaml", ".yml", ".json", ".rego"}, extension)
}
