package sandbox

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
)

// The link works even when an upgrade has replaced the file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine limits the address space. A limit on data would let one mapping of
// any size through, since Go reserves memory before it uses it.
func confine() error {
	// The server decides when we stop: it still needs us while it drains.
	signal.Ignore(os.Interrupt, syscall.SIGTERM)
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return err
	}
	var pages uint64
	if _, err := fmt.Sscan(string(statm), &pages); err != nil {
		return err
	}
	// If the host runs out of memory, this process goes first. Not all hosts let it say so.
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
	limit := pages*uint64(os.Getpagesize()) + memoryLimit //nolint:gosec // a page size is positive
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}); err != nil {
		return err
	}
	return syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
}
