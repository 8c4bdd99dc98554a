package kube

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

// Clients reach any resource: as metadata, as unstructured objects, or with a built-in type.
type Clients struct {
	Partial  metadata.Interface
	Untyped  dynamic.Interface
	Typed    kubernetes.Interface
	Resolver *Resolver
}

// NewClients returns clients without a rate limiter, for callers that limit their own rate.
func NewClients(config *rest.Config) (Clients, error) {
	config = rest.CopyConfig(config)
	config.QPS = -1
	partial, partialErr := metadata.NewForConfig(config)
	untyped, untypedErr := dynamic.NewForConfig(config)
	config.ContentType = runtime.ContentTypeProtobuf
	typed, typedErr := kubernetes.NewForConfig(config)
	if err := errors.Join(partialErr, untypedErr, typedErr); err != nil {
		return Clients{}, err
	}
	return Clients{partial, untyped, typed, NewResolver(typed.DiscoveryClient)}, nil
}
