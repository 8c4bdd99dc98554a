package service

import (
	"context"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"github.com/tenantgate/tenantgate/internal/state"
)

// followIgnored logs, once, each part of the policy files that has no effect. It keeps the list for the leader's
// report.
func (s *State) followIgnored(ctx context.Context, log *slog.Logger) error {
	var isCurrent atomic.Bool
	s.Watch(ctx, func(change state.Change) {
		fromFiles := change.InCluster == nil && change.WasInCluster == nil
		if fromFiles || change.Key.Kind == state.CRDKind {
			isCurrent.Store(false)
		}
	})
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	for {
		// Before the cluster's CRDs are known, every custom resource would seem to be missing.
		if _, err := s.Snapshot(); err == nil && !isCurrent.Swap(true) {
			before, lines := s.lastIgnored(), state.FirstLines(s.IgnoredInFiles())
			for _, line := range lines {
				if !slices.Contains(before, line) {
					log.Warn("a part of the policy has no effect", "cause", line)
				}
			}
			s.ignored.Store(&lines)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-ticker.C:
		}
	}
}

func (s *State) lastIgnored() []string {
	if lines := s.ignored.Load(); lines != nil {
		return *lines
	}
	return nil
}
