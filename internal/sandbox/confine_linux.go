package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// executable returns a link to the running binary. The link works even after an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine limits the child's address space. RLIMIT_DATA would not do: Go reserves memory before it uses it, so that
// limit would let through one mapping of any size.
func confine() error {
	// Only the server stops a child, because it still needs its children while it drains.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	// Ask the OOM killer to pick this process first. Some hosts do not allow that.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	limit := pages*uint64(os.Getpagesize()) + memoryLimit //nolint:gosec // a page size is positive
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
}
