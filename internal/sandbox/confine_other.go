//go:build !linux

package sandbox

import "os"

func executable() (string, error) { return os.Executable() }

// Only Linux limits memory. Elsewhere tenantgate is a command-line tool, and has the deadline alone.
func confine() error { return nil }
