package listen

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	handOverPoll = 10 * time.Millisecond
	// moveTime is how long an old replica asks busy clients to reconnect, before it closes the idle connections.
	moveTime = 2 * time.Second
	// releaseTime is how long a replica that cannot share its ports may take to close the last after the first.
	releaseTime = 2 * time.Second
)

// HandOver lets a replica replace another on the same host, with no moment in which nobody answers. For a short time
// both listen on the same ports, and the kernel gives each new connection to one of them.
type HandOver struct {
	// Ready returns nil when this replica can answer.
	Ready func() error
	// StartedSocket, if set, is the path of a Unix socket that is opened once the old replica can be stopped. A probe
	// of the shared ports cannot tell that, because the old replica may answer it.
	StartedSocket string
	Log           *slog.Logger
}

// Serve returns the task that takes the ports over, and then serves them. probes is the endpoint of /readyz.
func (h HandOver) Serve(probes Endpoint, others ...Endpoint) Task {
	return func(ctx context.Context) error {
		endpoints := append([]Endpoint{probes}, others...)
		if h.waitForTurn(ctx, endpoints) != nil {
			return nil // the server is stopping
		}
		announce := sync.OnceValue(func() error { return h.announceStart(ctx) })
		listeners, err := h.takeOver(ctx, endpoints, announce)
		if err == nil {
			err = announce()
		}
		if err != nil || ctx.Err() != nil {
			closeAll(listeners)
			return ignoreIfStopping(ctx, err)
		}
		var tasks []Task
		for i, e := range endpoints {
			h.Log.Info("listening", "flag", e.Flag, "address", e.Address)
			tasks = append(tasks, func(ctx context.Context) error {
				return serve(ctx, listeners[i], e, new(atomic.Bool), moveTime, h.Log)
			})
		}
		return RunAll(ctx, 0, tasks)
	}
}

// WhileClientsMove keeps tasks running for as long as a replica that has handed over still gets requests.
func WhileClientsMove(tasks []Task) Task {
	return func(ctx context.Context) error { return RunAll(ctx, moveTime, tasks) }
}

// waitForTurn returns at once if no other replica runs. An unready replica can then at least say what it waits for.
func (h HandOver) waitForTurn(ctx context.Context, endpoints []Endpoint) error {
	lastNotice := time.Now()
	return wait.PollUntilContextCancel(ctx, 10*handOverPoll, true, func(ctx context.Context) (bool, error) {
		cause, hasListener := h.Ready(), func(e Endpoint) bool { return isTaken(ctx, net.ListenConfig{}, e) }
		if cause == nil || !slices.ContainsFunc(endpoints, hasListener) {
			return true, nil
		}
		if time.Since(lastNotice) > 30*time.Second {
			lastNotice = time.Now()
			h.Log.Warn("this replica is not ready, so it leaves the ports to the old one", "cause", cause)
		}
		return false, nil
	})
}

// isTaken reports whether the endpoint's port is in use, for a listener with that configuration.
func isTaken(ctx context.Context, config net.ListenConfig, e Endpoint) bool {
	listener, err := config.Listen(ctx, "tcp", e.Address)
	if err == nil {
		_ = listener.Close()
	}
	return errors.Is(err, syscall.EADDRINUSE)
}

// takeOver opens the endpoints in order.
//
// A replica that does not share its ports, such as one of the first release, must stop before this one can listen.
// If the first and the last port are held in that way, takeOver announces the start early, and waits for the ports.
// A single port is more likely held by some other program.
func (h HandOver) takeOver(
	ctx context.Context, endpoints []Endpoint, announce func() error,
) (listeners []net.Listener, _ error) {
	shared := net.ListenConfig{Control: sharePort}
	first, last := endpoints[0], endpoints[len(endpoints)-1]
	var patience time.Time
	if isTaken(ctx, shared, first) && isTaken(ctx, shared, last) {
		h.Log.Warn("the old replica does not share its ports, so this one waits for it to stop")
		if err := announce(); err != nil {
			return nil, err
		}
		for isTaken(ctx, shared, first) && ctx.Err() == nil {
			time.Sleep(handOverPoll)
		}
		patience = time.Now().Add(releaseTime)
	}
	for _, e := range endpoints {
		listener, err := shared.Listen(ctx, "tcp", e.Address)
		for errors.Is(err, syscall.EADDRINUSE) && time.Now().Before(patience) {
			time.Sleep(handOverPoll)
			listener, err = shared.Listen(ctx, "tcp", e.Address)
		}
		if err != nil {
			return listeners, fmt.Errorf("%s: %w", e.Flag, err)
		}
		listeners = append(listeners, listener)
	}
	return listeners, nil
}

// announceStart uses a socket, because a file would outlive a replica that has crashed.
func (h HandOver) announceStart(ctx context.Context) error {
	if h.StartedSocket == "" {
		return nil
	}
	if left, err := os.Lstat(h.StartedSocket); err == nil && left.Mode().Type() == os.ModeSocket {
		_ = os.Remove(h.StartedSocket) // if this fails, so does Listen
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", h.StartedSocket)
	if err != nil {
		return fmt.Errorf("--started-socket: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = listener.Close() })
	go func() {
		for probe, err := listener.Accept(); err == nil; probe, err = listener.Accept() {
			_ = probe.Close()
		}
	}()
	return nil
}

func closeAll(listeners []net.Listener) {
	for _, listener := range listeners {
		_ = listener.Close()
	}
}

func ignoreIfStopping(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return nil
	}
	return err
}
