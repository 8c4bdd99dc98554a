package rego

import (
	"context"
	"errors"
	"slices"
	"time"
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
	// Unreadable has the kinds that the inventory lacks. A task that reads one fails.
	Unreadable []string
	Now        time.Time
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
	return compileIn(ctx, sandbox, tenant, code).Fault
}

func compileIn(ctx context.Context, sandbox Sandbox, tenant string, code Code) Outcome {
	if code.Restricted {
		return (&Job{Tasks: []Task{{Code: code}}}).runIn(ctx, sandbox, tenant)[0]
	}
	return newProgram(code).run(ctx, nil, Inventory{}, nil, time.Time{})
}
