// Package scenario implements "tenantgate test". It checks policy against scenario files and Gatekeeper test suites.
package scenario

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/tenantgate/tenantgate/api/text"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/state/files"
)

// Runner runs tests, and prints each case whose result differs from what was expected.
type Runner struct {
	Out     io.Writer
	Verbose bool
	// Policy has the server's settings. A scenario's own fields override them.
	Policy config.Policy

	files, passed, failed, skipped int
}

// Run runs the files, and all tests below the directories. It fails unless there were cases and all passed.
func (r *Runner) Run(ctx context.Context, paths []string) error {
	for _, root := range paths {
		if err := files.Walk(root, func(path string) { r.runFile(ctx, path, path == root) }); err != nil {
			return err
		}
	}
	summary := fmt.Sprintf("%d passed, %d failed and %d skipped, in %d files", r.passed, r.failed, r.skipped, r.files)
	switch {
	case r.failed > 0:
		return errors.New(summary)
	case r.passed == 0:
		return errors.New("no case ran: a test is a file with a Scenario or a Suite")
	}
	_, err := fmt.Fprintln(r.Out, summary)
	return err
}

var looksLikeATest = regexp.MustCompile(`kind"?\s*:\s*["']?(Scenario|Suite)\b`)

// runFile runs the tests in a file. It skips a file that was found in a directory and is not a test, even a broken
// one, because that file may be the input of a test.
func (r *Runner) runFile(ctx context.Context, path string, named bool) {
	content, err := os.ReadFile(path) //nolint:gosec // the user's own file
	if err == nil && !named && !looksLikeATest.Match(text.Clean(content)) {
		return
	}
	documents, errs := document.Parse(path, content)
	if err = errors.Join(append(errs, err)...); err != nil {
		r.report(path, "", err)
		return
	}
	before := r.passed + r.failed + r.skipped
	for _, doc := range documents {
		switch doc.Kind {
		case files.ScenarioKind:
			err = r.runScenario(ctx, path, doc)
		case "Suite":
			err = r.runSuite(ctx, filepath.Dir(path), doc)
		default:
			continue
		}
		if err != nil {
			r.report(path, "", err)
		}
	}
	if r.passed+r.failed+r.skipped > before {
		r.files++
	} else if named {
		r.report(path, "", errors.New("it has no case of a Scenario or a Suite"))
	}
}

func (r *Runner) report(position, name string, difference error) {
	switch {
	case difference != nil:
		r.failed++
		r.print("FAIL", position, name+"\n     "+strings.ReplaceAll(difference.Error(), "\n", "\n     "))
	case r.Verbose:
		r.print("ok", position, name)
		fallthrough
	default:
		r.passed++
	}
}

func (r *Runner) print(word, position, text string) {
	_, _ = fmt.Fprintf(r.Out, "%-4s %s: %s\n", word, position, text) // the summary reports a broken output
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
