package install

import (
	"fmt"
	"net/url"
	"strings"
)

// Endpoint is how the API server reaches and trusts tenantgate.
type Endpoint struct {
	url *url.URL
	ca  []byte
}

// NewEndpoint checks the address. ca is the PEM that signs the serving certificate.
func NewEndpoint(address string, ca []byte) (Endpoint, error) {
	u, err := url.Parse(strings.TrimRight(address, "/"))
	if err != nil || u.Scheme != "https" || u.Hostname() == "" || u.User != nil || strings.ContainsAny(address, "?#") {
		return Endpoint{}, fmt.Errorf("%q is not an address like https://127.0.0.1:8443", address)
	}
	return Endpoint{u, ca}, nil
}

func (e Endpoint) route(path string) string { return e.url.String() + path }
