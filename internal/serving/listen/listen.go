// Package listen opens tenantgate's listeners, keeps their certificates current, and drains them at shutdown.
package listen

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// drainTimeout is the longest time that the API server waits for any reply from tenantgate.
const drainTimeout = 10 * time.Second

const maxStreams = 250

// StreamWindow is how much of a body a client can send over HTTP/2 before a handler reads it.
const StreamWindow = 64 << 10

// serve serves HTTP on the listener until ctx ends, and then lets running requests finish. With TLS it also serves
// HTTP/2. It asks clients to reconnect while isLeaving is set. If moveTime is not zero, it sets that when ctx ends, and
// gives them that long to move to another replica.
func serve(
	ctx context.Context, listener net.Listener, e Endpoint, isLeaving *atomic.Bool, moveTime time.Duration,
	log *slog.Logger,
) error {
	server := &http.Server{
		Handler:           sendingAway(isLeaving.Load, e.Handler),
		TLSConfig:         e.TLS,
		ReadHeaderTimeout: 5 * time.Second,
		ReadTimeout:       8 * time.Second,
		// The connection's window covers every stream's window. Otherwise requests that wait with unread bodies could
		// use it up, and block the other requests on the connection.
		HTTP2: &http.HTTP2Config{
			MaxConcurrentStreams: maxStreams, MaxReceiveBufferPerStream: StreamWindow,
			MaxReceiveBufferPerConnection: (maxStreams + 1) * StreamWindow,
			// Close a connection whose client has stopped reading. A stream's own deadline cannot.
			WriteByteTimeout: 30 * time.Second,
		},
		WriteTimeout: 30 * time.Second,
		// This is longer than the API server's 90 seconds, so that the API server closes idle connections first.
		IdleTimeout:    2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	stopped := make(chan error, 1)
	go func() {
		if e.TLS != nil {
			stopped <- server.ServeTLS(listener, "", "")
		} else {
			stopped <- server.Serve(listener)
		}
	}()
	select {
	case err := <-stopped:
		return fmt.Errorf("serving on %s: %w", listener.Addr(), err)
	case <-ctx.Done():
	}
	if moveTime > 0 {
		_ = listener.Close()
		isLeaving.Store(true)
		time.Sleep(moveTime)
	}
	drain, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	if err := server.Shutdown(drain); errors.Is(err, context.DeadlineExceeded) {
		log.Warn("closing connections that did not finish in time", "listener", listener.Addr().String())
		return server.Close()
	}
	<-stopped
	return nil
}

// sendingAway has each reply ask the client to reconnect, once the replica is leaving. Closing an idle HTTP/1.1
// connection fails a request that is just being sent. Closing it with a reply does not.
func sendingAway(isLeaving func() bool, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		if isLeaving() && in.Header.Get("Upgrade") == "" {
			out.Header().Set("Connection", "close") // over HTTP/2, this sends GOAWAY
		}
		handler.ServeHTTP(out, in)
	})
}

// Task runs until its context ends.
type Task = func(context.Context) error

// Endpoint is a listener to open. Flag names it in errors.
type Endpoint struct {
	Flag, Address string
	TLS           *tls.Config
	Handler       http.Handler
}

// All opens every listener or none. It returns the tasks that serve them, and the address of the first.
// From the end of ctx until the tasks stop, clients are asked to reconnect, so that a Service can move them.
func All(ctx context.Context, endpoints []Endpoint, log *slog.Logger) (tasks []Task, first net.Addr, _ error) {
	var listeners []net.Listener
	var isLeaving atomic.Bool
	context.AfterFunc(ctx, func() { isLeaving.Store(true) })
	for _, e := range endpoints {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", e.Address)
		if err != nil {
			closeAll(listeners)
			return nil, nil, fmt.Errorf("%s: %w", e.Flag, err)
		}
		log.Info("listening", "flag", e.Flag, "address", listener.Addr().String())
		listeners = append(listeners, listener)
		tasks = append(tasks, func(ctx context.Context) error { return serve(ctx, listener, e, &isLeaving, 0, log) })
	}
	return tasks, listeners[0].Addr(), nil
}

// RunAll runs the tasks and waits for them. It stops them all as soon as one fails, or delay after ctx ends.
func RunAll(ctx context.Context, delay time.Duration, tasks []Task) error {
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(delay, stop) })()
	group, running := errgroup.WithContext(running)
	for _, task := range tasks {
		group.Go(func() error { return task(running) })
	}
	return group.Wait()
}
