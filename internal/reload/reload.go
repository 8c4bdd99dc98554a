// Package reload follows small files. It decides when their content has settled, and is worth trying.
package reload

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Reading the content sees what a change notification misses, such as a swapped symbolic link.
const interval = 500 * time.Millisecond

// Files hands their contents to apply now, and returns what does so again after
// each change, until its context ends. If apply fails, it must keep what it had.
func Files(log *slog.Logger, apply func(contents [][]byte) error, paths ...string) (follow func(
	context.Context,
) error, _ error) {
	tried, err := read(paths)
	if err == nil {
		err = apply(tried)
	}
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) error {
		previous := tried
		wait.UntilWithContext(ctx, func(context.Context) {
			current, err := read(paths)
			settled := slices.EqualFunc(current, previous, bytes.Equal)
			// Half a file can be valid, and mean something else.
			if previous = current; !settled || slices.EqualFunc(current, tried, bytes.Equal) {
				return
			}
			if tried = current; err == nil {
				err = apply(current)
			}
			if err != nil {
				log.Error("changed files are broken; keeping the last good ones", "files", paths, "cause", err)
			} else {
				log.Info("reloaded", "files", paths)
			}
		}, interval)
		return nil
	}, nil
}

func read(paths []string) (contents [][]byte, err error) {
	for _, path := range paths {
		content, readErr := os.ReadFile(path) //nolint:gosec // the operator's flag
		contents, err = append(contents, content), errors.Join(err, readErr)
	}
	return contents, err
}
