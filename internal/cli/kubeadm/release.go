package kubeadm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/deploy/helm"
	"github.com/tenantgate/tenantgate/internal/config"
	"github.com/tenantgate/tenantgate/internal/document"
	"github.com/tenantgate/tenantgate/internal/install"
)

// release is the Helm release. It is an ordinary one, so "helm upgrade" and "helm rollback" work on it later.
type release struct {
	*node
	// scratch has the chart, and values has the flags that give its values.
	scratch string
	values  []string
}

// rendering is what the release would be.
type rendering struct {
	*config.Configuration
	// lastRevision is 0 if there is no release yet.
	lastRevision int
}

func newRelease(n *node, scratch string, values []string) (*release, error) {
	return &release{n, scratch, values}, os.CopyFS(scratch, helm.Chart)
}

func (n *node) helm(ctx context.Context, args ...string) ([]byte, error) {
	command := exec.CommandContext(ctx, "helm", append(args, //nolint:gosec // the operator's own arguments
		"--namespace", v1alpha1.SystemHome, "--kubeconfig", n.AdminKubeconfig(), "--timeout", n.Timeout.String())...)
	// If Helm were killed, the release would stay pending, and refuse every later change.
	command.Cancel, command.WaitDelay = func() error { return command.Process.Signal(syscall.SIGTERM) }, time.Minute
	out, err := command.Output()
	if failure, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("helm %s: %w: %s", args[0], err, bytes.TrimSpace(failure.Stderr))
	} else if err != nil {
		return nil, fmt.Errorf("this command needs Helm 3.14 or later: %w", err)
	}
	return out, nil
}

func (r *release) upgrade(ctx context.Context, ca []byte, flags ...string) ([]byte, error) {
	caFile := filepath.Join(r.scratch, "ca.crt")
	if err := os.WriteFile(caFile, ca, 0o600); err != nil {
		return nil, err
	}
	return r.helm(ctx, slices.Concat([]string{
		"upgrade", "--install", install.Name, filepath.Join(r.scratch, "tenantgate"), "--reset-then-reuse-values",
		"--set-file", "tls.ca=" + caFile,
	}, r.values, flags)...)
}

// render changes nothing. It runs before the certificates exist, because their names depend on its result.
func (r *release) render(ctx context.Context) (*rendering, error) {
	out, err := r.upgrade(ctx, []byte("not made yet"), "--dry-run=client", "--output=json")
	if err != nil {
		return nil, err
	}
	var rendered struct {
		Version  int    `json:"version"`
		Manifest string `json:"manifest"`
		Values   struct {
			Image struct{ Repository string } `json:"image"`
			TLS   struct {
				SecretName  string `json:"secretName"`
				CertManager bool   `json:"certManager"`
			} `json:"tls"`
		} `json:"config"`
	}
	switch err := json.Unmarshal(out, &rendered); {
	case err != nil:
		return nil, fmt.Errorf("reading Helm's output: %w", err)
	case rendered.Values.Image.Repository == "":
		return nil, errors.New(`name the image with --image; "make image" builds one`)
	case rendered.Values.TLS.CertManager, !slices.Contains([]string{"", serverSecret}, rendered.Values.TLS.SecretName):
		return nil, errors.New("this command makes the certificates itself: to use your own, install by hand")
	}
	cfg, err := configurationIn(rendered.Manifest)
	return &rendering{cfg, rendered.Version - 1}, err
}

func configurationIn(manifest string) (*config.Configuration, error) {
	documents, errs := document.Parse("the chart's objects", []byte(manifest))
	for _, doc := range documents {
		var object corev1.ConfigMap
		if json.Unmarshal(doc.JSON, &object) == nil && object.Kind == "ConfigMap" &&
			object.Name == "tenantgate-config" {
			return config.Parse("the chart's tenantgate.yaml", []byte(object.Data["tenantgate.yaml"]))
		}
	}
	return nil, errors.Join(append(errs, errors.New("the chart has no configuration file"))...)
}

func (n *node) removeRelease(ctx context.Context) error {
	_, err := n.helm(ctx, "uninstall", install.Name, "--ignore-not-found", "--wait")
	return err
}

// describePods says why pods do not run, before they are removed with the release.
func (n *node) describePods(ctx context.Context) {
	api := n.api.CoreV1().Pods(v1alpha1.SystemHome)
	pods, err := api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return // the error that led here says more
	}
	for _, pod := range pods.Items {
		for _, container := range pod.Status.ContainerStatuses {
			if container.Ready {
				continue
			} else if waiting := container.State.Waiting; waiting != nil {
				n.say("Pod %s waits: %s %s", pod.Name, waiting.Reason, waiting.Message)
			}
			log, err := api.GetLogs(pod.Name, &corev1.PodLogOptions{TailLines: new(int64(5))}).DoRaw(ctx)
			if err == nil {
				n.say("The log of pod %s ends:\n%s", pod.Name, log)
			}
		}
	}
}
