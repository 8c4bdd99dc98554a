//go:build e2e

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

func (b *bench) startAPIServer(ctx context.Context, flags ...string) (*rest.Config, error) {
	process, config, err := b.NewAPIServer(flags...)
	if err == nil {
		_, err = b.start(ctx, process, "")
	}
	return config, err
}

// apiServer measures request latency through three API servers on the same etcd. One client calls them in turn, with
// one request at a time.
func (b *bench) apiServer(ctx context.Context) error {
	b.stopServers()
	defer b.stopServers()
	generated, readErr := os.ReadFile(filepath.Join(b.Dir, "apiserver", "authorization-config.yaml"))
	writeErr := os.WriteFile(filepath.Join(b.Dir, "uncached.yaml"),
		bytes.Replace(generated, []byte(" authorizedTTL: 10s"), []byte(" authorizedTTL: 1ns"), 1), 0o600)
	carl, userErr := b.CertificateUser("carl", "carl", "tenant:acme")
	_, createErr := b.Admin.Kubectl(ctx, "-n", "acme-web", "create", "configmap", "settings", "--from-literal=a=b")
	if err := errors.Join(readErr, writeErr, userErr, createErr); err != nil {
		return err
	}
	names := []string{"RBAC alone", "tenantgate, as generated", "tenantgate, no cache"}
	var apis []kubernetes.Interface
	for _, flag := range []string{
		"--authorization-mode=Node,RBAC", "--authorization-config=apiserver/authorization-config.yaml",
		"--authorization-config=uncached.yaml",
	} {
		admin, err := b.startAPIServer(ctx, flag)
		if err != nil {
			return err
		}
		config, err := clientcmd.BuildConfigFromFlags(admin.Host, carl.Kubeconfig)
		if err != nil {
			return err
		}
		config.QPS = -1
		apis = append(apis, kubernetes.NewForConfigOrDie(config))
	}
	latencies := make([][]time.Duration, len(apis))
	for round := -200; round < 500**rounds; round++ {
		for _, i := range rand.Perm(len(apis)) {
			start := time.Now()
			got, err := apis[i].CoreV1().ConfigMaps("acme-web").Get(ctx, "settings", metav1.GetOptions{})
			if err != nil || got.Data["a"] != "b" {
				return errors.Join(errors.New(names[i]), err)
			}
			if round >= 0 {
				latencies[i] = append(latencies[i], time.Since(start))
			}
		}
	}
	fmt.Println("| get configmap | p50, ms | x RBAC | p99, ms |\n|---|---|---|---|")
	for i, name := range names {
		fmt.Printf("| %s | %.2f | %.2f | %.2f |\n", name, percentile(latencies[i], 50),
			percentile(latencies[i], 50)/percentile(latencies[0], 50), percentile(latencies[i], 99))
	}
	b.targets.add("get configmap, p50 against RBAC alone", "1.1",
		percentile(latencies[1], 50)/percentile(latencies[0], 50))
	b.targets.add("the same with the API server's cache off", "1.3",
		percentile(latencies[2], 50)/percentile(latencies[0], 50))
	return nil
}
