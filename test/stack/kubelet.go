//go:build e2e

package stack

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// NewKubelet stands in for the kubelet that the API server calls for a pod's streams. It runs no containers.
//
//   - A log has the line "log of NAMESPACE/POD". A followed one then stays open.
//   - exec runs the command on this host, in dir. attach runs cat.
//   - A forwarded port sends back what it receives.
func NewKubelet(dir string) *httptest.Server {
	routes := http.NewServeMux()
	routes.HandleFunc("/containerLogs/{namespace}/{pod}/", func(out http.ResponseWriter, in *http.Request) {
		line := fmt.Sprintf("log of %s/%s\n", in.PathValue("namespace"), in.PathValue("pod"))
		if in.FormValue("timestamps") == "true" {
			line = "2030-01-01T00:00:00Z " + line
		}
		_, _ = io.WriteString(out, line)
		if _ = http.NewResponseController(out).Flush(); in.FormValue("follow") == "true" {
			<-in.Context().Done()
		}
	})
	routes.HandleFunc("/exec/", func(out http.ResponseWriter, in *http.Request) {
		serveCommand(out, in, dir, in.URL.Query()[corev1.ExecCommandParam])
	})
	routes.HandleFunc("/attach/", func(out http.ResponseWriter, in *http.Request) {
		serveCommand(out, in, dir, []string{"cat"})
	})
	routes.HandleFunc("/portForward/", servePorts)
	return httptest.NewTLSServer(routes)
}

// upgrade returns a nil connection if it has answered with an error.
func upgrade(
	out http.ResponseWriter,
	in *http.Request,
	protocols ...string,
) (httpstream.Connection, <-chan httpstream.Stream) {
	if _, err := httpstream.Handshake(in, out, protocols); err != nil {
		return nil, nil
	}
	streams := make(chan httpstream.Stream, 16)
	return spdy.NewResponseUpgrader().UpgradeResponse(
		out,
		in,
		func(s httpstream.Stream, replied <-chan struct{}) error {
			go func() {
				<-replied
				streams <- s
			}()
			return nil
		},
	), streams
}

func serveCommand(out http.ResponseWriter, in *http.Request, dir string, args []string) {
	connection, arriving := upgrade(out, in, remotecommand.StreamProtocolV4Name)
	if connection == nil {
		return
	}
	defer func() { _ = connection.Close() }()
	expected, streams := 1, map[string]httpstream.Stream{}
	for _, parameter := range []string{corev1.ExecStdinParam, corev1.ExecStdoutParam, corev1.ExecStderrParam} {
		if in.URL.Query().Get(parameter) == "1" {
			expected++
		}
	}
	for len(streams) < expected {
		select {
		case stream := <-arriving:
			streams[stream.Headers().Get(corev1.StreamType)] = stream
		case <-connection.CloseChan():
			return
		}
	}
	command := exec.Command(args[0], args[1:]...)
	command.Dir, command.Stdin = dir, streams[corev1.StreamTypeStdin]
	command.Stdout, command.Stderr = streams[corev1.StreamTypeStdout], streams[corev1.StreamTypeStderr]
	status := `{"status":"Success"}`
	if err := command.Run(); err != nil && !errors.Is(err, io.EOF) {
		status = fmt.Sprintf(`{"status":"Failure","message":%q}`, err)
	}
	_, _ = io.WriteString(streams[corev1.StreamTypeError], status)
	for _, stream := range streams {
		_ = stream.Close()
	}
}

func servePorts(out http.ResponseWriter, in *http.Request) {
	connection, arriving := upgrade(out, in, "portforward.k8s.io")
	for connection != nil {
		select {
		case stream := <-arriving:
			go func() {
				if stream.Headers().Get(corev1.StreamType) == corev1.StreamTypeData {
					_, _ = io.Copy(stream, stream)
				}
				_ = stream.Close()
			}()
		case <-connection.CloseChan():
			return
		}
	}
}
