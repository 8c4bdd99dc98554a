package rego

import (
	"context"
	"errors"

	"github.com/open-policy-agent/opa/v1/ast"
	"k8s.io/utils/lru"
)

const maxPrograms = 200

// Worker runs inside a Sandbox. A tenant's code can make any of its methods hang or end the process.
type Worker struct{ programs *lru.Cache }

// NewWorker returns a Worker that caches the programs that it compiled most recently.
func NewWorker() *Worker { return &Worker{lru.New(maxPrograms)} }

// Run compiles the tasks that are not cached, runs all tasks, and returns an outcome for each.
func (w *Worker) Run(ctx context.Context, job *Job) []Outcome {
	shared, inputErr := parseInput(job.Input)
	var inventory Inventory
	for _, item := range job.Inventory {
		inventory = inventory.With(item)
	}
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
		kept, _ := w.program(task.Code)
		outcomes[i] = kept.run(ctx, input, inventory, job.Unreadable, job.Now)
	}
	return outcomes
}

// CompileNext compiles the first task that is not compiled yet. It returns false if there was none.
// A sandbox calls it in a loop, so that each task has its own deadline and the tasks already compiled are kept.
func (w *Worker) CompileNext(job *Job) bool {
	for _, task := range job.Tasks {
		if kept, isNew := w.program(task.Code); isNew {
			_, _ = kept.compiled() // Run reports the fault
			return true
		}
	}
	return false
}

// Keep drops every cached program that the job does not use.
func (w *Worker) Keep(job *Job) {
	kept := lru.New(maxPrograms)
	for _, task := range job.Tasks {
		key := task.Code.hash()
		if stored, ok := w.programs.Get(key); ok {
			kept.Add(key, stored)
		}
	}
	w.programs = kept
}

func (w *Worker) program(code Code) (_ *program, isNew bool) {
	stored, _ := w.programs.Get(code.hash())
	if kept, ok := stored.(*program); ok {
		return kept, false
	}
	made := newProgram(code)
	w.programs.Add(made.hash, made)
	return made, true
}
