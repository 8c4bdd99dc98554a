package main

import (
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/tenantgate/tenantgate/internal/telemetry"
)

type logFlags struct {
	format                  string
	level                   slog.Level
	decisionFile, decisions string
}

func (f *logFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.format, "log-format", "text", "text or json")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "`level` of the log: debug, info, warn or error")
	flags.StringVar(&f.decisionFile, "decision-log", "-",
		`file that decisions are appended to as JSON; "-" is standard output`)
	flags.StringVar(&f.decisions, "log-decisions", string(telemetry.LogRefusals), "none, refusals or all")
}

// decisionLog leaves a file open for the life of the process.
func (f *logFlags) decisionLog(stdout io.Writer) (io.Writer, telemetry.Verbosity, error) {
	// Otherwise the process would end with whatever reads its output.
	signal.Ignore(syscall.SIGPIPE)
	verbosity := telemetry.Verbosity(f.decisions)
	if !slices.Contains([]telemetry.Verbosity{telemetry.LogNone, telemetry.LogRefusals, telemetry.LogAll}, verbosity) {
		return nil, "", fmt.Errorf("--log-decisions %q: must be none, refusals or all", f.decisions)
	}
	if f.decisionFile == "-" {
		return stdout, verbosity, nil
	}
	file, err := os.OpenFile(f.decisionFile, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	return file, verbosity, err
}

// logger also takes over the Kubernetes libraries' output. They never get to
// be verbose: at high levels client-go prints whole replies, Secrets included.
func (f *logFlags) logger(out io.Writer) (*slog.Logger, error) {
	if f.format != "text" && f.format != "json" {
		return nil, fmt.Errorf("--log-format %q: must be text or json", f.format)
	}
	handler := func(level slog.Level) slog.Handler {
		if f.format == "json" {
			return slog.NewJSONHandler(out, &slog.HandlerOptions{Level: level})
		}
		return slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})
	}
	libraries := logr.FromSlogHandler(handler(max(f.level, slog.LevelInfo)))
	klog.SetLogger(libraries)
	ctrllog.SetLogger(libraries)
	return slog.New(handler(f.level)), nil
}
