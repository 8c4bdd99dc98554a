//go:build !linux

package sandbox

import "os"

func executable() (string, error) { return os.Executable() }

// confine does nothing outside Linux. There tenantgate is only a command-line tool, and only the deadline applies.
func confine() error { return nil }
