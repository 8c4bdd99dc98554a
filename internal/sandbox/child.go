package sandbox

import (
	"bufio"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/tenantgate/tenantgate/policies/rego"
)

const maxStart = 5 * time.Second

var (
	errTimeout = fmt.Errorf("the tenant's policies took longer than %v", maxRun)
	errDied    = fmt.Errorf("the tenant's policies needed more than %d MiB", memoryLimit>>20)
)

type request struct {
	Resident residentKey
	Job      *rego.Job
	// IsAll marks a job that is only compiled, and has all of the resident's policies.
	IsAll bool
}

// reply answers a request. An empty one also says that the child has started.
type reply struct {
	Outcomes []rego.Outcome
	// Compiled says that the child compiled one policy instead, and must be asked again.
	Compiled bool
	TimedOut bool
	// Bloated says that what the child has kept could fail the next tenant's job.
	Bloated bool
}

// child is the server's end of one process.
type child struct {
	process *os.Process
	pipes   [2]*os.File
	jobs    *gob.Encoder
	replies *gob.Decoder
	exited  chan struct{}
}

func startChild() (*child, error) {
	binary, err := executable()
	if err != nil {
		return nil, err
	}
	theirIn, ourOut, inErr := os.Pipe()
	ourIn, theirOut, outErr := os.Pipe()
	command := exec.Command(binary, childArgument) //nolint:gosec // this very program
	// None of our environment, which may hold credentials.
	command.Env = []string{"GOMAXPROCS=1", "GOTRACEBACK=none", fmt.Sprint("GOMEMLIMIT=", memoryLimit*2/3)}
	command.Stdin, command.Stdout = theirIn, theirOut
	if err = errors.Join(inErr, outErr); err == nil {
		err = command.Start()
	}
	_, _ = theirIn.Close(), theirOut.Close()
	if err != nil {
		_, _ = ourIn.Close(), ourOut.Close()
		return nil, err
	}
	c := &child{
		command.Process, [2]*os.File{ourIn, ourOut}, gob.NewEncoder(ourOut), gob.NewDecoder(bufio.NewReader(ourIn)),
		make(chan struct{}),
	}
	go func() {
		_ = command.Wait() // it is killed, or dies of a policy
		close(c.exited)
	}()
	if _, err := c.await(maxStart, func() error { return nil }); err != nil {
		c.kill()
		return nil, errors.New("the child did not report for work")
	}
	return c, nil
}

// run leaves the child useless if it fails.
func (c *child) run(ask request) (reply, error) {
	return c.await(maxRun+grace, func() error { return c.jobs.Encode(ask) })
}

func (c *child) await(limit time.Duration, send func() error) (answer reply, err error) {
	deadline := time.AfterFunc(limit, func() { _ = c.process.Kill() })
	if err = send(); err == nil {
		err = c.replies.Decode(&answer)
	}
	switch {
	case !deadline.Stop():
		return reply{}, errTimeout
	case err != nil:
		return reply{}, errDied
	}
	return answer, nil
}

func (c *child) hasExited() bool {
	select {
	case <-c.exited:
		return true
	default:
		return false
	}
}

func (c *child) kill() {
	if c != nil {
		_, _, _ = c.process.Kill(), c.pipes[0].Close(), c.pipes[1].Close()
		<-c.exited
	}
}
