package telemetry

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"k8s.io/utils/lru"
)

const (
	repeatInterval = time.Minute
	dialError      = "dial tcp"
)

// WithoutRepeats logs a message with the same error at most once a minute. It is for code that logs each failed
// attempt, which would fill the log during an outage. All failures to connect count as one error.
func WithoutRepeats(next slog.Handler) slog.Handler {
	return repeatFilter{next, &recentLines{logged: lru.New(1000)}}
}

type repeatFilter struct {
	slog.Handler
	recent *recentLines
}

type recentLines struct {
	mu     sync.Mutex
	logged *lru.Cache
}

type line struct{ message, cause string }

func (f repeatFilter) Handle(ctx context.Context, record slog.Record) error {
	key := line{message: record.Message}
	for attribute := range record.Attrs {
		if attribute.Key == "err" || attribute.Key == "cause" {
			key.cause = attribute.Value.String()
		}
	}
	if strings.Contains(key.cause, dialError) {
		key.cause = dialError
	}
	if key.cause != "" && f.recent.repeats(key, record.Time) {
		return nil
	}
	return f.Handler.Handle(ctx, record)
}

func (r *recentLines) repeats(key line, now time.Time) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	stored, _ := r.logged.Get(key)
	if last, found := stored.(time.Time); found && now.Sub(last) < repeatInterval {
		return true
	}
	r.logged.Add(key, now)
	return false
}

func (f repeatFilter) WithAttrs(attributes []slog.Attr) slog.Handler {
	return repeatFilter{f.Handler.WithAttrs(attributes), f.recent}
}

func (f repeatFilter) WithGroup(name string) slog.Handler {
	return repeatFilter{f.Handler.WithGroup(name), f.recent}
}
