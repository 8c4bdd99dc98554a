package hosts

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"
)

func TestOf(t *testing.T) {
	const ingresses, gateway = "ingresses.networking.k8s.io", "." + gatewayGroup
	for _, c := range []struct {
		resource, spec, wantNames string
		wantCatchAll, wantErr     bool
	}{
		{ingresses, "{rules: [{host: B.io}, {host: a.io.}, {host: b.io}]}", "a.io b.io", false, false},
		{ingresses, "{rules: [{host: a.io}], tls: [{hosts: [a.io, '*.c.io']}]}", "*.c.io a.io", false, false},
		{ingresses, "{rules: [{host: a.io}, {}]}", "a.io", true, false},
		{ingresses, "{rules: [{Host: a.io}]}", "", true, false},
		{ingresses, "{defaultBackend: {service: {name: web}}}", "", true, false},
		{ingresses, "{defaultBackend: {}, rules: [{host: a.io}]}", "a.io", false, false},
		{ingresses, "{rules: 3}", "", false, true},
		{"httproutes" + gateway, "{hostnames: [b.io, a.io]}", "a.io b.io", false, false},
		{"grpcroutes" + gateway, "{}", "", true, false},
		{"tlsroutes" + gateway, "{hostnames: []}", "", true, false},
		{"gateways" + gateway, "{listeners: [{hostname: a.io}, {}]}", "a.io", false, false},
		{"listenersets" + gateway, "{listeners: [{hostname: '*.a.io'}]}", "*.a.io", false, false},
		{"httproutes.example.com", "{hostnames: [a.io]}", "", false, false},
	} {
		raw, err := yaml.YAMLToJSON([]byte("spec: " + c.spec))
		if err != nil {
			t.Fatal(err)
		}
		names, catchAll, err := Of(schema.ParseGroupResource(c.resource), raw)
		if strings.Join(names, " ") != c.wantNames || catchAll != c.wantCatchAll || (err != nil) != c.wantErr {
			t.Errorf("%+v: got %q, %v, %v", c, names, catchAll, err)
		}
	}
}
