//go:build e2e

package e2e

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/tenantgate/tenantgate/test/stack"
)

var (
	modelSeed   = flag.Uint64("model-seed", 1, "seed of the gateway's model test")
	modelRounds = flag.Uint64("model-rounds", 2, "rounds of the gateway's model test")
)

// cacheModel changes a tenant at random, and knows in which namespaces the operator's account is bound.
type cacheModel struct {
	t          *testing.T
	tenant     string
	random     *rand.Rand
	admin      actor
	api        client.Client
	cache      client.Reader
	gateway    *stack.Gate
	namespaces []string
	bound      map[string]bool
	created    int
}

// disruptions are what an operator's cache must survive.
var disruptions = []func(*cacheModel){
	(*cacheModel).addNamespace, (*cacheModel).removeNamespace, (*cacheModel).toggleSomeBinding,
	func(m *cacheModel) { m.whileDown(func() {}) },
	func(m *cacheModel) { m.whileDown(m.toggleSomeBinding) },
	func(m *cacheModel) { m.whileDown(m.addNamespace) },
}

// operatorsKeepTheirCaches shares the disruptions among three operators, because an informer doubles its pause with
// each one. Two rounds cover them all.
func operatorsKeepTheirCaches(t *testing.T) {
	order, operators := rand.New(rand.NewPCG(*modelSeed, 0)).Perm(len(disruptions)), map[string]func(*testing.T){}
	for i := range uint64(3) {
		tenant := fmt.Sprint("model", i)
		operators[tenant] = func(t *testing.T) {
			m := newCacheModel(t, tenant, rand.New(rand.NewPCG(*modelSeed, i+1)))
			m.soonAgrees("the start")
			for round := range *modelRounds {
				m.writeObjects()
				disruptions[order[(2*i+round)%uint64(len(order))]](m)
				m.writeObjects()
				m.soonAgrees(fmt.Sprintf("round %d of -model-seed=%d", round, *modelSeed))
			}
		}
	}
	sideBySide(t, operators)
}

// newCacheModel starts a gateway, and a controller-runtime manager under a service account of a new tenant.
func newCacheModel(t *testing.T, tenant string, random *rand.Rand) *cacheModel {
	owner := gatewayTenant(t, tenant, "", tenant+"-a")
	m := &cacheModel{
		t: t, tenant: tenant, random: random, admin: as(t, "admin"), namespaces: []string{tenant + "-a"},
		gateway: must(lab.NewGateway(t.Context(), tenant+"-gateway"))(t), bound: map[string]bool{},
	}
	m.api = must(client.New(configOf(t, m.admin), client.Options{}))(t)
	t.Cleanup(m.gateway.Kill)
	ok(t, m.gateway.Up(t.Context()))
	owner.can("create serviceaccount operator")
	m.toggleBinding(tenant + "-a")
	m.addNamespace()
	operator := withToken(t, owner.can("create token operator"))
	operator.User = must(lab.Through(t.Context(), m.gateway.URL, operator.User))(t)

	// The default address of the metrics is not on loopback. Every other setting is the default.
	options := manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}}
	running, stopped := must(manager.New(configOf(t, operator), options))(t), make(chan error)
	go func() { stopped <- running.Start(t.Context()) }()
	t.Cleanup(func() { ok(t, <-stopped) })
	m.cache = running.GetCache()
	return m
}

func (m *cacheModel) whileDown(change func()) {
	m.gateway.Kill()
	change()
	m.writeObjects()
	ok(m.t, m.gateway.Up(m.t.Context()))
}

// addNamespace fills the namespace before the operator may see it.
func (m *cacheModel) addNamespace() {
	m.created++
	name := fmt.Sprint(m.tenant, "-", m.created)
	m.admin.apply(
		namespace(name, "tenantgate.io/tenant: "+m.tenant) + flowObject("v1 ConfigMap", "early, namespace: "+name, ""),
	)
	m.namespaces = append(m.namespaces, name)
	m.toggleBinding(name)
}

// other returns a namespace that is not the operator's own.
func (m *cacheModel) other() string {
	if len(m.namespaces) == 1 {
		m.addNamespace()
	}
	return m.namespaces[1+m.random.IntN(len(m.namespaces)-1)]
}

func (m *cacheModel) removeNamespace() {
	name := m.other()
	m.admin.can("delete namespace " + name)
	m.namespaces = slices.DeleteFunc(m.namespaces, func(other string) bool { return other == name })
	delete(m.bound, name)
}

func (m *cacheModel) toggleSomeBinding() { m.toggleBinding(m.other()) }

func (m *cacheModel) toggleBinding(namespace string) {
	if m.bound[namespace] = !m.bound[namespace]; m.bound[namespace] {
		m.admin.can("-n "+namespace+" create rolebinding operator --clusterrole=view",
			"--serviceaccount="+m.tenant+"-a:operator")
	} else {
		m.admin.can("-n " + namespace + " delete rolebinding operator")
	}
}

func (m *cacheModel) writeObjects() {
	ctx, places := m.t.Context(), append([]string{foreign + "-b"}, m.namespaces...)
	for range 15 {
		object := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{
				Namespace: places[m.random.IntN(len(places))],
				Name:      fmt.Sprint(m.tenant, "-", m.random.IntN(5)),
			},
			Data: map[string]string{"value": fmt.Sprint(m.random.Int())},
		}
		if m.random.IntN(3) == 0 {
			ok(m.t, client.IgnoreNotFound(m.api.Delete(ctx, object)))
		} else if m.api.Update(ctx, object) != nil {
			ok(m.t, m.api.Create(ctx, object))
		}
	}
}

func (m *cacheModel) soonAgrees(when string) {
	m.t.Helper()
	soon(m.t, func() error {
		got, err := versionsIn(m.t.Context(), m.cache)
		if err != nil {
			return err
		}
		want := must(versionsIn(m.t.Context(), m.api))(m.t)
		maps.DeleteFunc(want, func(key, _ string) bool {
			namespace, _, isConfigMap := strings.Cut(key, "/")
			return isConfigMap && !m.bound[namespace] ||
				!isConfigMap && key != "tenant-"+m.tenant && !slices.Contains(m.namespaces, key)
		})
		if !maps.Equal(got, want) {
			return fmt.Errorf("after %s, the cache has\n%v\nbut the truth is\n%v", when, got, want)
		}
		return nil
	})
}

// versionsIn returns the resourceVersion of each Namespace by its name, and of each ConfigMap by "namespace/name".
func versionsIn(ctx context.Context, reader client.Reader) (map[string]string, error) {
	var configMaps corev1.ConfigMapList
	var namespaces corev1.NamespaceList
	err := errors.Join(reader.List(ctx, &configMaps), reader.List(ctx, &namespaces))
	versions := map[string]string{}
	for _, object := range configMaps.Items {
		versions[object.Namespace+"/"+object.Name] = object.ResourceVersion
	}
	for _, object := range namespaces.Items {
		versions[object.Name] = object.ResourceVersion
	}
	return versions, err
}
