//go:build e2e

package e2e

import (
	"fmt"
	"testing"
)

func TestDeviceClaimsCountAgainstQuota(t *testing.T) {
	as(t, "admin").apply("{apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu}, spec: {}}")
	owner, _ := newTenant(t, "devices", "quota: {gpu.deviceclass.resource.k8s.io/devices: 3}", 1)
	claim := func(name string, count int) actor {
		return owner.sending(
			fmt.Sprintf(
				`{apiVersion: resource.k8s.io/v1, kind: ResourceClaim, metadata: {name: %s, namespace: devices-0},
 spec: {devices: {requests: [{name: r, exactly: {deviceClassName: gpu, count: %d}}]}}}`, name, count))
	}
	owner.sees("gpu", "get deviceclasses")
	claim("eight", 8).soonCannot("exceeded quota", "create -f -")
	claim("two", 2).can("create -f -")
	owner.soonSees("devices 2/3", "get tenant devices")
	claim("more", 2).cannot("exceeded quota", "create -f -")
	owner.can("-n devices-0 delete resourceclaim two")
	claim("more", 2).soonCan("create -f -")

	// The API server's ExtendedResourceToleration is on.
	for amount, want := range map[string]string{"0": "<>", "1": "<x.io/gpu>"} {
		owner.sending(`{apiVersion: v1, kind: Pod, metadata: {name: p, namespace: devices-0},
 spec: {containers: [{name: c, image: web, resources: {limits: {x.io/gpu: `+amount+`}}}]}}`).
			sees(want, "create -f - --dry-run=server", `-o=jsonpath=<{.spec.tolerations[?(@.key=="x.io/gpu")].key}>`)
	}
}
