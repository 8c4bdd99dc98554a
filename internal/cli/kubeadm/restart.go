package kubeadm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tenantgate/tenantgate/api/refusal"
	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/secretfile"
	"github.com/tenantgate/tenantgate/internal/serving/webhooks"
)

// apiServerState is what the node has on disk for its API server.
type apiServerState struct {
	manifest []byte
	files    map[string][]byte
	// asks is set if that API server calls tenantgate.
	asks bool
}

// switchTo has the kubelet restart the API server in another state. If that fails, it restores the present one.
func (n *node) switchTo(ctx context.Context, next apiServerState) (err error) {
	present := apiServerState{manifest: n.current.content, asks: n.isInstalled()}
	if present.files, err = readFiles(n.own(filesDir)); err != nil {
		return err
	}
	var oldStart string
	if !bytes.Equal(next.manifest, present.manifest) {
		if oldStart, err = n.startTime(ctx); err != nil {
			return err
		}
	}
	if err = n.enter(ctx, next, oldStart); err == nil {
		return nil
	}
	n.say("Rolling back, because %v", err)
	n.showAPIServerLog()
	if rollbackErr := n.enter(context.WithoutCancel(ctx), present, ""); rollbackErr != nil {
		return fmt.Errorf(`%w; the earlier manifest is restored, but %w; see "crictl ps -a" and the kubelet's log`,
			err, rollbackErr)
	}
	return fmt.Errorf("%w; the API server runs with its earlier manifest again", err)
}

// showAPIServerLog must run before a rollback, because the kubelet then deletes that log.
func (n *node) showAPIServerLog() {
	paths, _ := filepath.Glob("/var/log/pods/kube-system_kube-apiserver-*/kube-apiserver/*.log")
	var newest time.Time
	var log []byte
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.ModTime().After(newest) {
			newest = info.ModTime()
			log, _ = os.ReadFile(path) //nolint:gosec // a log that has just gone is no reason to stop
		}
	}
	if lines := slices.Collect(strings.Lines(string(log))); len(lines) > 0 {
		n.say("The API server's log ends:\n%s", strings.Join(lines[max(0, len(lines)-5):], ""))
	}
}

// enter returns when an API server runs in that state, and is not the process that started at oldStart.
func (n *node) enter(ctx context.Context, state apiServerState, oldStart string) error {
	if err := secretfile.WriteFiles(n.own(filesDir), state.files); err != nil {
		return err
	}
	if err := secretfile.WriteFile(n.manifestPath(), state.manifest); err != nil {
		return err
	}
	var cause error
	if err := wait.PollUntilContextTimeout(ctx, time.Second, n.Timeout, true, func(ctx context.Context) (bool, error) {
		if err := n.checkAPIServer(ctx, state.asks, oldStart); cause == nil || ctx.Err() == nil {
			cause = err
		}
		return cause == nil, nil
	}); ctx.Err() != nil {
		return errors.New("the command was interrupted")
	} else if err != nil {
		return fmt.Errorf("the API server did not come back within %s: %w", n.Timeout, cause)
	}
	return nil
}

func (n *node) checkAPIServer(ctx context.Context, shouldAsk bool, oldStart string) error {
	if start, err := n.startTime(ctx); err != nil {
		return err
	} else if start == oldStart {
		return errors.New("the kubelet has not restarted it")
	}
	if page, err := n.get(ctx, "/readyz"); err != nil && len(page) == 0 {
		return err
	} else if err != nil {
		return fmt.Errorf("it is not ready: %q", regexp.MustCompile(`\[-\].*`).FindAll(page, -1))
	}
	// tenantgate denies a caller whose tenant does not exist, so no later authorizer can hide its reason.
	const tenant = "probe-of-the-installation"
	review, err := n.api.AuthorizationV1().SubjectAccessReviews().Create(ctx, &authorizationv1.SubjectAccessReview{
		Spec: authorizationv1.SubjectAccessReviewSpec{
			User: "tenantgate-probe", Groups: []string{v1alpha1.TenantGroupPrefix + tenant},
			NonResourceAttributes: &authorizationv1.NonResourceAttributes{Verb: "get", Path: "/tenantgate-probe"},
		},
	}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	status := review.Status
	asks := strings.Contains(status.Reason, refusal.UnknownTenant.Message) ||
		strings.Contains(status.Reason, webhooks.AuditPrefix)
	switch {
	case shouldAsk && !asks:
		return fmt.Errorf("it gets no answer from tenantgate: %s", status.EvaluationError)
	case !shouldAsk && (asks || status.Denied && status.EvaluationError != ""):
		return errors.New("it still calls tenantgate")
	}
	return nil
}

// startTime tells one process of the API server from the next.
func (n *node) startTime(ctx context.Context) (string, error) {
	page, err := n.get(ctx, "/metrics/slis")
	for line := range strings.Lines(string(page)) {
		if value, found := strings.CutPrefix(line, "process_start_time_seconds "); found {
			return value, nil
		}
	}
	if err == nil {
		err = errors.New("the API server does not report its start time")
	}
	return "", err
}

func (n *node) get(ctx context.Context, path string) ([]byte, error) {
	return n.api.Discovery().RESTClient().Get().AbsPath(path).MaxRetries(0).DoRaw(ctx)
}
