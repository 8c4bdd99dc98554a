// Package kubeadm installs tenantgate on a kubeadm cluster, and removes it. It runs on each control-plane node.
//
// Both directions work out every change before they make the first. A change of the API server that fails is undone.
package kubeadm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// Options are common to Install and Uninstall.
type Options struct {
	// Dir has kubeadm's manifests and admin.conf.
	Dir    string
	DryRun bool
	// Timeout limits each wait: for the pods, and for the API server.
	Timeout time.Duration
	Out     io.Writer
}

// AdminKubeconfig returns the path of kubeadm's kubeconfig for administrators, who work while tenantgate is down.
func (o Options) AdminKubeconfig() string { return filepath.Join(o.Dir, "admin.conf") }

func (o Options) manifestPath() string { return filepath.Join(o.Dir, "manifests", manifestName) }

// own returns a path in tenantgate's directory on the node.
func (o Options) own(names ...string) string {
	return filepath.Join(o.Dir, "tenantgate", filepath.Join(names...))
}

const (
	manifestName = "kube-apiserver.yaml"
	filesDir     = "apiserver"
	pkiDir       = "pki"
	backupDir    = "backup"
)

type node struct {
	Options

	// current is the API server's manifest now. original is the one from before the first installation.
	current, original *manifest
	// cluster and api call this node's own API server, and not a load balancer.
	cluster *rest.Config
	api     kubernetes.Interface
}

func openNode(options Options) (_ *node, err error) {
	n := &node{Options: options}
	n.current, err = readManifest(n.manifestPath())
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
		return nil, fmt.Errorf("%w; run this as root on a control-plane node of a kubeadm cluster", err)
	} else if err != nil {
		return nil, err
	}
	if n.original = n.current; n.isInstalled() {
		if n.original, err = readManifest(n.own(backupDir, manifestName)); err != nil {
			return nil, fmt.Errorf("the API server was connected to tenantgate by hand, or the backup is lost: "+
				"save a manifest without tenantgate's flags there: %w", err)
		}
	}
	n.cluster, err = clientcmd.BuildConfigFromFlags("https://"+n.current.endpoint(), n.AdminKubeconfig())
	if err != nil {
		return nil, err
	}
	n.cluster.Timeout, n.cluster.QPS, n.cluster.WarningHandler = 30*time.Second, -1, rest.NoWarnings{}
	n.api, err = kubernetes.NewForConfig(n.cluster)
	return n, err
}

func (n *node) isInstalled() bool {
	return filepath.Dir(n.current.flag(authorizationConfigFlag)) == n.own(filesDir)
}

// A step is one change, with the words that announce it.
type step struct {
	what string
	do   func(context.Context) error
}

func (n *node) run(ctx context.Context, steps []step) error {
	for _, s := range steps {
		if n.DryRun {
			n.say("Would %s", s.what)
			continue
		}
		n.say("Next: %s", s.what)
		if err := s.do(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (n *node) say(format string, args ...any) { _, _ = fmt.Fprintf(n.Out, format+"\n", args...) }

// readFiles returns the files of a directory by name. A missing directory has none.
func readFiles(dir string) (map[string][]byte, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	files := map[string][]byte{}
	for _, entry := range entries {
		content, readErr := os.ReadFile(filepath.Join(dir, entry.Name())) //nolint:gosec // tenantgate's own directory
		files[entry.Name()], err = content, errors.Join(err, readErr)
	}
	return files, err
}
