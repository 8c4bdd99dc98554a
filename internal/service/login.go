package service

import (
	"context"
	"fmt"
	"log/slog"

	corev1 "k8s.io/api/core/v1"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
	"github.com/tenantgate/tenantgate/internal/reload"
	"github.com/tenantgate/tenantgate/internal/state"
	"github.com/tenantgate/tenantgate/tokenreview"
)

var loginSecret = state.Key{Kind: state.SecretKind, Namespace: v1alpha1.SystemHome, Name: v1alpha1.LoginSecret}

// loginKeysFromSecret must be called before the store receives objects. Every replica needs the keys to verify
// tokens, even one without a login listener.
func loginKeysFromSecret(ctx context.Context, keys *tokenreview.LoginKeys, store *state.Store, log *slog.Logger) {
	store.Watch(ctx, func(change state.Change) {
		if change.Key != loginSecret {
			return
		}
		secret, exists := change.InCluster.(*corev1.Secret)
		if !exists {
			keys.Clear()
		} else if err := keys.Set(secret.Data[v1alpha1.LoginSecretKey]); err != nil {
			log.Error("the login keys are broken; keeping the last good ones", "object", loginSecret.String(), "key",
				v1alpha1.LoginSecretKey, "cause", err)
		}
	})
}

// loginKeysFromFile reads the file now, and returns the task that reloads it. Without a path, it does nothing.
func loginKeysFromFile(keys *tokenreview.LoginKeys, path string, log *slog.Logger) ([]task, error) {
	if path == "" {
		return nil, nil
	}
	follow, err := reload.Files(log, func(contents [][]byte) error { return keys.Set(contents[0]) }, path)
	if err != nil {
		return nil, fmt.Errorf("--login-key-file %s: %w", path, err)
	}
	return []task{follow}, nil
}
