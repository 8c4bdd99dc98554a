//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const tenantsWithPods, podsInBatch = 200, 100

// countedPods compares the leader's heap before and after a batch of pods for each tenant. It has a small cluster of
// its own, because the heap of the large world varies by more than the pods take.
func (b *bench) countedPods(ctx context.Context) error {
	b.ControllerManager.Kill() // it would only add noise
	if err := b.fillCluster(ctx, tenantsWithPods); err != nil {
		return err
	}
	fmt.Println(startsHeader)
	before, err := b.restartLeader(ctx, tenantsWithPods)
	if err != nil {
		return err
	}
	for batch, replicas := range []int{10, 1} {
		createErr := b.createForEach(ctx, 0, tenantsWithPods, func(tenant int) []metav1.Object {
			return podsOf(tenant, batch, replicas)
		})
		after, err := b.restartLeader(ctx, tenantsWithPods)
		used, usedErr := b.Admin.Kubectl(ctx, "get", "tenant", "t0", "-o=jsonpath={.status.used.pods}")
		if err = errors.Join(createErr, err, usedErr); err != nil || used != fmt.Sprint((batch+1)*podsInBatch) {
			return errors.Join(fmt.Errorf("the leader has counted %q pods of a tenant", used), err)
		}
		b.targets.add(fmt.Sprintf("the leader's memory for each counted pod, with replicas: %d, KiB", replicas), "1",
			(after.heap-before.heap)/1024/(tenantsWithPods*podsInBatch))
		before = after
	}
	return nil
}

// podsOf returns a batch, in a namespace of its own. Only the replicas of one workload have equal requests.
func podsOf(tenant, batch, replicas int) []metav1.Object {
	meta := metav1.ObjectMeta{Namespace: fmt.Sprint("t", tenant, "-p", batch), Name: "default"}
	objects := []metav1.Object{&corev1.ServiceAccount{ObjectMeta: meta}}
	for n := range podsInBatch {
		meta.Name = fmt.Sprint("web-7c5ddbdf54-", 10_000+n)
		workload := (batch*tenantsWithPods+tenant)*podsInBatch + n/replicas
		requests := corev1.ResourceList{
			"cpu":    resource.MustParse("100m"),
			"memory": *resource.NewScaledQuantity(int64(100_000+workload), resource.Kilo),
		}
		objects = append(objects, &corev1.Pod{ObjectMeta: meta, Spec: corev1.PodSpec{Containers: []corev1.Container{
			{Name: "web", Image: "web", Resources: corev1.ResourceRequirements{Requests: requests}},
		}}})
	}
	return objects
}
