//go:build e2e

package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/testworld"
	"github.com/tenantgate/tenantgate/test/stack"
)

const (
	timedChanges = 100
	idleTime     = 30 * time.Second
)

// leader measures how soon a change holds in the large world, and what its leader writes when nothing changes.
func (b *bench) leader(ctx context.Context) error {
	fillErr := b.fillCluster(ctx, *large)
	api, _, clientErr := clientOf(b.Admin)
	if err := errors.Join(fillErr, clientErr); err != nil {
		return err
	}
	gate, _, err := b.gate(ctx, "leader", "--kubeconfig=account.kubeconfig")
	if err != nil {
		return err
	}
	defer gate.Terminate()
	quietErr := untilLeadingAndQuiet(ctx, gate)
	before, beforeErr := b.writes(ctx)
	time.Sleep(idleTime)
	after, err := b.writes(ctx)
	if err = errors.Join(quietErr, beforeErr, err); err != nil {
		return err
	}
	b.targets.add(fmt.Sprintf("an idle leader's writes in %s, besides its Lease", idleTime), "0", after-before)

	var usable, revoked []time.Duration
	for i := range timedChanges {
		// A watch is allowed only in a namespace that exists, and only the leader creates the home.
		tenant, _ := testworld.Generated(*large + i)[0].(client.Object)
		took, createErr := timeUntil(ctx, gate, tenant.GetName(), "owner", v1alpha1.Home(tenant.GetName()), true,
			func() error { return api.Create(ctx, tenant) })
		usable = append(usable, took)
		binding := testworld.NewBinding(fmt.Sprint("t", i, "-p0"), "writer", "writer", rbacv1.UserKind, "")
		took, deleteErr := timeUntil(ctx, gate, fmt.Sprint("t", i), "user0", binding.Namespace, false,
			func() error { return api.Delete(ctx, binding) })
		if revoked = append(revoked, took); createErr != nil || deleteErr != nil {
			return errors.Join(createErr, deleteErr)
		}
	}
	fmt.Printf("A new tenant is usable after %.0f ms, and a revocation holds after %.0f ms, at the median.\n",
		percentile(usable, 50), percentile(revoked, 50))
	b.targets.add("a new tenant usable, and a revocation in force, p99 ms", "1000",
		percentile(usable, 99), percentile(revoked, 99))
	return nil
}

// timeUntil times a change, from its start until the replica's answer about watching pods has turned to the wanted one.
func timeUntil(
	ctx context.Context, gate *stack.Gate, tenant, who, namespace string, want bool, change func() error,
) (time.Duration, error) {
	user := authenticationv1.UserInfo{
		Username: "corp:" + tenant + ":" + who, Groups: []string{v1alpha1.TenantGroupPrefix + tenant},
	}
	request := authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "watch", Resource: "pods"}
	if status, err := gate.Authorize(ctx, user, request); err != nil || status.Allowed == want {
		return 0, errors.Join(fmt.Errorf("before the change, the answer for %s is %+v", user.Username, status), err)
	}
	began := time.Now()
	for err := change(); time.Since(began) < time.Minute; time.Sleep(time.Millisecond) {
		status, askErr := gate.Authorize(ctx, user, request)
		if err != nil || askErr != nil || status.Allowed == want && status.EvaluationError == "" {
			return time.Since(began), errors.Join(err, askErr)
		}
	}
	return 0, fmt.Errorf("the answer for %s has not changed", user.Username)
}

var writeSeries = regexp.MustCompile(
	`(?m)^apiserver_request_total\{.*,resource="(\w+)",.*verb="(?:POST|PUT|PATCH|APPLY|DELETE\w*)".*\} (\S+)$`)

// writes counts all that the API server has served, except for Leases.
func (b *bench) writes(ctx context.Context) (total float64, _ error) {
	page, err := b.Admin.Kubectl(ctx, "get", "--raw", "/metrics")
	for _, series := range writeSeries.FindAllStringSubmatch(page, -1) {
		if count, _ := strconv.ParseFloat(series[2], 64); series[1] != "leases" {
			total += count
		}
	}
	if total == 0 {
		return 0, errors.Join(errors.New("the API server's metrics have no writes"), err)
	}
	return total, nil
}
