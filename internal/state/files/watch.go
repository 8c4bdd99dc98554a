package files

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"time"

	"github.com/tenantgate/tenantgate/internal/state"
)

// pollInterval is how often the files are checked. Polling sees changes that file notifications miss: replaced symbolic
// links, network file systems, and inputs outside the directory.
const pollInterval = 500 * time.Millisecond

// Watch reloads the files when they change, and calls apply if they are valid, until ctx ends. Call Load first.
func (s *Source) Watch(ctx context.Context, apply func(state.Files), log *slog.Logger) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for previous, retry := s.read, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Wait until the files stop changing. A half-written file can be valid and mean something else.
		current := s.statFiles()
		settled := current.equal(previous)
		previous = current
		if !settled || !retry && current.equal(s.read) {
			continue
		}
		files, err := s.Load()
		retry = !s.read.equalWhereShared(current) || !s.statFiles().equal(s.read)
		s.Broken.Store(err != nil && !retry)
		switch {
		case retry: // a file changed during Load
		case err != nil:
			log.Error("the policy files are broken; keeping the last good set", "cause", err)
		default:
			apply(files)
			log.Info("reloaded the policy files", "objects", len(files.Objects))
		}
	}
}

// statFiles stats the directory's files, and every file that the last Load read.
func (s *Source) statFiles() fileStats {
	now := fileStats{}
	paths, _ := s.list() // Load reports it
	for _, path := range paths {
		now.stat(path)
	}
	for path := range s.read {
		now.stat(path)
	}
	return now
}

// fileStats maps paths to their stats, to detect changes. The entry of a missing file is nil.
type fileStats map[string]os.FileInfo

func (s fileStats) stat(path string) {
	s[path], _ = os.Stat(path)
}

func (s fileStats) containsFile(file os.FileInfo) bool {
	for _, other := range s {
		if os.SameFile(file, other) {
			return true
		}
	}
	return false
}

func (s fileStats) equal(other fileStats) bool { return maps.EqualFunc(s, other, unchanged) }

// equalWhereShared compares only the files that are in both maps.
func (s fileStats) equalWhereShared(other fileStats) bool {
	for path, info := range s {
		if theirs, shared := other[path]; shared && !unchanged(info, theirs) {
			return false
		}
	}
	return true
}

func unchanged(a, b os.FileInfo) bool {
	if a == nil || b == nil {
		return a == b
	}
	return os.SameFile(a, b) && a.Size() == b.Size() && a.ModTime().Equal(b.ModTime()) && a.Mode() == b.Mode()
}
