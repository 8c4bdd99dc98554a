package service

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/tokenreview"
)

// The login keys are in this Secret, unless a file is given.
var loginSecret = state.Key{Kind: state.SecretKind, Namespace: v1alpha1.SystemHome, Name: "tenantgate-login"}

const loginSecretKey = "keys"

// loginKeysFromSecret must be called before the store is fed. Every replica
// needs the keys, with or without a login listener.
func loginKeysFromSecret(ctx context.Context, keys *tokenreview.LoginKeys, store *state.Store, log *slog.Logger) {
	store.Watch(ctx, func(change state.Change) {
		if change.Key != loginSecret {
			return
		}
		secret, exists := change.InCluster.(*corev1.Secret)
		if !exists {
			keys.Clear()
		} else if err := keys.Set(secret.Data[loginSecretKey]); err != nil {
			log.Error("the login keys are broken; keeping the last good ones", "object", loginSecret.String(), "key", loginSecretKey, "cause", err)
		}
	})
}

// loginKeysFromFile reads the file now, and returns the task that reads it again.
func loginKeysFromFile(keys *tokenreview.LoginKeys, path string, log *slog.Logger) (task, error) {
	read := func() ([]byte, error) { return os.ReadFile(path) } //nolint:gosec // the operator's flag
	applied, err := read()
	if err == nil {
		err = keys.Set(applied)
	}
	if err != nil {
		return nil, fmt.Errorf("--login-key-file %s: %w", path, err)
	}
	return func(ctx context.Context) error {
		wait.UntilWithContext(ctx, func(context.Context) {
			content, err := read()
			if bytes.Equal(content, applied) {
				return
			}
			if applied = content; err == nil {
				err = keys.Set(content)
			}
			if err != nil {
				log.Error("the login keys are broken; keeping the last good ones", "file", path, "cause", err)
			}
		}, time.Second)
		return nil
	}, nil
}
