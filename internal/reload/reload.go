// Package reload watches small files. It applies a change only once the content has stopped changing.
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

// interval is the time between two reads. Polling sees changes that inotify misses, such as a swapped symbolic link.
const interval = 500 * time.Millisecond

// Files calls apply with the contents of the files. It returns a function that calls apply again after each change,
// until its context ends. If apply returns an error, it must keep its previous state.
func Files(
	log *slog.Logger, apply func(contents [][]byte) error, paths ...string,
) (follow func(context.Context) error, _ error) {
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
			previous = current
			// Wait for two equal reads: a half-written file can be valid and mean something else.
			if !settled || slices.EqualFunc(current, tried, bytes.Equal) {
				return
			}
			tried = current
			if err == nil {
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
