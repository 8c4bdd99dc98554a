package sandbox

import (
	"bufio"
	"context"
	"encoding/gob"
	"os"
	"runtime"
	"runtime/metrics"
	"time"
	_ "time/tzdata" // so that no policy's time zone depends on the host's files

	"k8s.io/utils/lru"

	"github.com/tenantgate/tenantgate/policies/rego"
)

const (
	childArgument = "--rego-sandbox"
	// memoryLimit is how much memory a child may map, beyond what it has mapped at its start.
	memoryLimit = 384 << 20
	// keepLimit is how much a child may keep between jobs. A tenant's largest allowed policies take about 160 MiB.
	keepLimit = memoryLimit / 2
)

// ServeIfChild must be called first by any program that uses a Pool. In a child it never returns.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childArgument {
		return
	}
	if confine() != nil {
		os.Exit(1)
	}
	requests, replies := gob.NewDecoder(bufio.NewReader(os.Stdin)), gob.NewEncoder(os.Stdout)
	kept := programs{lru.New(0)}
	for answer := (reply{}); replies.Encode(answer) == nil; {
		var ask request
		if requests.Decode(&ask) != nil {
			break // the server has gone
		}
		// Exit if the job hangs and the server has died. A live server kills this process much sooner.
		orphaned := time.AfterFunc(10*maxRun, func() { os.Exit(1) })
		answer = kept.answer(ask)
		answer.Bloated = !kept.makeRoom()
		orphaned.Stop()
	}
	os.Exit(0)
}

// programs keeps each resident's compiled policies separately, so that one cannot evict another's by sending many.
type programs struct{ byResident *lru.Cache }

func (p programs) answer(ask request) reply {
	stored, _ := p.byResident.Get(ask.Resident)
	worker, ok := stored.(*rego.Worker)
	if !ok {
		worker = rego.NewWorker()
		p.byResident.Add(ask.Resident, worker)
	}
	if worker.CompileNext(ask.Job) {
		return reply{Compiled: true}
	}
	if ask.IsAll {
		worker.Keep(ask.Job)
		return reply{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), maxRun)
	defer cancel()
	outcomes := worker.Run(ctx, ask.Job)
	return reply{Outcomes: outcomes, TimedOut: ctx.Err() != nil}
}

// makeRoom drops the programs of the least recently used residents until the heap is within keepLimit. It returns
// false if the most recent resident alone exceeds the limit.
func (p programs) makeRoom() bool {
	for isFirst := true; liveHeap() > keepLimit; isFirst = false {
		// The first reading is from the last garbage collection, and may include memory that a job has since freed.
		if !isFirst {
			if p.byResident.Len() == 1 {
				return false
			}
			for range p.byResident.Len() / 2 {
				p.byResident.RemoveOldest()
			}
		}
		runtime.GC()
	}
	return true
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
