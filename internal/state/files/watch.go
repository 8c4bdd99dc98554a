package files

import (
	"context"
	"log/slog"
	"maps"
	"os"
	"time"

	"github.com/tenantgate/tenantgate/internal/state"
)

// Polling sees what change notifications miss: swapped symbolic links, network
// file systems, and inputs outside the directory.
const pollInterval = 500 * time.Millisecond

// Watch hands each good new state of the directory to apply, until ctx ends.
// Call it after a Load.
func (s *Source) Watch(ctx context.Context, apply func(state.Files), log *slog.Logger) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for previous, again := s.read, false; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		// Half a file can be valid and mean something else, so one that is
		// still changing is left alone.
		current := s.stamp()
		settled := current.equal(previous)
		if previous = current; !settled || !again && current.equal(s.read) {
			continue
		}
		files, err := s.Load()
		again = !s.read.agree(current) || !s.stamp().equal(s.read)
		s.Broken.Store(err != nil && !again)
		switch {
		case again: // a file changed under Load
		case err != nil:
			log.Error("the policy files are broken; keeping the last good set", "cause", err)
		default:
			apply(files)
			log.Info("reloaded the policy files", "objects", len(files.Objects))
		}
	}
}

// stamp looks at the directory's files and at all that the last Load read.
func (s *Source) stamp() stamps {
	now := stamps{}
	paths, _ := s.list() // Load reports it
	for _, path := range paths {
		now.take(path)
	}
	for path := range s.read {
		now.take(path)
	}
	return now
}

// stamps tell whether files have changed. A missing file's is nil.
type stamps map[string]os.FileInfo

func (s stamps) take(path string) {
	s[path], _ = os.Stat(path)
}

func (s stamps) include(file os.FileInfo) bool {
	for _, other := range s {
		if os.SameFile(file, other) {
			return true
		}
	}
	return false
}

func (s stamps) equal(other stamps) bool { return maps.EqualFunc(s, other, unchanged) }

// agree compares only the files that both have.
func (s stamps) agree(other stamps) bool {
	for path, stamp := range s {
		if theirs, shared := other[path]; shared && !unchanged(stamp, theirs) {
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
