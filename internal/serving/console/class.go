package console

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tenantgate/tenantgate/api/v1alpha1"
)

// setting is one line of what a class allows. Otherwise is shown if there are no Values.
type setting struct {
	Name      string
	Values    []string
	Otherwise string
}

type settingGroup struct {
	Title    string
	Settings []setting
}

type classData struct {
	Name   string
	Groups []settingGroup
}

func (v *visit) class() error {
	tenant, err := v.tenant()
	if err != nil {
		return err
	}
	inForce := cmp.Or(tenant.Status.Settings, new(tenant.Spec.Settings()))
	groups := describe(inForce, tenant.Spec.Class != "")
	for _, group := range groups {
		for _, line := range group.Settings {
			for i, value := range line.Values {
				line.Values[i] = strings.ReplaceAll(value, v1alpha1.TenantVariable, tenant.Name)
			}
		}
	}
	return render(v, "class", "Class", classData{tenant.Spec.Class, groups})
}

func describe(s *v1alpha1.Settings, hasClass bool) []settingGroup {
	allow, defaults := s.Allow, cmp.Or(s.Defaults, &v1alpha1.Defaults{})
	// anyUnless is for the lists that permit anything when they are absent.
	anyUnless := func(name string, listed []string) setting {
		if listed == nil {
			return setting{name, nil, "Any"}
		}
		return setting{name, listed, "None"}
	}
	addresses := anyUnless("Load balancer addresses", allow.LoadBalancerIPs)
	if hasClass {
		addresses.Otherwise = "None"
	}
	var nodes, volumes []string
	for _, key := range slices.Sorted(maps.Keys(s.Nodes.Selector)) {
		nodes = append(nodes, key+"="+s.Nodes.Selector[key])
	}
	for _, source := range allow.VolumeSources {
		volumes = append(volumes, source.CSIDriver+source.NFSServer+":"+source.Prefix)
	}
	crds, isolation := "None", "Other tenants' pods can connect"
	if limit := allow.CustomResourceDefinitions; limit != nil && *limit > 0 {
		crds = fmt.Sprint("Up to ", *limit)
	}
	if s.NetworkIsolation != nil {
		isolation = "Other tenants' pods cannot connect"
	}
	return []settingGroup{
		{"Workloads", []setting{
			{"Pod Security", nil, string(cmp.Or(s.PodSecurity, v1alpha1.Baseline))},
			anyUnless("Image registries", allow.Registries),
			{"Nodes", nodes, "Any"},
			anyUnless("Runtime classes", allow.RuntimeClasses),
			{"Priority classes", allow.PriorityClasses, "Only the default"},
			anyUnless("Device classes", allow.DeviceClasses),
		}},
		{"Network", []setting{
			{"Isolation", nil, isolation},
			anyUnless("Hosts", allow.Hosts),
			anyUnless("Service types", allow.ServiceTypes),
			anyUnless("Ingress classes", allow.IngressClasses),
			anyUnless("Gateway classes", allow.GatewayClasses),
			anyUnless("Load balancer classes", allow.LoadBalancerClasses),
			addresses,
			{"External IPs", allow.ExternalIPs, "None"},
		}},
		{"Storage", []setting{
			anyUnless("Storage classes", allow.StorageClasses),
			anyUnless("Volume attributes classes", allow.VolumeAttributesClasses),
			{"Own volumes", volumes, "None"},
		}},
		{"API", []setting{
			{"Most that any role gives", nil, cmp.Or(s.Ceiling, "No ceiling")},
			{"Own CRDs", nil, crds},
			{"Further custom resources", allow.CustomResources, "Only the published ones"},
		}},
		{"Defaults", []setting{
			{"Storage class", nil, cmp.Or(defaults.StorageClass, "The cluster's")},
			{"Ingress class", nil, cmp.Or(defaults.IngressClass, "The cluster's")},
			{"Image pull Secrets", defaults.ImagePullSecrets, "None"},
			{"Secrets in each project", s.Secrets, "None"},
		}},
	}
}
