//go:build e2e

package stack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// Process is a program of the stack. It can be stopped and started again.
type Process struct {
	// Pause, if set, is the time between two readiness checks.
	Pause time.Duration
	// Patience, if set, is how long the program may take to become ready.
	Patience time.Duration
	Name     string
	// Args starts with the program.
	Args []string

	env     []string
	dir     string
	ready   func(context.Context) error
	command *exec.Cmd
	exited  chan struct{}
}

// Start starts the program, unless it is running. It does not wait for the program to be ready.
func (p *Process) Start() error {
	if p.Running() {
		return nil
	}
	log, err := os.OpenFile(p.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	command := exec.Command(p.Args[0], p.Args[1:]...)
	command.Dir, command.Env, command.Stdout, command.Stderr = p.dir, append(os.Environ(), p.env...), log, log
	// Kill the program when the test process dies, because a test that times out runs no cleanup.
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true}
	if err := command.Start(); err != nil {
		return fmt.Errorf("starting %s: %w", p.Name, err)
	}
	exited := make(chan struct{})
	p.command, p.exited = command, exited
	go func() {
		_ = command.Wait()
		close(exited)
	}()
	return nil
}

// Running reports whether the program was started and has not exited.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return p.command != nil
	}
}

// Ready checks once whether the program is ready.
func (p *Process) Ready(ctx context.Context) error { return p.ready(ctx) }

// Up starts the program and waits until it is ready.
func (p *Process) Up(ctx context.Context) error {
	if err := p.Start(); err != nil {
		return err
	}
	var last error
	err := poll(ctx, cmp.Or(p.Patience, 2*time.Minute), cmp.Or(p.Pause, usualPause), func() error {
		last = p.ready(ctx)
		if !p.Running() {
			last = errors.New("it exited")
			return nil
		}
		return last
	})
	if ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil || last != nil {
		log := p.Log()
		return fmt.Errorf("%s did not become ready: %w; its log ends:\n%s", p.Name, last, log[max(0, len(log)-2000):])
	}
	return nil
}

// Kill ends the program at once.
func (p *Process) Kill() { p.stop(syscall.SIGKILL) }

// Signal sends a signal, such as SIGSTOP or SIGCONT, and does not wait.
func (p *Process) Signal(signal syscall.Signal) error { return p.command.Process.Signal(signal) }

// PID returns the process ID from the last start.
func (p *Process) PID() int { return p.command.Process.Pid }

// Memory returns a field of /proc/PID/status, such as VmRSS or VmHWM, in MiB.
func (p *Process) Memory(field string) (mebibytes int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID()))
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &mebibytes) // the result is 0 if the process has exited
	return mebibytes >> 10
}

// Listener defines a program that is ready when it takes connections.
func (s *Stack) Listener(name, address string, args ...string) *Process {
	return &Process{Name: name, Args: args, dir: s.Dir, ready: func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", address)
		if err != nil {
			return err
		}
		return connection.Close()
	}}
}

// Terminate asks the program to stop, and returns its exit code.
func (p *Process) Terminate() int {
	p.stop(syscall.SIGTERM)
	return p.command.ProcessState.ExitCode()
}

func (p *Process) stop(signal syscall.Signal) {
	if p.Running() {
		_ = p.command.Process.Signal(signal)
		<-p.exited
	}
}

// Log returns all that the program has printed, over all its starts.
func (p *Process) Log() string {
	content, _ := os.ReadFile(p.logPath())
	return string(content)
}

func (p *Process) logPath() string { return filepath.Join(p.dir, p.Name+".log") }

// Eventually tries check until it passes, and otherwise returns its last error.
func Eventually(ctx context.Context, limit time.Duration, check func() error) error {
	return poll(ctx, limit, usualPause, check)
}

const usualPause = 100 * time.Millisecond

func poll(ctx context.Context, limit, pause time.Duration, check func() error) error {
	deadline := time.Now().Add(limit)
	for {
		err := check()
		if err == nil || ctx.Err() != nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pause)
	}
}
