package cluster

import (
	"reflect"
	"strconv"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

func cpu(amount string) corev1.ResourceList {
	return corev1.ResourceList{"cpu": resource.MustParse(amount)}
}

func TestOnlyEqualAmountsAreShared(t *testing.T) {
	var pool AmountsPool
	for _, amount := range []string{"1000E", "1", "1m", "1k", "1Ki", "-1", "1e30"} {
		first, second := pool.Share(cpu(amount)), pool.Share(cpu(amount))
		if !first.Cpu().Equal(resource.MustParse(amount)) {
			t.Errorf("%s became %s", amount, first.Cpu().AsDec())
		} else if reflect.ValueOf(first).Pointer() != reflect.ValueOf(second).Pointer() {
			t.Errorf("%s is not shared", amount)
		}
	}
	for i := range 2 * maxPooledAmounts {
		pool.Share(cpu(strconv.Itoa(i)))
	}
	if len(pool.byText) > maxPooledAmounts {
		t.Errorf("the pool has grown to %d", len(pool.byText))
	}
}

func TestLongListsAreNotKept(t *testing.T) {
	var pool AmountsPool
	list := corev1.ResourceList{}
	for i := range 100 {
		list[corev1.ResourceName("example.com/r"+strconv.Itoa(i))] = resource.MustParse("1")
	}
	if got := pool.Share(list); len(got) != 100 || len(pool.byText) != 0 {
		t.Errorf("got %d amounts, and the pool keeps %d lists", len(got), len(pool.byText))
	}
}
