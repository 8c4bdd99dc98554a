// Package hosts reads the hosts of Ingresses and Gateway API objects, and defines how a tenant claims them.
// It does no I/O.
package hosts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

const gatewayGroup = "gateway.networking.k8s.io"

// readers has a row for each resource that names hosts.
var readers = []struct {
	resource schema.GroupResource
	read     func(raw []byte) (names []string, catchAll bool, err error)
}{
	{schema.GroupResource{Group: "networking.k8s.io", Resource: "ingresses"}, ofIngress},
	{schema.GroupResource{Group: gatewayGroup, Resource: "httproutes"}, ofRoute},
	{schema.GroupResource{Group: gatewayGroup, Resource: "grpcroutes"}, ofRoute},
	{schema.GroupResource{Group: gatewayGroup, Resource: "tlsroutes"}, ofRoute},
	{schema.GroupResource{Group: gatewayGroup, Resource: "gateways"}, ofListeners},
	{schema.GroupResource{Group: gatewayGroup, Resource: "listenersets"}, ofListeners},
}

// Resources returns the resources whose objects name hosts.
func Resources() []schema.GroupResource {
	all := make([]schema.GroupResource, len(readers))
	for i, reader := range readers {
		all[i] = reader.resource
	}
	return all
}

// Of returns the hosts of an object: sorted, distinct, in lower case and without a final dot. An object of a resource
// that Resources does not list has none. An error comes from decoding the JSON.
//
// catchAll is true if the object also asks for requests to hosts that it does not name. That is an Ingress with a rule
// that has no host, an Ingress with only a default backend, or a route without hostnames. A listener never sets it.
func Of(resource schema.GroupResource, rawJSON []byte) (names []string, catchAll bool, err error) {
	for _, reader := range readers {
		if reader.resource != resource {
			continue
		}
		if names, catchAll, err = reader.read(rawJSON); err != nil {
			return nil, false, fmt.Errorf("reading the hosts: %w", err)
		}
	}
	for i, name := range names {
		names[i] = strings.TrimSuffix(strings.ToLower(name), ".")
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Sort(names)
	return slices.Compact(names), catchAll, nil
}

func specOf[Spec any](raw []byte) (Spec, error) {
	var object struct {
		Spec Spec `json:"spec"`
	}
	err := json.Unmarshal(raw, &object)
	return object.Spec, err
}

func ofIngress(raw []byte) (names []string, catchAll bool, err error) {
	spec, err := specOf[struct {
		DefaultBackend *struct{} `json:"defaultBackend"`
		Rules          []struct {
			Host string `json:"host"`
		} `json:"rules"`
		TLS []struct {
			Hosts []string `json:"hosts"`
		} `json:"tls"`
	}](raw)
	for _, rule := range spec.Rules {
		names = append(names, rule.Host)
	}
	catchAll = slices.Contains(names, "") || len(spec.Rules) == 0 && spec.DefaultBackend != nil
	for _, tls := range spec.TLS {
		names = append(names, tls.Hosts...)
	}
	return names, catchAll, err
}

func ofRoute(raw []byte) (names []string, catchAll bool, err error) {
	spec, err := specOf[struct {
		Hostnames []string `json:"hostnames"`
	}](raw)
	return spec.Hostnames, len(spec.Hostnames) == 0 || slices.Contains(spec.Hostnames, ""), err
}

func ofListeners(raw []byte) (names []string, catchAll bool, err error) {
	spec, err := specOf[struct {
		Listeners []struct {
			Hostname string `json:"hostname"`
		} `json:"listeners"`
	}](raw)
	for _, listener := range spec.Listeners {
		names = append(names, listener.Hostname)
	}
	return names, false, err
}
