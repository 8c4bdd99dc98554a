package config

import (
	"cmp"
	"net"
	"net/url"
	"strings"
)

// IsGatewayAlone reports whether the server runs the gateway without the webhooks.
func (s Serving) IsGatewayAlone() bool { return s.Listen == "" && s.GatewayListen != "" }

// GatewayAddress returns the URL at which people reach the gateway, or "" if that is not known.
func (s Serving) GatewayAddress() string {
	host, _, _ := net.SplitHostPort(s.GatewayListen)
	if s.GatewayURL != "" || host == "" || net.ParseIP(host).IsUnspecified() {
		return s.GatewayURL
	}
	return "https://" + s.GatewayListen
}

// GatewayCA returns the file of the CA that signs the gateway's certificate.
func (s Serving) GatewayCA() string { return cmp.Or(s.GatewayCAFile, s.ClientCAFile) }

func (v *validator) gateway() {
	s := v.Serving
	v.address("serving.gatewayListen", s.GatewayListen)
	v.baseURL("serving.gatewayURL", s.GatewayURL)
	v.baseURL("serving.gatewayPodURL", s.GatewayPodURL)
}

func (v *validator) baseURL(key, address string) {
	parsed, err := url.Parse(address)
	v.require(address == "" || err == nil && parsed.Hostname() != "" &&
		strings.TrimSuffix(address, "/") == "https://"+parsed.Host,
		key, "%q is not an address like https://gateway.example.com:8446", address)
}

func (v *validator) gatewayForServer() {
	s := v.Serving
	v.require(s.GatewayListen == "" || v.Sources.HasCluster(), "serving.gatewayListen", "needs a cluster")
	v.require(!s.Console || s.GatewayListen != "", "serving.console", "needs --gateway-listen")
	v.require((s.GatewayTLSCertFile == "") == (s.GatewayTLSPrivateKeyFile == ""), "serving.gatewayTLSCertFile",
		"must be given together with --gateway-tls-private-key-file")
	if s.IsGatewayAlone() {
		const needsWebhooks = "needs --listen: a replica without the webhooks serves only the gateway"
		v.require(s.LoginListen == "", "serving.loginListen", needsWebhooks)
		v.require(s.ViewsListen == "", "serving.viewsListen", needsWebhooks)
	}
}
