// Package member implements "tenantgate owner" and "tenantgate project". It calls the API server with the user's own
// credentials. It makes no access decisions: the API server and tenantgate's webhooks do.
package member

import (
	"errors"

	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/tenantgate/tenantgate/internal/kube"
)

// Client acts as one user.
type Client struct {
	objects client.Client
	typed   kubernetes.Interface
}

// New returns a client for the user of a kubeconfig. It does no I/O.
func New(config *rest.Config) (*Client, error) {
	objects, objectsErr := kube.NewClient(config)
	typed, typedErr := kubernetes.NewForConfig(config)
	return &Client{objects, typed}, errors.Join(objectsErr, typedErr)
}
