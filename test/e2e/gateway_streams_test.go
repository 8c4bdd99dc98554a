//go:build e2e

package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenantgate/tenantgate/test/stack"
)

// program runs in the background until it exits or the test ends.
type program struct {
	t      *testing.T
	line   string
	stdin  io.Writer
	log    string
	exited chan struct{}
}

func (a actor) start(args ...string) *program {
	a.t.Helper()
	command := a.Command(a.t.Context(), args...)
	log := must(os.Create(filepath.Join(a.t.TempDir(), "output")))(a.t)
	command.Stdout, command.Stderr = log, log
	p := &program{a.t, strings.Join(args, " "), must(command.StdinPipe())(a.t), log.Name(), make(chan struct{})}
	ok(a.t, command.Start())
	go func() {
		_, _ = command.Wait(), log.Close()
		close(p.exited)
	}()
	a.t.Cleanup(func() { <-p.exited })
	return p
}

func (p *program) output() string { return string(must(os.ReadFile(p.log))(p.t)) }

func (p *program) soonPrints(want string) {
	p.t.Helper()
	soon(p.t, func() error {
		if !strings.Contains(p.output(), want) {
			return fmt.Errorf("%s has not printed %q:\n%s", p.line, want, p.output())
		}
		return nil
	})
}

// echoes checks that a shell which runs cat is open.
func (p *program) echoes(text string) {
	p.t.Helper()
	must(fmt.Fprintln(p.stdin, text))(p.t)
	p.soonPrints(text)
}

func (w *gatewayWorld) streams(t *testing.T) {
	milo := w.member(t)
	milo.sees("log of blue-a/blue-a-pod", "logs blue-a-pod")
	for _, webSocket := range []string{"true", "false"} {
		kubectl := func(line string) []string {
			return strings.Fields(fmt.Sprintf("env KUBECTL_REMOTE_COMMAND_WEBSOCKETS=%s "+
				"KUBECTL_PORT_FORWARD_WEBSOCKETS=%[1]s kubectl -v=4 %s", webSocket, line))
		}
		for _, line := range []string{"exec -i blue-a-pod -- cat", "attach -i blue-a-pod"} {
			shell := milo.start(kubectl(line)...)
			shell.echoes("hello")
			shows(t, shell.output(), "", "fallback")
		}

		dir := t.TempDir()
		content, remote := strings.Repeat("0123456789", 100_000), filepath.Join(w.podDir, webSocket)
		must(milo.Run(t.Context(), "", kubectl("cp "+writeFile(t, dir, "up", content)+" blue-a-pod:"+remote)...))(t)
		if got := string(must(os.ReadFile(remote))(t)); got != content {
			t.Errorf("kubectl cp sent %d of %d bytes", len(got), len(content))
		}

		address := stack.FreeAddress()
		_, port, _ := net.SplitHostPort(address)
		forward := milo.start(kubectl("port-forward --address=127.0.0.1 blue-a-pod " + port + ":80")...)
		forward.soonPrints("Forwarding from")
		connection := must(net.Dial("tcp", address))(t)
		must(fmt.Fprintln(connection, "ping"))(t)
		if got := must(bufio.NewReader(connection).ReadString('\n'))(t); got != "ping\n" {
			t.Errorf("the forwarded port answered %q", got)
		}
		ok(t, connection.Close())
		shows(t, forward.output(), "", "fallback")
	}
	milo.cannot("Forbidden", "-n blue-b exec blue-b-pod -- true")
}

func (w *gatewayWorld) revocation(t *testing.T) {
	const promised = 20 * time.Second
	owner := gatewayTenant(t, "green", "", "green-a")
	runningPod(owner, "blue-node", "green-a", "p")
	owner.can("create serviceaccount robot")
	owner.can("create rolebinding milo --clusterrole=edit --user=corp:green:milo")
	owner.can("create rolebinding robot --clusterrole=edit --serviceaccount=green-a:robot")
	robot := withToken(t, owner.can("create token robot"))
	robot.User = must(lab.Through(t.Context(), lab.GatewayURL, robot.User, "-n", "green-a"))(t)

	open := func(who actor) []*program {
		who.soonCan("get pods")
		shell := who.start("kubectl", "exec", "-i", "p", "--", "cat")
		log := who.start("kubectl", "logs", "-f", "p")
		inOne := who.start("kubectl", "get", "--raw", "/api/v1/namespaces/green-a/pods?watch=true")
		inAll := who.start("kubectl", "get", "--raw", "/api/v1/pods?watch=true")
		shell.echoes("open")
		log.soonPrints("log of")
		inOne.soonPrints("ADDED")
		inAll.soonPrints("ADDED")
		return []*program{shell, log, inOne, inAll}
	}
	end := func(cause string, streams []*program) {
		deadline := time.Now().Add(promised)
		for _, stream := range streams {
			select {
			case <-stream.exited:
			case <-time.After(time.Until(deadline)):
				t.Errorf("%s is still open %s after %s", stream.line, promised, cause)
			}
		}
	}
	milos, robots, owners := open(signedInTo(t, "green", "milo")), open(robot), open(owner)
	owner.can("delete rolebinding milo")
	end("its binding was deleted", milos)
	shows(t, milos[2].output(), "", "INTERNAL_ERROR")
	owner.can("delete serviceaccount robot")
	end("its service account was deleted", robots)
	// These have been open for longer than the server's timeouts for reviews.
	owners[0].echoes("still open")
	for _, stream := range owners {
		select {
		case <-stream.exited:
			t.Errorf("%s ended with another user's access:\n%s", stream.line, stream.output())
		default:
		}
	}
	as(t, "admin").can("patch tenant green --type=merge -p", `{"spec": {"suspended": true}}`)
	end("its tenant was suspended", owners)
	owner.cannot("suspended", "get namespaces")
	ok(t, lab.Gate.HasMetric(t.Context(), `tenantgate_gateway_closed_streams_total{cause="revoked"}`))
}
