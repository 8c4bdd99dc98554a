//go:build e2e

package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/test/stack"
)

const tutorialPage = "../../docs/tutorial.md"

// TestTutorial runs the commands of the page in order, and compares the output of each with the page.
func TestTutorial(t *testing.T) {
	steps := must(parseTutorial(string(must(os.ReadFile(tutorialPage))(t))))(t)
	if len(steps) == 0 {
		t.Fatalf("%s has no commands", tutorialPage)
	}
	reader := must(lab.TutorialUser(t.Context()))(t)
	t.Cleanup(func() {
		admin := as(t, "admin")
		admin.can("delete identityprovider certificates --ignore-not-found")
		admin.can("delete tenant bakery --ignore-not-found --wait=false")
		admin.can("delete namespaces -l tenantgate.io/tenant=bakery")
		admin.can("delete tenant bakery --ignore-not-found")
	})
	for _, step := range steps {
		// Like the reader, the test repeats a command until earlier changes have reached the server and the API
		// server's 10-second cache. This cannot hide a wrong allow of a create: its repetition fails differently.
		err := stack.Eventually(t.Context(), time.Minute, func() error {
			// The page shows refusals too, so the output matters and the exit status does not.
			got, runErr := reader.Run(t.Context(), "", "bash", "-c", "exec 2>&1\n"+step.command)
			if slices.Equal(strings.Fields(got), strings.Fields(step.output)) {
				return nil
			}
			return fmt.Errorf("$ %sprinted (failed: %t):\n%s\nbut the page shows:\n%s",
				step.command, runErr != nil, got, step.output)
		})
		if err != nil {
			t.Fatalf("%s:%d: %v", tutorialPage, step.line, err)
		}
	}
}

type tutorialStep struct {
	line            int
	command, output string
}

// parseTutorial reads the console blocks. A command starts with "$ ", and can have a here-document that ends with EOF.
// The lines up to the next command are its output.
func parseTutorial(page string) ([]tutorialStep, error) {
	var steps []tutorialStep
	var inBlock, blockHasCommand, inHereDocument bool
	for i, line := range slices.Collect(strings.Lines(page)) {
		switch text := strings.TrimSpace(line); {
		case strings.HasPrefix(text, "```"):
			inBlock, blockHasCommand = text == "```console", false
		case inHereDocument:
			steps[len(steps)-1].command += line
			inHereDocument = text != "EOF"
		case strings.HasPrefix(text, "$ ") && !inBlock:
			return nil, fmt.Errorf("%s:%d: a command outside a console block would not be tested", tutorialPage, i+1)
		case strings.HasPrefix(text, "$ "):
			steps = append(steps, tutorialStep{line: i + 1, command: text[len("$ "):] + "\n"})
			blockHasCommand, inHereDocument = true, strings.HasSuffix(text, "<<'EOF'")
		case inBlock && !blockHasCommand:
			return nil, fmt.Errorf("%s:%d: a console block must start with a command", tutorialPage, i+1)
		case inBlock:
			steps[len(steps)-1].output += line
		}
	}
	return steps, nil
}
