//go:build e2e

package main

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// changes times the store alone, in this process. Only one world is in memory at a time, so that each measurement
// includes only its own garbage collection.
func (b *bench) changes(ctx context.Context) error {
	const each = 200_000
	sizes, spent := []int{10, huge()}, [2][2]time.Duration{}
	for size, tenants := range sizes {
		store := state.New(tenancy.Options{}, nil, slog.New(slog.DiscardHandler))
		random := rand.New(rand.NewPCG(1, 2))
		var kinds [2][]metav1.Object
		for _, object := range generate(tenants) {
			store.Put(object)
			switch object.(type) {
			case *rbacv1.RoleBinding:
				kinds[0] = append(kinds[0], object)
			case *corev1.Namespace:
				kinds[1] = append(kinds[1], object)
			}
		}
		runtime.GC()
		for kind, objects := range kinds {
			if ctx.Err() != nil {
				return ctx.Err()
			}
			for i := range each {
				// Build the new object outside the timed part, where a watch would have decoded it.
				var changed metav1.Object
				switch old := objects[random.IntN(len(objects))].(type) {
				case *rbacv1.RoleBinding:
					changed = testworld.NewBinding(strings.Clone(old.Namespace), strings.Clone(old.Name), "reader",
						rbacv1.UserKind, strconv.Itoa(i))
				case *corev1.Namespace:
					changed = old.DeepCopy()
					changed.GetLabels()["round"] = strconv.Itoa(i)
				}
				start := time.Now()
				store.Put(changed)
				spent[size][kind] += time.Since(start)
			}
		}
	}
	fmt.Printf("| One changed | 10 tenants | %d tenants |\n|---|---|---|\n", huge())
	for kind, name := range []string{"binding", "namespace"} {
		fmt.Printf("| %s | %v | %v |\n", name, spent[0][kind]/each, spent[1][kind]/each)
		b.targets.add("applying one changed "+name+", in the huge world against 10 tenants", "2",
			spent[1][kind].Seconds()/spent[0][kind].Seconds())
	}
	return nil
}
