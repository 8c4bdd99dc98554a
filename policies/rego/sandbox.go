package rego

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/utils/lru"
)

// Sandbox runs tenants' Rego where it can be killed. In one process it cannot
// be: a few bytes of it can exhaust memory, or ignore any deadline.
type Sandbox interface {
	// RunJob has a Worker run the job, in the tenant's share of time. An error
	// is in words for the tenant.
	RunJob(ctx context.Context, tenant string, job *Job) ([]Outcome, error)
}

// Job is some policies of one tenant, and all that they may see.
type Job struct {
	Tasks []Task
	// Input is JSON. With none, the tasks are only compiled.
	Input     []byte
	Inventory []*Item
	Now       time.Time
	// Unenforced jobs must not hold up the tenant's others.
	Unenforced bool
}

// Task is one policy of a Job.
type Task struct {
	Code       Code
	Parameters []byte
}

// runIn returns one outcome for each task.
func (j *Job) runIn(ctx context.Context, sandbox Sandbox, tenant string) []Outcome {
	if len(j.Tasks) == 0 {
		return nil
	}
	outcomes, err := []Outcome(nil), errors.New("there is no sandbox to run it in")
	if sandbox != nil {
		outcomes, err = sandbox.RunJob(ctx, tenant, j)
	}
	if err == nil && len(outcomes) != len(j.Tasks) {
		err = errors.New("the sandbox's answer is incomplete")
	}
	if err != nil {
		return slices.Repeat([]Outcome{failure(err)}, len(j.Tasks))
	}
	return outcomes
}

// Compile returns why the code does not compile, or nil. A tenant's goes to the sandbox.
func Compile(ctx context.Context, sandbox Sandbox, tenant string, code Code) *Fault {
	if code.Restricted {
		return (&Job{Tasks: []Task{{Code: code}}}).runIn(ctx, sandbox, tenant)[0].Fault
	}
	_, err := code.compile()
	return failure(err).Fault
}

// Worker is the inside of a Sandbox.
type Worker struct{ programs *lru.Cache }

// NewWorker returns one that keeps its most recent programs compiled.
func NewWorker() *Worker { return &Worker{lru.New(200)} }

// Run may never return, or end the process.
func (w *Worker) Run(ctx context.Context, job *Job) []Outcome {
	shared, inputErr := parse(job.Input)
	data := storeOf(slices.Values(job.Inventory))
	outcomes := make([]Outcome, len(job.Tasks))
	for i, task := range job.Tasks {
		parameters, err := parse(task.Parameters)
		if err = errors.Join(inputErr, err); err != nil {
			outcomes[i] = failure(err)
			continue
		}
		var input ast.Object
		if job.Input != nil {
			input = withParameters(shared, parameters)
		}
		outcomes[i] = w.program(task.Code).run(ctx, input, data, job.Now)
	}
	return outcomes
}

func (w *Worker) program(code Code) *program {
	stored, _ := w.programs.Get(code.hash())
	kept, ok := stored.(*program)
	if !ok {
		kept = newProgram(code)
		w.programs.Add(kept.hash, kept)
	}
	return kept
}
