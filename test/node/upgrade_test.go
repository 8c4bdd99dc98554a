//go:build e2e

package node

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const ownPods = "-n tenantgate-system get pods -l app.kubernetes.io/name=tenantgate "

// underLoad has the tenant read and write while change runs. It returns the errors of the requests that failed.
func (c cluster) underLoad(t *testing.T, change func()) error {
	config := must(clientcmd.BuildConfigFromFlags("", c.alice.Kubeconfig))(t)
	config.QPS = -1
	api := must(kubernetes.NewForConfig(config))(t).CoreV1().RESTClient()
	var (
		mu          sync.Mutex
		requests    int
		failures    []error
		first, last time.Time
		running     sync.WaitGroup
	)
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	for _, verb := range []string{http.MethodGet, http.MethodPut} {
		running.Go(func() {
			wait.UntilWithContext(ctx, func(context.Context) {
				// The API server has no cached decision for a new name, and sends each write to admission.
				request := api.Verb(verb).Namespace("acme-web").Resource("configmaps").MaxRetries(0)
				if verb == http.MethodGet {
					request.Name(rand.String(10))
				} else {
					request.Name("load").Body(&corev1.ConfigMap{
						ObjectMeta: metav1.ObjectMeta{Name: "load"}, Data: map[string]string{"value": rand.String(10)},
					})
				}
				began, err := time.Now(), request.Do(t.Context()).Error()
				if verb == http.MethodGet {
					err = client.IgnoreNotFound(err)
				}
				mu.Lock()
				defer mu.Unlock()
				if requests++; err != nil {
					if failures, last = append(failures, err), time.Now(); first.IsZero() {
						first = began
					}
				}
			}, 200*time.Millisecond)
		})
	}
	change()
	time.Sleep(5 * time.Second)
	stop()
	running.Wait()
	t.Logf("%d of %d requests failed, within %.1f s", len(failures), requests, last.Sub(first).Seconds())
	return errors.Join(failures...)
}

func (c cluster) helmUpgrade(t *testing.T, chart string, flags ...string) {
	t.Helper()
	must(c.admin.Run(t.Context(), "", append([]string{
		"helm", "upgrade", "tenantgate", must(filepath.Abs(chart))(t), "-n", "tenantgate-system",
		"--reset-then-reuse-values",
	}, flags...)...))(t)
}

const chart = "../../deploy/helm/tenantgate"

// rolledOut waits until one pod is left, and checks its build.
func (c cluster) rolledOut(t *testing.T, build string) {
	t.Helper()
	c.admin.can(t, "-n tenantgate-system rollout status daemonset tenantgate --timeout=10m")
	soon(t, func() error {
		got, err := c.admin.kubectl(t, ownPods+"-o jsonpath={.items[*].spec.containers[0].image}")
		if err == nil && got != registry+"tenantgate:"+build {
			return fmt.Errorf("the pods have the images %s", got)
		}
		return err
	})
}

// The first release does not share its ports, so some requests may fail here.
func (c cluster) upgradeFromBaseline(t *testing.T) {
	c.helmUpgrade(t, built("baseline/deploy/helm/tenantgate"), "--set", "image.tag=baseline")
	c.rolledOut(t, "baseline")
	c.alice.soon(t, "-n acme-web delete configmap load --ignore-not-found")
	c.alice.soon(t, "-n acme-web create configmap load")
	if err := c.underLoad(t, func() {
		c.helmUpgrade(t, chart, "--set", "image.tag=v1")
		c.rolledOut(t, "v1")
	}); err != nil {
		t.Log(err)
	}
	c.tenantWorks(t)
}

// This upgrade changes the configuration too, because it turns the gateway on.
func (c cluster) upgradeToAnotherBuild(t *testing.T) {
	ok(t, c.underLoad(t, func() {
		c.helmUpgrade(t, chart, "--set", "image.tag=v2,gateway.enabled=true,gateway.replicas=1")
		c.rolledOut(t, "v2")
	}))
}

func (c cluster) rolloutRestart(t *testing.T) {
	before := c.admin.can(t, ownPods+"-o name")
	ok(t, c.underLoad(t, func() {
		c.admin.can(t, "-n tenantgate-system rollout restart daemonset tenantgate")
		c.rolledOut(t, "v2")
	}))
	if c.admin.can(t, ownPods+"-o name") == before {
		t.Error("the pod was not replaced")
	}
	if log := c.admin.can(t, "-n tenantgate-system logs daemonset/tenantgate"); strings.Contains(log, "level=ERROR") {
		t.Errorf("a healthy start has logged an error:\n%s", log)
	}
}

func (c cluster) upgradeWithBadFlag(t *testing.T) {
	before, values := c.admin.can(t, ownPods+"-o name"), filepath.Join(t.TempDir(), "values.yaml")
	ok(t, os.WriteFile(values, []byte("extraArgs: [--no-such-flag]"), 0o600))
	ok(t, c.underLoad(t, func() {
		c.helmUpgrade(t, chart, "--values", values)
		c.admin.soonSees(t, "2", ownPods+"-o jsonpath={.items[*].status.containerStatuses[0].restartCount}")
		must(c.admin.Run(t.Context(), "", "helm", "rollback", "tenantgate", "-n", "tenantgate-system"))(t)
		c.rolledOut(t, "v2")
	}))
	if c.admin.can(t, ownPods+"-o name") != before {
		t.Error("the old pod did not stay")
	}
}
