package telemetry

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/prometheus/client_golang/prometheus"
)

// Decision is a line of the decision log.
type Decision struct {
	Time  time.Time `json:"time"`
	Route string    `json:"route"`

	User   string `json:"user,omitempty"`
	Tenant string `json:"tenant,omitempty"`

	Verb        string `json:"verb,omitempty"`
	Path        string `json:"path,omitempty"`
	APIGroup    string `json:"apiGroup,omitempty"`
	Resource    string `json:"resource,omitempty"`
	Subresource string `json:"subresource,omitempty"`
	Namespace   string `json:"namespace,omitempty"`
	Name        string `json:"name,omitempty"`
	Space       string `json:"space,omitempty"`

	Result string `json:"result"`
	// Step is the authorization step or the admission guard that decided. Rule is the grant or policy that it used.
	Step   string `json:"step,omitempty"`
	Rule   string `json:"rule,omitempty"`
	Code   string `json:"code,omitempty"`
	Reason string `json:"reason,omitempty"`
	Error  string `json:"error,omitempty"`

	Micros int64 `json:"durationMicros"`
}

// Verbosity says which decisions are logged.
type Verbosity string

// The verbosities.
const (
	LogNone     Verbosity = "none"
	LogRefusals Verbosity = "refusals"
	LogAll      Verbosity = "all"
)

const (
	backlog      = 4096
	maxFieldSize = 4 << 10
)

// DecisionLog writes decisions in the background. If its sink is too slow it drops them, so that no review waits.
type DecisionLog struct {
	// Observe, if set before the first decision, sees at least every refusal, whatever the verbosity.
	Observe func(*Decision)

	verbosity Verbosity
	queue     chan *Decision
	dropped   prometheus.Counter
	sink      io.Writer
	log       *slog.Logger
}

// NewDecisionLog returns a decision log that writes to sink while Run runs. Errors in reviews are also reported to log.
func NewDecisionLog(sink io.Writer, verbosity Verbosity, metrics *Metrics, log *slog.Logger) *DecisionLog {
	return &DecisionLog{
		verbosity: verbosity, queue: make(chan *Decision, backlog), dropped: metrics.dropped, sink: sink, log: log,
	}
}

// Wants reports whether a decision would be logged. If not, the caller need not build the Decision.
func (l *DecisionLog) Wants(result Result, isNotable bool) bool {
	isRefusal := result == Denied || result == Throttled || isNotable
	return result == Failed || l.verbosity == LogAll || isRefusal && (l.verbosity == LogRefusals || l.Observe != nil)
}

// Add truncates a decision's long fields, and queues it.
func (l *DecisionLog) Add(d *Decision) {
	for _, field := range []*string{
		&d.User, &d.Verb, &d.Path, &d.APIGroup, &d.Resource, &d.Subresource, &d.Namespace, &d.Name, &d.Reason, &d.Error,
	} {
		if len(*field) > maxFieldSize {
			*field = strings.Clone((*field)[:maxFieldSize])
		}
	}
	select {
	case l.queue <- d:
	default:
		l.dropped.Inc()
	}
}

// Run writes until ctx ends. It then waits up to a second for the remaining decisions to be written.
func (l *DecisionLog) Run(ctx context.Context) error {
	done := make(chan struct{})
	go func() {
		defer close(done)
		for ctx.Err() == nil {
			// Write in batches, which takes far fewer system calls and wake-ups.
			select {
			case <-time.After(20 * time.Millisecond):
			case <-ctx.Done():
			}
			l.flush()
		}
	}()
	<-ctx.Done()
	select {
	case <-done:
	case <-time.After(time.Second):
	}
	return nil
}

func (l *DecisionLog) flush() {
	var lines bytes.Buffer
	count, failures := 0, 0
	for range len(l.queue) {
		d := <-l.queue
		if l.Observe != nil {
			l.Observe(d)
		}
		if d.Error != "" && failures < 2 {
			failures++
			l.log.Warn("could not decide a review", "route", d.Route, "cause", d.Error)
		}
		if l.verbosity != LogNone && json.MarshalWrite(&lines, d, jsontext.AllowInvalidUTF8(true)) == nil {
			count++
			lines.WriteByte('\n')
		}
	}
	if count == 0 {
		return
	}
	if _, err := l.sink.Write(lines.Bytes()); err != nil {
		l.dropped.Add(float64(count))
	}
}
