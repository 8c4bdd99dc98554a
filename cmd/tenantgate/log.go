package main

import (
	"fmt"
	"io"
	"log/slog"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

type logFlags struct {
	format string
	level  slog.Level
}

func (f *logFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.format, "log-format", "text", "text or json")
	flags.TextVar(&f.level, "log-level", slog.LevelInfo, "`level` of the log: debug, info, warn or error")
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
