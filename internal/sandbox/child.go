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
	// IsAll marks a job that holds all of the resident's policies. The child compiles them and drops its others.
	IsAll bool
}

// reply answers a request. A child also sends an empty reply when it has started.
type reply struct {
	Outcomes []rego.Outcome
	// Compiled is set if the child compiled one policy instead of running the job. The request must be sent again.
	Compiled bool
	TimedOut bool
	// Bloated is set if the child holds so much memory that the next tenant's job could fail.
	Bloated bool
}

// child is the server's handle on one child process.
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
	command := exec.Command(binary, childArgument) //nolint:gosec // it is tenantgate's own binary
	// Pass none of the server's environment, which may hold credentials.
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
		_ = command.Wait() // the error only says that the server or a policy killed the child
		close(c.exited)
	}()
	if _, err := c.await(maxStart, func() error { return nil }); err != nil {
		c.kill()
		return nil, errors.New("the child process exited or hung while starting")
	}
	return c, nil
}

// run sends a request and waits for the reply. After an error, the child cannot be used again.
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
