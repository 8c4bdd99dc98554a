package controller

import (
	"context"
	"maps"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/install"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/policies/tenancy"
)

// allFaults returns the loop's only name. Every change affects it.
func allFaults(*tenancy.Snapshot) []string { return []string{install.FaultsConfigMap} }

func affectedFaults(state.Change) []string { return allFaults(nil) }

// reconcileFaults writes a ConfigMap that lists what is broken or ignored, and deletes it when the list is empty. It
// exists because kinds, Namespaces and RoleBindings have no tenantgate condition, and because doctor cannot see the
// server's files or flags.
func (t *term) reconcileFaults(
	ctx context.Context, snapshot *tenancy.Snapshot, name string,
) (time.Duration, error) {
	// Poll, because IgnoredInFiles is computed in the background, some time after the change that affects it.
	const requeueAfter = 5 * time.Second
	data := map[string]string{
		install.FaultsKey:  strings.Join(state.FaultLines(snapshot), "\n"),
		install.IgnoredKey: strings.Join(t.IgnoredInFiles(), "\n"),
	}
	maps.DeleteFunc(data, func(_, text string) bool { return text == "" })
	if t.faultsWritten != nil && maps.Equal(t.faultsWritten, data) {
		return requeueAfter, nil
	}
	report := &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.SystemHome, Name: name}, Data: maps.Clone(data),
	}
	var err error
	if len(data) == 0 {
		err = client.IgnoreNotFound(t.Client.Delete(ctx, report))
	} else if err = t.Client.Update(ctx, report); apierrors.IsNotFound(err) {
		err = t.Client.Create(ctx, report)
	}
	if err == nil {
		t.faultsWritten = data
	}
	return requeueAfter, err
}
