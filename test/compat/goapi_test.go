//go:build e2e

package compat

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"
)

func TestGoAPI(t *testing.T) {
	t.Parallel()
	for _, change := range apiBreaks(t, baseline.source, current.source) {
		t.Error(change)
	}
}

// apiBreaks returns the incompatible changes between the modules in two directories.
func apiBreaks(t *testing.T, before, after string) (found []string) {
	t.Helper()
	for _, change := range apidiff.ModuleChanges(publicPackages(t, before), publicPackages(t, after)).Changes {
		if !change.Compatible {
			found = append(found, change.Message)
		}
	}
	slices.Sort(found)
	return found
}

// publicPackages loads the packages that another module can import. It reads their types from the build cache.
// The apidiff command would type-check every dependency from source, which takes much longer.
func publicPackages(t *testing.T, dir string) *apidiff.Module {
	t.Helper()
	var paths []string
	module := &apidiff.Module{}
	config := &packages.Config{Dir: dir, Mode: packages.NeedName | packages.NeedModule}
	for _, found := range must(packages.Load(config, "./..."))(t) {
		module.Path = found.Module.Path
		inModule := strings.TrimPrefix(found.PkgPath, module.Path) + "/"
		if found.Name != "main" && !strings.Contains(inModule, "/internal/") && !strings.HasPrefix(inModule, "/test/") {
			paths = append(paths, found.PkgPath)
		}
	}
	if len(paths) == 0 {
		t.Fatalf("%s has no public packages", dir)
	}
	config.Mode = packages.NeedName | packages.NeedTypes
	for _, loaded := range must(packages.Load(config, paths...))(t) {
		if len(loaded.Errors) > 0 {
			t.Fatalf("loading %s from %s: %v", loaded.PkgPath, dir, loaded.Errors)
		}
		module.Packages = append(module.Packages, loaded.Types)
	}
	return module
}

func TestAPIBreaks(t *testing.T) {
	module := func(t *testing.T, public, internal string) string {
		dir := t.TempDir()
		for name, content := range map[string]string{
			"go.mod":        "module example.com/m\ngo 1.26\n",
			"p/p.go":        "package p\n" + public,
			"internal/i.go": "package internal\n" + internal,
		} {
			ok(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
			ok(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		return dir
	}
	const old = "func Old() {}"
	before := module(t, old, old)
	for name, test := range map[string]struct {
		public, internal string
		want             []string
	}{
		"added":                 {old + "; func New() {}", old, nil},
		"removed from internal": {old, "", nil},
		"removed":               {"func New() {}", old, []string{"./p.Old: removed"}},
		"parameter added":       {"func Old(int) {}", old, []string{"./p.Old: changed from func() to func(int)"}},
	} {
		t.Run(name, func(t *testing.T) {
			if got := apiBreaks(t, before, module(t, test.public, test.internal)); !slices.Equal(got, test.want) {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}
