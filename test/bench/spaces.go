//go:build e2e

package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/kinds"
)

const (
	idleTenants  = 2000
	podWatchers  = 10
	watchedPatch = 300
)

// aView is the root view or /space, with its name for the namespace lister-0.
type aView struct{ base, namespace string }

// spaces compares the processor time of the gateway at /space with that in the root view. It needs podList's pods.
func (g *gatewayBench) spaces(ctx context.Context, owner person) error {
	repeat := func(times int, path func(aView) string) func(aView) error {
		return func(v aView) (err error) {
			for i := 0; i < times && err == nil; i++ {
				_, err = fetch(ctx, owner.through, v.base+path(v))
			}
			return err
		}
	}
	for _, c := range []struct {
		what string
		work func(aView) error
	}{
		{"get of a pod", repeat(1000, func(v aView) string {
			return "/api/v1/namespaces/" + v.namespace + "/pods/object-0"
		})},
		{"list of 5,000 pods", repeat(4, func(aView) string { return "/api/v1/pods?labelSelector=bench" })},
		{"watch of pods", func(v aView) error { return g.watchPods(ctx, owner.through, v) }},
	} {
		var seconds [2]float64
		for round := -1; round < *rounds; round++ {
			for _, i := range rand.Perm(2) {
				before, beforeErr := g.gateway.Metric(ctx, "process_cpu_seconds_total")
				workErr := c.work([]aView{{"", "lister-0"}, {"/space", "0"}}[i])
				after, err := g.gateway.Metric(ctx, "process_cpu_seconds_total")
				if err := errors.Join(beforeErr, workErr, err); err != nil {
					return err
				} else if round >= 0 {
					seconds[i] += after - before
				}
			}
		}
		fmt.Printf("%s: the gateway takes %.2f s of CPU in the root view, and %.2f s at /space.\n\n",
			c.what, seconds[0], seconds[1])
		g.targets.add("spaces: "+c.what+", gateway CPU against the root view", "1.5", seconds[1]/seconds[0])
	}
	return nil
}

// watchPods changes a pod again and again, and waits each time until all watchers across namespaces have the event.
func (g *gatewayBench) watchPods(ctx context.Context, config *rest.Config, v aView) error {
	ctx, stop := context.WithTimeout(ctx, time.Minute)
	defer stop()
	var watchers []*bufio.Reader
	for range podWatchers {
		events, err := open(ctx, config,
			v.base+"/api/v1/pods?watch=true&sendInitialEvents=false&resourceVersionMatch=NotOlderThan")
		if err != nil {
			return err
		}
		defer func() { _ = events.Close() }()
		watchers = append(watchers, bufio.NewReader(events))
	}
	for range watchedPatch {
		mark := fmt.Sprint(rand.Uint64())
		if _, err := g.api.CoreV1().Pods("lister-0").Patch(ctx, "object-0", types.MergePatchType,
			[]byte(`{"metadata":{"annotations":{"mark":"`+mark+`"}}}`), metav1.PatchOptions{}); err != nil {
			return err
		}
		for _, watcher := range watchers {
			line, err := watcher.ReadString('\n')
			if !strings.Contains(line, mark) || !strings.Contains(line, `"namespace":"`+v.namespace+`"`) {
				return errors.Join(fmt.Errorf("a watcher got %.300s", line), err)
			}
		}
	}
	return nil
}

// idleTenants compares two gateways that read tenants from files. The owner of all those tenants uses each space once.
func (g *gatewayBench) idleTenants(ctx context.Context, owner person) error {
	var resident [2]int
	for i, tenants := range []int{1, idleTenants + 1} {
		files, err := g.policyDir(fmt.Sprint("idle", i), idleObjects(tenants))
		if err != nil {
			return err
		}
		gateway, err := g.NewGateway(ctx, fmt.Sprint("idle", i), files)
		if err != nil {
			return err
		}
		defer gateway.Kill()
		config := rest.CopyConfig(owner.through)
		config.Host, err = gateway.URL, gateway.Up(ctx)
		for n := 0; n <= idleTenants && err == nil; n++ {
			_, err = fetch(ctx, config, fmt.Sprintf("/tenants/idle%d/api/v1", n%tenants))
		}
		if err != nil {
			return err
		}
		resident[i] = gateway.Memory("VmRSS")
	}
	fmt.Printf("The gateway has %d MiB with one idle tenant, and %d MiB with %d more.\n\n",
		resident[0], resident[1], idleTenants)
	g.targets.add("spaces: memory of an idle tenant, KiB", "50", float64(resident[1]-resident[0])*1024/idleTenants)
	return nil
}

func idleObjects(tenants int) (objects []metav1.Object) {
	for i := range tenants {
		name := fmt.Sprint("idle", i)
		objects = append(objects, &v1alpha1.Tenant{
			TypeMeta:   kinds.OurType("Tenant"),
			ObjectMeta: metav1.ObjectMeta{Name: name},
			Spec: v1alpha1.TenantSpec{
				Owners: []v1alpha1.Subject{{Kind: v1alpha1.UserKind, Name: "corp:lister:owner", Tenant: "lister"}},
				Allow:  v1alpha1.Allowances{CustomResourceDefinitions: new(int32(10))},
			},
		})
		for own, realName := range map[string]string{
			"home": v1alpha1.Home(name), "default": name + "-default", "web": name + "-web",
		} {
			objects = append(objects, &corev1.Namespace{
				TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"},
				ObjectMeta: metav1.ObjectMeta{
					Name: realName, Labels: map[string]string{v1alpha1.TenantKey: name, v1alpha1.NameLabel: own},
				},
			})
		}
	}
	return objects
}
