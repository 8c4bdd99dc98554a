package kubeadm

import (
	"context"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/yaml"

	"github.com/tenantgate/tenantgate/internal/install"
)

// "kubeadm upgrade" writes the API server's manifest anew, from the ClusterConfiguration that is stored in the cluster.

const (
	storedName    = "kubeadm-config"
	storedKey     = "ClusterConfiguration"
	storedVersion = "kubeadm.k8s.io/v1beta4"
	// defaultMode is what kubeadm writes if the stored configuration names no authorizer.
	defaultMode = "--" + authorizationModeFlag + "=Node,RBAC"
)

// readStored also checks that the configuration can be changed.
func (n *node) readStored(ctx context.Context) (string, error) {
	stored, err := n.api.CoreV1().ConfigMaps(metav1.NamespaceSystem).Get(ctx, storedName, metav1.GetOptions{})
	if err != nil {
		return "", fmt.Errorf("reading kubeadm's stored configuration: %w", err)
	}
	_, err = storedWith(stored.Data[storedKey], wiring{})
	return stored.Data[storedKey], err
}

// isConnected reports whether a stored configuration has tenantgate's flags.
func (n *node) isConnected(stored string) bool { return strings.Contains(stored, n.own(filesDir)) }

// storedBefore returns the wiring that the stored configuration had before the installation. Only the backup of the
// first node has that. Any other node takes the flags that its own API server had.
func (n *node) storedBefore() (w wiring, _ error) {
	backup, err := readFiles(n.own(backupDir))
	content := backup[storedKey+".yaml"]
	if err != nil || content == nil || n.isConnected(string(content)) {
		return wiring{flags: n.original.managedFlags()}, err
	}
	var config struct {
		APIServer struct {
			ExtraArgs []struct{ Name, Value string }
		}
	}
	err = yaml.Unmarshal(content, &config)
	for _, arg := range config.APIServer.ExtraArgs {
		if isManaged(arg.Name) {
			w.flags = append(w.flags, "--"+arg.Name+"="+arg.Value)
		}
	}
	return w, err
}

func (n *node) store(ctx context.Context, w wiring) error {
	configMaps := n.api.CoreV1().ConfigMaps(metav1.NamespaceSystem)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		stored, err := configMaps.Get(ctx, storedName, metav1.GetOptions{})
		if err != nil {
			return err
		}
		changed, err := storedWith(stored.Data[storedKey], w)
		if err != nil {
			return err
		}
		stored.Data[storedKey] = changed
		_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
		return err
	})
}

// storedWith works on an untyped document, so that it keeps the fields of any release of kubeadm.
func storedWith(content string, w wiring) (string, error) {
	var config unstructured.Unstructured
	if err := yaml.Unmarshal([]byte(content), &config); err != nil || config.GetAPIVersion() != storedVersion {
		return "", fmt.Errorf("the ConfigMap kube-system/%s has no %s of the version %s",
			storedName, storedKey, storedVersion)
	}
	var args, volumes []any
	for _, flag := range w.flags {
		if name, value := splitFlag(flag); flag != defaultMode {
			args = append(args, map[string]any{"name": name, "value": value})
		}
	}
	if w.dir != "" {
		volumes = append(volumes, map[string]any{
			"name": install.Name, "hostPath": w.dir, "mountPath": w.dir, "readOnly": true, "pathType": "Directory",
		})
	}
	if err := replaceItems(config, "extraArgs", isManaged, args); err != nil {
		return "", err
	}
	isOwn := func(name string) bool { return name == install.Name }
	if err := replaceItems(config, "extraVolumes", isOwn, volumes); err != nil {
		return "", err
	}
	encoded, err := yaml.Marshal(config.Object)
	return string(encoded), err
}

// replaceItems changes a list of named items under "apiServer".
func replaceItems(config unstructured.Unstructured, list string, isReplaced func(name string) bool, added []any) error {
	items, _, err := unstructured.NestedSlice(config.Object, "apiServer", list)
	if err != nil {
		return fmt.Errorf("the ConfigMap kube-system/%s: %w", storedName, err)
	}
	items = slices.DeleteFunc(items, func(item any) bool {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		return isReplaced(name)
	})
	if items = append(items, added...); len(items) == 0 {
		unstructured.RemoveNestedField(config.Object, "apiServer", list)
		return nil
	}
	return unstructured.SetNestedSlice(config.Object, items, "apiServer", list)
}
