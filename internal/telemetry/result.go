// Package telemetry provides the metrics and the decision log.
package telemetry

// Result is how a review or a login ended.
type Result int

// The results.
const (
	Allowed Result = iota
	Denied
	NoOpinion
	Failed
	Malformed
	Throttled
	Unavailable
)

var resultNames = [...]string{"allowed", "denied", "no_opinion", "error", "malformed", "throttled", "unavailable"}

func (r Result) String() string { return resultNames[r] }
