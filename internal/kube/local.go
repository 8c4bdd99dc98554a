package kube

import (
	"context"
	"net"
	"time"

	"k8s.io/client-go/rest"
)

// PreferLocal makes clients connect to the local address, and to the configured one only if that fails. They verify the
// certificate for the configured host in both cases.
//
// A pod's configured address is that of the Service "kubernetes", which works only after kube-proxy has started.
func PreferLocal(config *rest.Config, local string) {
	// Until kube-proxy runs, packets for a Service get no answer. The short timeout leads back to the local address.
	dialer := &net.Dialer{Timeout: 2 * time.Second}
	config.Dial = func(ctx context.Context, network, configured string) (net.Conn, error) {
		if connection, err := dialer.DialContext(ctx, network, local); err == nil {
			return connection, nil
		}
		return dialer.DialContext(ctx, network, configured)
	}
}
