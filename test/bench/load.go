//go:build e2e

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/tenantgate/tenantgate/test/stack"
)

const clients = 16

// question is a review with its expected answer.
type question struct {
	body []byte
	want answer
}

// answer holds the fields of a reply that are checked.
type answer struct {
	Status struct {
		Allowed, Denied, Authenticated bool
		User                           struct{ Username string }
	}
	Response struct{ Allowed bool }
}

// contender is a server under one kind of load.
type contender struct {
	name string
	*server
	route     string
	questions []question
	// isNull is set for the null server, which gives the same answer to every review.
	isNull bool
}

func (c *contender) speaks(offered string) string {
	if c.onlyHTTP1 {
		return "1.1"
	}
	return offered
}

// score adds up all of a contender's turns, so that it includes rare garbage collections.
type score struct {
	cpu, wall time.Duration
	latencies []time.Duration
	asked     atomic.Int64
}

func (s *score) cpuEach() float64 { return float64(s.cpu.Microseconds()) / float64(len(s.latencies)) }

func (s *score) perSecond() float64 { return float64(len(s.latencies)) / s.wall.Seconds() }

func percentile(samples []time.Duration, percent int) float64 {
	slices.Sort(samples)
	return float64(samples[len(samples)*percent/100].Microseconds()) / 1000
}

// results has the contenders' scores over HTTP/2, and over HTTP/1.1.
type results [2][]*score

// compare runs the contenders in turns, over both HTTP versions. It prints each one's cost relative to the first.
func (b *bench) compare(ctx context.Context, rounds int, contenders ...contender) (all results, _ error) {
	fmt.Println(
		"| Server | HTTP | CPU, µs | x first | Reviews a second | p50, ms | p99, ms |\n|---|---|---|---|---|---|---|")
	for side, protocol := range []string{"2", "1.1"} {
		transport, err := b.transport(protocol)
		if err != nil {
			return all, err
		}
		scores := make([]*score, len(contenders))
		all[side] = scores
		for round := -1; round < rounds; round++ {
			for i := range contenders {
				i = (i + round + 1) % len(contenders)
				if round <= 0 { // round -1 is a warm-up, so round 0 discards its scores
					scores[i] = &score{}
				}
				if err := contenders[i].play(ctx, transport, protocol, scores[i]); err != nil {
					return all, fmt.Errorf("%s: %w", contenders[i].name, err)
				}
			}
		}
		transport.CloseIdleConnections()
		for i, s := range scores {
			fmt.Printf("| %s | %s | %.0f | %.2f | %.0f | %.2f | %.2f |\n", contenders[i].name,
				contenders[i].speaks(protocol), s.cpuEach(), s.cpuEach()/scores[0].cpuEach(), s.perSecond(),
				percentile(s.latencies, 50), percentile(s.latencies, 99))
		}
	}
	fmt.Println()
	return all, nil
}

func (b *bench) transport(protocol string) (*http.Transport, error) {
	config, err := b.tlsConfig("client")
	return &http.Transport{
		TLSClientConfig: config, ForceAttemptHTTP2: protocol == "2", MaxIdleConnsPerHost: clients,
		DisableCompression: true,
	}, err
}

func (c *contender) play(ctx context.Context, transport *http.Transport, protocol string, s *score) error {
	var mu sync.Mutex
	var group errgroup.Group
	before, start := cpuOf(c.Process), time.Now()
	for range clients {
		group.Go(func() (err error) {
			var latencies []time.Duration
			for sent := time.Now(); err == nil && sent.Sub(start) < *turn; sent = time.Now() {
				err = c.ask(ctx, transport, protocol, c.questions[int(s.asked.Add(1))%len(c.questions)])
				latencies = append(latencies, time.Since(sent))
			}
			mu.Lock()
			defer mu.Unlock()
			s.latencies = append(s.latencies, latencies...)
			return err
		})
	}
	err := group.Wait()
	s.cpu, s.wall = s.cpu+cpuOf(c.Process)-before, s.wall+time.Since(start)
	return err
}

func (c *contender) ask(ctx context.Context, transport *http.Transport, protocol string, q question) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+c.route+"?timeout=3s",
		bytes.NewReader(q.body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	reply, err := transport.RoundTrip(request)
	if err != nil {
		return err
	}
	body, err := io.ReadAll(reply.Body)
	var got answer
	if c.isNull {
		q.want = answer{}
		q.want.Status.Allowed = true
	}
	err = errors.Join(err, reply.Body.Close(), json.Unmarshal(body, &got))
	if err != nil || got != q.want || !strings.HasPrefix(reply.Proto, "HTTP/"+c.speaks(protocol)) {
		return errors.Join(err, fmt.Errorf("the answer to %.600s is %s %s", q.body, reply.Proto, body))
	}
	return nil
}

// cpuOf returns user and system time. Linux counts it in hundredths of a second.
func cpuOf(process *stack.Process) time.Duration {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", process.PID()))
	var ticks time.Duration
	if fields := strings.Fields(string(content[bytes.LastIndexByte(content, ')')+1:])); len(fields) > 12 {
		for _, field := range fields[11:13] {
			n, _ := strconv.Atoi(field)
			ticks += time.Duration(n)
		}
	}
	return ticks * 10 * time.Millisecond
}

// untilQuiet waits until a process has finished its startup work and uses almost no CPU.
func untilQuiet(ctx context.Context, process *stack.Process) error {
	return stack.Eventually(ctx, 30*time.Minute, func() error {
		before := cpuOf(process)
		time.Sleep(2 * time.Second)
		if cpuOf(process)-before > 20*time.Millisecond {
			return errors.New(process.Name + " is still busy")
		}
		return nil
	})
}
