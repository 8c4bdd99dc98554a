//go:build e2e

package e2e

import (
	"context"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// painter is the operator of testdata/operator-chart. It keeps a ConfigMap for each Canvas.
// It knows nothing of tenants.
type painter struct {
	client.Client
	signature string

	mu   sync.Mutex
	seen []string
}

func newCanvas() *unstructured.Unstructured {
	canvas := &unstructured.Unstructured{}
	canvas.SetAPIVersion("art.example.com/v1")
	canvas.SetKind("Canvas")
	return canvas
}

func (p *painter) Reconcile(ctx context.Context, request reconcile.Request) (result reconcile.Result, _ error) {
	p.mu.Lock()
	p.seen = append(p.seen, request.String())
	p.mu.Unlock()
	canvas := newCanvas()
	if err := p.Get(ctx, request.NamespacedName, canvas); err != nil {
		return result, client.IgnoreNotFound(err)
	}
	painting := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	if _, err := controllerutil.CreateOrUpdate(ctx, p, painting, func() error {
		color, _, _ := unstructured.NestedString(canvas.Object, "spec", "color")
		painting.Data = map[string]string{"color": color}
		return controllerutil.SetControllerReference(canvas, painting, p.Scheme())
	}); err != nil {
		return result, err
	}
	canvas.Object["status"] = map[string]any{"paintedBy": p.signature}
	return result, p.Status().Update(ctx, canvas)
}

func startPainter(t *testing.T, account actor, signature, namespace string) *painter {
	running := must(manager.New(configOf(t, account), manager.Options{
		LeaderElection: true, LeaderElectionID: "painter", LeaderElectionNamespace: namespace,
		// The default address is not on loopback, and this process runs two operators.
		Metrics: metricsserver.Options{BindAddress: "0"}, Controller: config.Controller{SkipNameValidation: new(true)},
	}))(t)
	p, stopped := &painter{Client: running.GetClient(), signature: signature}, make(chan error)
	ok(t, builder.ControllerManagedBy(running).For(newCanvas()).Owns(&corev1.ConfigMap{}).Complete(p))
	go func() { stopped <- running.Start(t.Context()) }()
	t.Cleanup(func() { ok(t, <-stopped) })
	return p
}

// operatorInEachSpace runs one operator in the root view, as a pod would, and one at /space.
func operatorInEachSpace(t *testing.T) {
	chart := must(filepath.Abs("testdata/operator-chart"))(t)
	type installation struct {
		tenant, helm, prefix string
		flags                []string
		owner                actor
		painter              *painter
	}
	both := []*installation{
		{tenant: "birch", helm: "helm", prefix: "birch-"}, {tenant: "cedar", helm: "helm3", flags: []string{"--space"}},
	}
	for _, i := range both {
		i.owner, _ = spaceOwner(t, i.tenant)
		for _, command := range []string{"install", "upgrade"} {
			must(i.owner.Run(t.Context(), "", i.helm, command, "painter", chart, "-n", "art", "--create-namespace"))(t)
		}
		i.owner.can("create namespace gallery")
		account := withToken(t, i.owner.can("-n art create token painter")).at(i.flags...)
		i.painter = startPainter(t, account, i.tenant, i.prefix+"art")
		i.owner.sending(flowObject("art.example.com/v1 Canvas", "by-"+i.tenant+", namespace: gallery",
			"spec: {color: red}")).soonCan("create -f -")
	}
	for _, i := range both {
		in, name := "-n gallery ", " by-"+i.tenant
		i.owner.soonSees(i.tenant, in+"get cv"+name, "-o=jsonpath={.status.paintedBy}")
		i.owner.can(in+"patch canvas"+name+" --type=merge", `-p={"spec": {"color": "blue"}}`)
		i.owner.soonSees("blue", in+"get configmap"+name, "-o=jsonpath={.data.color}")
		i.owner.can(in + "delete configmap" + name + " --wait=false")
		i.owner.soonCan(in + "get configmap" + name)
		i.owner.can(in + "delete canvas" + name)
	}
	for _, i := range both {
		i.owner.soonCannot("not found", "-n gallery get configmap by-"+i.tenant)
		i.painter.mu.Lock()
		if seen := slices.Compact(i.painter.seen); !slices.Equal(seen, []string{i.prefix + "gallery/by-" + i.tenant}) {
			t.Errorf("the operator of %s has reconciled %q", i.tenant, seen)
		}
		i.painter.mu.Unlock()
	}
}
