package main

import (
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/telemetry"
)

// openDecisionLog leaves the file open until the process ends.
func openDecisionLog(cfg *config.Configuration, stdout io.Writer) (io.Writer, error) {
	// Otherwise the server would be killed when the reader of its standard output exits.
	signal.Ignore(syscall.SIGPIPE)
	if cfg.Serving.DecisionLog == config.StandardOutput {
		return stdout, nil
	}
	file, err := os.OpenFile(cfg.Serving.DecisionLog, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return nil, cfg.Errorf("serving.decisionLog", "%w", err)
	}
	return file, nil
}

// newLogger also redirects the logs of the Kubernetes libraries. They never log below the info level, because at
// verbose levels client-go prints whole responses, including Secrets.
func newLogger(out io.Writer, format string, level slog.Level) *slog.Logger {
	handler := func(level slog.Level) slog.Handler {
		if format == "json" {
			return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})
		}
		return slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})
	}
	libraries := logr.FromSlogHandler(telemetry.WithoutRepeats(handler(max(level, slog.LevelInfo))))
	klog.SetLogger(libraries)
	ctrllog.SetLogger(libraries)
	return slog.New(handler(level))
}
