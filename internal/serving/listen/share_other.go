//go:build !linux

package listen

import (
	"errors"
	"syscall"
)

func sharePort(_, _ string, _ syscall.RawConn) error { return errors.New("--hand-over needs Linux") }
