package insights

import (
	"context"

	"github.com/tenantgate/tenantgate/internal/inspect"
)

const maxBreaches = 500

// Findings has doctor's report.
type Findings struct {
	Items inspect.Report `json:"items"`
}

// Breaches are the first of Count objects that admission would refuse today.
type Breaches struct {
	Items inspect.Breaches `json:"items"`
	Count int              `json:"count"`
}

func (*Findings) isReport() {}
func (*Breaches) isReport() {}

// beginSurvey waits until no other question is reading the whole cluster.
func (a *Answerer) beginSurvey(ctx context.Context) (end func(), _ error) {
	select {
	case a.survey <- struct{}{}:
		return func() { <-a.survey }, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (a *Answerer) doctor(ctx context.Context, q *Question) (Report, error) {
	end, err := a.beginSurvey(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	findings, err := a.Doctor(ctx, q.Token)
	return &Findings{findings}, err
}

func (a *Answerer) audit(ctx context.Context, _ *Question) (Report, error) {
	end, err := a.beginSurvey(ctx)
	if err != nil {
		return nil, err
	}
	defer end()
	breaches, err := inspect.Audit(ctx, a.Source, "", "", false)
	return &Breaches{breaches[:min(len(breaches), maxBreaches)], len(breaches)}, err
}
