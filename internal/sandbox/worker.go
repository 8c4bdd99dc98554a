package sandbox

import (
	"bufio"
	"context"
	"encoding/gob"
	"os"
	"runtime/metrics"
	"time"
	_ "time/tzdata" // so that no policy's time zone depends on the host's files

	"github.com/tenantgate/tenantgate/policies/rego"
)

const (
	childArgument = "--rego-sandbox"
	// memoryLimit is what a child may map beyond its start.
	memoryLimit = 256 << 20
)

// ServeIfChild must be called first by any program that uses a Pool. In a child it never returns.
func ServeIfChild() {
	if len(os.Args) != 2 || os.Args[1] != childArgument {
		return
	}
	if confine() != nil {
		os.Exit(1)
	}
	worker, jobs, replies := rego.NewWorker(), gob.NewDecoder(bufio.NewReader(os.Stdin)), gob.NewEncoder(os.Stdout)
	for answer := (reply{}); replies.Encode(answer) == nil; {
		var job rego.Job
		if jobs.Decode(&job) != nil {
			break // the server has gone
		}
		// The server kills us sooner, unless it has died.
		orphaned := time.AfterFunc(10*maxRun, func() { os.Exit(1) })
		answer = reply{worker.Run(context.Background(), &job), mapped() > memoryLimit/2}
		orphaned.Stop()
	}
	os.Exit(0)
}

func mapped() uint64 {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
