package rego

import (
	"context"
	"errors"
	"slices"
	"time"
)

// Sandbox runs tenants' Rego in a process that can be killed. That cannot be done safely in the server process: a few
// bytes of Rego can exhaust memory or ignore any deadline.
type Sandbox interface {
	// RunJob has a Worker run the job, and charges the time to the tenant. The text of an error is shown to the tenant.
	RunJob(ctx context.Context, tenant string, job *Job) ([]Outcome, error)
}

// Job holds some policies of one tenant, and all the data that they may read.
type Job struct {
	Tasks []Task
	// Input is JSON. If it is nil, the tasks are only compiled.
	Input     []byte
	Inventory []*Item
	// Unreadable lists the kinds that are missing from Inventory. A task that reads one of them fails.
	Unreadable []string
	Now        time.Time
	// Unenforced is set for policies that only warn or audit. Such a job must not delay the tenant's other jobs.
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

// Compile returns why the code does not compile, or nil. A tenant's code is compiled in the sandbox.
func Compile(ctx context.Context, sandbox Sandbox, tenant string, code Code) *Fault {
	return compileIn(ctx, sandbox, tenant, code).Fault
}

func compileIn(ctx context.Context, sandbox Sandbox, tenant string, code Code) Outcome {
	if code.Restricted {
		return (&Job{Tasks: []Task{{Code: code}}}).runIn(ctx, sandbox, tenant)[0]
	}
	return newProgram(code).run(ctx, nil, Inventory{}, nil, time.Time{})
}
