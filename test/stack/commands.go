//go:build e2e

package stack

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// run returns a program's standard output. An error holds all that it printed.
func run(ctx context.Context, dir, stdin string, env []string, args ...string) (string, error) {
	command := exec.CommandContext(ctx, args[0], args[1:]...)
	command.Dir, command.Env = dir, append(os.Environ(), env...)
	return output(command, stdin)
}

func output(command *exec.Cmd, stdin string) (string, error) {
	var stdout, stderr strings.Builder
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); err != nil {
		return stdout.String(), fmt.Errorf("%s: %w: %s%s", strings.Join(command.Args, " "), err, &stdout, &stderr)
	}
	return stdout.String(), nil
}
