//go:build e2e

package compat

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/tenantgate/tenantgate/test/stack"
)

// raceForQuota sends rounds of concurrent creates through the balancer, and leaves globex's quota full.
// One replica can win all the room in a round, so it goes on until each has both admitted and refused pods.
func (c *cluster) raceForQuota(t *testing.T, replicas ...*stack.Gate) {
	const minRounds, maxRounds = 3, 20
	owner := c.newUser(t, "globex", "owners")
	admitted, refused := map[string]int{}, map[string]int{}
	for round := 1; round <= maxRounds; round++ {
		ok(t, owner.CoreV1().Pods("globex-web").DeleteCollection(t.Context(), metav1.DeleteOptions{},
			metav1.ListOptions{}))
		c.waitUntilSettled(t, "globex", 0)
		// Deletions are reviewed too, so count only what the creates add.
		count := func(sign int) {
			for _, replica := range replicas {
				admitted[replica.Name] += sign * validations(t, replica, "allowed")
				refused[replica.Name] += sign * validations(t, replica, "denied")
			}
		}
		count(-1)
		c.fillQuota(t, owner)
		count(+1)
		allServed := true
		for _, replica := range replicas {
			allServed = allServed && admitted[replica.Name] > 0 && refused[replica.Name] > 0
		}
		if allServed && round >= minRounds {
			t.Logf("in %d rounds, the replicas admitted %v and refused %v", round, admitted, refused)
			return
		}
	}
	t.Fatalf("not every replica took part: they admitted %v and refused %v", admitted, refused)
}

// fillQuota creates three times as many pods as fit, all at once.
func (c *cluster) fillQuota(t *testing.T, owner *kubernetes.Clientset) {
	var creating sync.WaitGroup
	for range 3 * globexPods {
		creating.Go(func() {
			if err := createPod(t.Context(), owner, "globex-web"); err != nil && !exceedsQuota(err) {
				t.Error(err)
			}
		})
	}
	creating.Wait()
	pods := must(c.admin.CoreV1().Pods("globex-web").List(t.Context(), metav1.ListOptions{}))(t)
	if len(pods.Items) != globexPods {
		t.Fatalf("%d pods exist under a quota of %d", len(pods.Items), globexPods)
	}
}

// validations returns how many of globex's admission reviews a replica has answered with a result.
func validations(t *testing.T, replica *stack.Gate, result string) int {
	t.Helper()
	series := fmt.Sprintf(`tenantgate_tenant_reviews_total{result=%q,route="/validate",tenant="globex"} `, result)
	for line := range strings.Lines(must(replica.Metrics(t.Context()))(t)) {
		if value, found := strings.CutPrefix(line, series); found {
			return must(strconv.Atoi(strings.TrimSpace(value)))(t)
		}
	}
	return 0
}

// waitUntilSettled waits until a tenant's ledger has counted the given number of pods and has no reservations.
func (c *cluster) waitUntilSettled(t *testing.T, tenant string, pods int) {
	t.Helper()
	soon(t, func() error {
		configMap := must(c.admin.CoreV1().ConfigMaps("tenantgate-system").Get(t.Context(), "quota-"+tenant,
			metav1.GetOptions{}))(t)
		// The released format is spelled out here, so that it does not follow a change of quota.Ledger.
		var ledger struct {
			Used         map[string]string `json:"used"`
			Reservations []json.RawMessage `json:"reservations"`
		}
		ok(t, json.Unmarshal([]byte(configMap.Data["ledger.v1.json"]), &ledger))
		if ledger.Used["pods"] != strconv.Itoa(pods) || len(ledger.Reservations) > 0 {
			return fmt.Errorf("want %d pods and no reservations in the ledger of %s: %v", pods, tenant, configMap.Data)
		}
		return nil
	})
}

func checkFull(t *testing.T, owner *kubernetes.Clientset, namespace string) {
	t.Helper()
	if err := createPod(t.Context(), owner, namespace); !exceedsQuota(err) {
		t.Fatalf("one pod too many in %s: got %v, want a refusal for quota", namespace, err)
	}
}

func exceedsQuota(err error) bool {
	return err != nil && strings.Contains(err.Error(), "exceeded quota")
}

func createPod(ctx context.Context, client *kubernetes.Clientset, namespace string) error {
	_, err := client.CoreV1().Pods(namespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{GenerateName: "p-"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "c", Image: "example.com/web"}}},
	}, metav1.CreateOptions{})
	return err
}
