package listen_test

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"testing"

	"github.com/tenantgate/tenantgate/internal/serving/listen"
)

func TestShutdownFinishesRequestsUnderWay(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	endpoint := listen.Endpoint{Address: "127.0.0.1:0"}
	endpoint.Handler = http.HandlerFunc(func(out http.ResponseWriter, in *http.Request) {
		for stop(); ; { // until the listener has closed
			probe, err := net.Dial("tcp", in.Host)
			if err != nil || probe.Close() != nil {
				break
			}
		}
		out.WriteHeader(http.StatusTeapot)
	})
	tasks, address, err := listen.All(ctx, []listen.Endpoint{endpoint}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	stopped := make(chan error)
	go func() { stopped <- tasks[0](ctx) }()
	reply, err := http.Get("http://" + address.String())
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(reply.Body.Close(), <-stopped); err != nil || reply.StatusCode != http.StatusTeapot {
		t.Errorf("got %d, %v", reply.StatusCode, err)
	}
}

func TestClientsAreSentAwayDuringTheShutdownDelay(t *testing.T) {
	ctx, terminate := context.WithCancel(t.Context())
	defer terminate()
	endpoint := listen.Endpoint{Address: "127.0.0.1:0", Handler: http.NotFoundHandler()}
	tasks, address, err := listen.All(ctx, []listen.Endpoint{endpoint}, slog.New(slog.DiscardHandler))
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = tasks[0](t.Context()) }()
	for _, isLeaving := range []bool{false, true} {
		reply, err := http.Get("http://" + address.String())
		if err != nil {
			t.Fatal(err)
		}
		if err := reply.Body.Close(); err != nil || reply.Close != isLeaving {
			t.Errorf("leaving: %t; the reply closes the connection: %t, %v", isLeaving, reply.Close, err)
		}
		terminate()
	}
}
